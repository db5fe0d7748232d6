// One encoder: its training, its first two layers, and its cells.

import { get } from "../../shared/core/api.js";
import { element } from "../../shared/core/dom.js";
import { byId, embedded } from "../../shared/core/find.js";
import { followWork } from "../../shared/parts/resumable.js";
import { chart, showCurves } from "../../shared/plots/charts.js";
import { mean } from "../../shared/plots/grids.js";
import { extent, sparkline, tile } from "../../shared/plots/tile.js";
import { showCells } from "./barcodes.js";

/** @type {{ path: Api.One<"encoders"> }} */
const { path } = embedded("start");
const MODELS = { encoder: "Encoder", gqm: "GQM", ln: "LN" };

/** @param {Api.Cell[]} cells */
function showGains(cells) {
  const scored = cells.filter(({ gains }) => gains.encoder !== null);
  const groups = { "All cells": scored, ...Object.groupBy(scored.filter((cell) => cell.population), (cell) => cell.population) };
  /** @type {Trace[]} */
  const bars = Object.entries(MODELS).filter(([model]) => model in cells[0].gains).map(([model, name]) => ({
    type: "bar", name, showlegend: true, texttemplate: "%{y:.3f}", x: Object.keys(groups),
    y: Object.values(groups).map((group) => mean(group.map(({ gains }) => gains[model]).filter((gain) => gain !== null))),
  }));
  chart(byId("gains"), bars, {}, { title: "Nats per spike" });
}

/** @param {string} name @param {string} about @param {...Element} pair */
const unit = (name, about, ...pair) =>
  element("figure", {}, element("figcaption", {}, element("b", {}, name), element("span", { className: "muted small" }, ` ${about}`)),
    element("div", { className: "pair" }, ...pair));

/** @param {Api.Anatomy} anatomy */
function showUnits({ lgn, oriented }) {
  byId("lgn").replaceChildren(...lgn.map(({ polarity, pathway, field, course, peak_ms: peak }) =>
    unit(`${polarity} ${pathway}`, `peaks at ${peak.toFixed(0)} ms`, tile(field, "The filter"), sparkline(course, "Its time course"))));
  byId("oriented").replaceChildren(...oriented.map(({ excites, kind, on, off }) =>
    unit(kind, excites ? "excitatory" : "inhibitory", tile(on, "ON weights", extent([on, off])), tile(off, "OFF weights", extent([on, off])))));
}

await followWork(path, async (state) => {
  showCurves(byId("curves"), state);
  if (state.status !== "done") return;
  const anatomy = await get(`${path}anatomy/`);
  showGains(anatomy.cells);
  showUnits(anatomy);
  await showCells(path, anatomy);
});
