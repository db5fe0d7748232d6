// Curves and histograms.

import { describeChart } from "./alternatives.js";
import { CONFIG, theme } from "./theme.js";

/** @typedef {Omit<PlotAxis, "title"> & { title?: string }} Axis */

const MORE_COLOURS = ["#3b8fe0", "#d6589f", "#8f7ae5", "#e8590c", "#22b8cf", "#868e96"];

/**
 * The user's zoom holds for as long as `uirevision` does.
 * @param {HTMLElement} holder
 * @param {Trace[]} traces
 * @param {Axis} xaxis
 * @param {Axis} yaxis
 * @param {string | number} [uirevision]
 */
export function chart(holder, traces, xaxis, yaxis, uirevision = 1) {
  const { layout, axis } = theme();
  const style = getComputedStyle(document.body);
  const colorway = ["--fill", "--good"].map((name) => style.getPropertyValue(name)).concat(MORE_COLOURS);
  /** @param {Axis} own */
  const titled = ({ title, ...rest }) => ({ ...axis, showline: true, title: { text: title }, ...rest });
  /** @type {PlotLayout} */
  const frame = { margin: { l: 60, r: 10, t: 24, b: 40 }, legend: { orientation: "h", y: 1, yanchor: "bottom", itemsizing: "constant" }, bargap: 0.1, uirevision };
  describeChart(holder, [yaxis.title, xaxis.title].filter(Boolean).join(" against "), traces);
  return Plotly.react(holder, traces, { ...layout, ...frame, colorway, xaxis: titled(xaxis), yaxis: titled(yaxis) }, CONFIG);
}

/**
 * A training's losses so far.
 * @param {HTMLElement} holder
 * @param {Api.Learning} training
 */
export function showCurves(holder, { curve, settings }) {
  /**
   * @param {"loss" | "validation_loss"} key
   * @param {string} name
   * @param {"lines" | "lines+markers"} mode
   * @returns {Trace}
   */
  const trace = (key, name, mode) => {
    const points = curve.filter((point) => key in point);
    return { name, mode, showlegend: true, x: points.map((point) => point.epoch), y: points.map((point) => point[key] ?? null) };
  };
  const traces = [trace("loss", "Training", "lines"), trace("validation_loss", "Validation", "lines+markers")];
  chart(holder, traces, { title: "Epoch", range: [0, 1.02 * settings.epochs] }, { title: "Loss" });
}
