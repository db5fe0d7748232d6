// An encoder's similarity matrix, and the portrait of one cell.

import { get } from "../../shared/core/api.js";
import { element, showFacts } from "../../shared/core/dom.js";
import { byId, embedded, find, inputById, selectById } from "../../shared/core/find.js";
import { complain } from "../../shared/parts/heading.js";
import { chart } from "../../shared/plots/charts.js";
import { differenceColours, ramp } from "../../shared/plots/theme.js";
import { extent, tile } from "../../shared/plots/tile.js";

const colorscale = ramp(embedded("start").rate_colours);
/** @param {number | null} angle */
const degrees = (angle) => angle !== null && `${angle.toFixed(0)}°`;

/**
 * To the rows and columns in which the film has any strength.
 * @param {Rows[]} film
 */
function cropped(film) {
  const least = 0.1 * extent(film);
  const strong = film.flatMap((frame) => frame.flatMap((row, y) => row.flatMap((value, x) => (Math.abs(value) > least ? [[y, x]] : []))));
  const [rows, columns] = [0, 1].map((axis) =>
    strong.reduce(([low, high], place) => [Math.min(low, place[axis]), Math.max(high, place[axis] + 1)], [Infinity, 0]));
  return strong.length ? film.map((frame) => frame.slice(...rows).map((row) => row.slice(...columns))) : film;
}

/** @param {Rows} barcode @param {number[]} layers */
function showBarcode(barcode, layers) {
  const [top, stepDeg] = [extent(barcode), 180 / barcode.length];
  const angles = barcode.map((_, row) => (barcode.length > 1 ? `${row * stepDeg}°` : "bars"));
  const distinct = [...new Set(layers)];
  /** @type {Trace} */
  const trace = { type: "heatmap", z: barcode, y: angles, ...differenceColours(top), colorbar: { thickness: 8, outlinewidth: 0, title: { text: "weight", side: "right" } },
    hovertemplate: "Feature %{x}, at %{y}: <b>%{z:.3f}</b><extra></extra>" };
  /** @type {import("../../shared/plots/charts.js").Axis} */
  const features = { title: "Features", tickvals: distinct.map((layer) => layers.indexOf(layer) - 0.5), ticktext: distinct.map((layer) => `layer ${layer} →`), ticklabelposition: "outside right" };
  chart(byId("barcode"), [trace], features, { title: "Orientation", type: "category", autorange: "reversed" });
}

/** @param {Api.Portrait} portrait @param {Api.Anatomy} anatomy @param {(cell: number) => unknown} choose */
function showPortrait(portrait, { frame_ms: frameMs, layers }, choose) {
  const { cell, recording, electrode, population, gains, barcode, field, neighbours } = portrait;
  const [found, truth] = [degrees(portrait.orientation_deg), degrees(portrait.true_orientation_deg)];
  byId("cell-title").textContent = `Cell ${cell}`;
  showFacts(find(byId("portrait"), "dl"), {
    From: [recording, electrode !== null && `electrode ${electrode}`, population].filter(Boolean).join(", "),
    Orientation: found && `${found} by its barcode${truth ? `, and ${truth} in the cortex's map` : ""}`,
    "Nats per spike": gains.encoder !== null && Object.entries(gains).map(([model, gain]) => `${model} ${gain?.toFixed(3) ?? "–"}`).join(", "),
  });
  showBarcode(barcode, layers);
  const top = extent(field);
  byId("field").replaceChildren(...cropped(field).map((frame, lag) => {
    const before = `${(lag * frameMs).toFixed(0)} ms`;
    return element("div", { className: "muted small" }, tile(frame, `${before} before`, top), before);
  }));
  byId("neighbours").replaceChildren(...neighbours.map((other) => {
    const beside = other.recording === recording && electrode !== null && other.electrode === electrode;
    const about = `${other.cell}: ${other.cosine.toFixed(2)} at ${degrees(other.turn_deg)}${beside ? ", same electrode" : ""}`;
    return element("button", { type: "button", onclick: () => choose(other.cell) }, tile(other.barcode, "Its barcode"), about);
  }));
}

/** @param {Api.One<"encoders">} path @param {Api.Anatomy} anatomy */
export async function showCells(path, anatomy) {
  const { cells } = anatomy;
  const [input, part, matrix] = [inputById("cell"), selectById("part"), byId("similarity")];
  let turn = 0;
  /** @type {number[]} */
  let order = [];

  /** @param {number} cell */
  async function choose(cell) {
    input.valueAsNumber = cell;
    const own = ++turn;
    const portrait = await get(`${path}cells/${cell}/?part=${part.value}`).catch(complain);
    if (portrait && own === turn) showPortrait(portrait, anatomy, choose);
  }

  async function compare() {
    const { cells: shown, cosine } = await get(`${path}similarity/?part=${part.value}`);
    const names = (order = shown).map(String);
    /** @type {import("../../shared/plots/charts.js").Axis} */
    const axis = { title: "Cell", type: "category", showticklabels: false, ticks: "" };
    /** @type {Trace} */
    const trace = { type: "heatmap", z: cosine, x: names, y: names, zmin: 0, zmax: 1, colorscale, colorbar: { thickness: 8, outlinewidth: 0 },
      hovertemplate: "Cells %{y} and %{x}: <b>%{z:.2f}</b><extra></extra>" };
    return chart(matrix, [trace], axis, { ...axis, autorange: "reversed" });
  }

  const chooseTyped = async () => input.value !== "" && input.reportValidity() && choose(input.valueAsNumber);
  input.max = String(cells.length - 1);
  input.onchange = chooseTyped;
  part.onchange = () => Promise.all([compare(), chooseTyped()]).catch(complain);
  const clear = cells.toSorted((a, b) => (b.gains.encoder ?? 0) - (a.gains.encoder ?? 0))[Math.floor(cells.length / 10)];
  const [plot] = await Promise.all([compare(), choose(clear.cell)]);
  plot.on("plotly_click", ({ points }) => choose(order[[points[0].pointIndex].flat()[0]]));
}
