// One encoder: its training, its first two layers, and its cells.

import { get } from "../../shared/core/api.js";
import { byId, element } from "../../shared/core/dom.js";
import { followWork } from "../../shared/parts/resumable.js";
import { chart, showCurves } from "../../shared/plots/charts.js";
import { extent, sparkline, tile } from "../../shared/plots/tile.js";
import { showCells } from "./barcodes.js";

const { path } = JSON.parse(byId("start").textContent);
const MODELS = { encoder: "Encoder", gqm: "GQM", ln: "LN" };

function showGains(cells) {
  const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;
  const scored = cells.filter(({ gains }) => gains.encoder !== null);
  const groups = { "All cells": scored, ...Object.groupBy(scored.filter((cell) => cell.population), (cell) => cell.population) };
  const bars = Object.keys(MODELS).filter((model) => model in cells[0].gains).map((model) => ({
    type: "bar", name: MODELS[model], showlegend: true, texttemplate: "%{y:.3f}", x: Object.keys(groups),
    y: Object.values(groups).map((group) => mean(group.map(({ gains }) => gains[model]))),
  }));
  chart(byId("gains"), bars, {}, { title: "Nats per spike" });
}

const unit = (name, about, ...pair) =>
  element("figure", {}, element("figcaption", {}, element("b", {}, name), element("span", { className: "muted small" }, ` ${about}`)),
    element("div", { className: "pair" }, ...pair));

function showUnits({ lgn, oriented }) {
  byId("lgn").replaceChildren(...lgn.map(({ polarity, pathway, field, course, peak_ms: peak }) =>
    unit(`${polarity} ${pathway}`, `peaks at ${peak.toFixed(0)} ms`, tile(field, "The filter"), sparkline(course, "Its time course"))));
  byId("oriented").replaceChildren(...oriented.map(({ excites, kind, on, off }) =>
    unit(kind, excites ? "excitatory" : "inhibitory", tile(on, "ON weights", extent([on, off])), tile(off, "OFF weights", extent([on, off])))));
}

followWork(async (state) => {
  showCurves(byId("curves"), state);
  if (state.status !== "done") return;
  const anatomy = await get(`${path}anatomy/`);
  showGains(anatomy.cells);
  showUnits(anatomy);
  await showCells(path, anatomy);
});
