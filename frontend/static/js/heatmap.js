// One heat map on the cortex. Row 0 is on top (+y) and column 0 on the left (-x).

import { byId, element } from "./dom.js";

export const CONFIG = { displayModeBar: false, responsive: true, doubleClick: "autosize", showTips: false };

const ramp = (colours) => colours.map((colour, index) => [index / (colours.length - 1), colour]);
const RATES = ramp(JSON.parse(byId("start").textContent).rate_colours);
const DIVERGING = ramp(["#17478f", "#5c9bd1", "#f5f5f3", "#e8825c", "#9c1127"]);

export const LIGHT = { colorscale: ramp(["#000", "#fff"]), zmin: 0, zmax: 1, unit: "drive" };
export const rateScale = (top) => ({ colorscale: RATES, zmin: 0, zmax: top, unit: "Hz" });
export const differenceScale = (top) => ({ colorscale: DIVERGING, zmin: -top, zmax: top, unit: "Hz" });

const tops = new WeakMap();
const ROUND = [1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10];

/** The rate that all but a few outlying bins of a map stay under. */
export function topRate(rows) {
  if (!tops.has(rows)) {
    const values = Float32Array.from(rows.flat()).sort();
    tops.set(rows, values[Math.floor(0.99 * values.length)] || values.at(-1));
  }
  return tops.get(rows);
}

/** A round number at or above all these rates. */
export function roundTop(rates) {
  const top = Math.max(1, ...rates);
  const decade = 10 ** Math.floor(Math.log10(top));
  return decade * ROUND.find((step) => step * decade >= top);
}

export function theme() {
  const style = getComputedStyle(document.body);
  const [line, color] = ["--line", "--muted"].map((name) => style.getPropertyValue(name));
  return {
    layout: { paper_bgcolor: "#0000", plot_bgcolor: "#0000", font: { family: style.fontFamily, size: 10, color } },
    axis: { showgrid: false, zeroline: false, ticks: "outside", ticklen: 3, tickcolor: color, linecolor: line },
  };
}

export class HeatMap {
  #plot = element("div");
  #drawn = null;
  #listening = false;

  /** `view` is shared by the maps that zoom together. */
  constructor(id, view) {
    this.figure = byId(id);
    this.figure.querySelector(".plot").append(this.#plot);
    this.view = view;
    view.maps.push(this);
  }

  #label(caption, placeholder) {
    const note = this.figure.querySelector(":scope > p");
    note.textContent = placeholder;
    note.hidden = !placeholder;
    this.figure.querySelector("figcaption span").textContent = caption;
  }

  clear(placeholder) {
    this.#drawn = null;
    this.#label("", placeholder);
  }

  show(rows, pitchUm, scale, caption = "") {
    this.#label(caption, "");
    if (this.#drawn?.rows === rows && this.#drawn.scale.zmax === scale.zmax) return;
    this.#drawn = { rows, pitchUm, scale };
    this.redraw();
  }

  redraw() {
    if (!this.#drawn) return;
    const { rows, pitchUm, scale: { unit, ...scale } } = this.#drawn;
    const { layout, axis } = theme();
    const edge = ((rows.length - 1) / 2) * pitchUm;
    const trace = {
      type: "heatmap", z: rows, x0: -edge, dx: pitchUm, y0: edge, dy: -pitchUm, ...scale,
      hovertemplate: `x %{x:.0f} µm, y %{y:.0f} µm<br><b>%{z:.2f} ${unit}</b><extra></extra>`,
      colorbar: {
        orientation: "h", yref: "container", y: 0, yanchor: "bottom", ypad: 0, xpad: 0, thickness: 8, outlinewidth: 0,
        nticks: 6, tickangle: 0, title: { text: unit, side: "bottom", font: { size: 10 } },
      },
    };
    const spatial = (name) => ({
      ...axis, range: [...this.view.ranges[name]], constrain: "domain", nticks: 6, tickangle: 0, automargin: false,
      title: { text: `${name}, µm`, standoff: 4, font: { size: 10 } },
    });
    const margin = { l: 50, r: 8, t: 6, b: 90, autoexpand: false };
    Plotly.react(this.#plot, [trace], { ...layout, margin, xaxis: spatial("x"), yaxis: { ...spatial("y"), scaleanchor: "x" } }, CONFIG);
    if (!this.#listening) this.#plot.on("plotly_relayout", (change) => this.view.follow(change));
    this.#listening = true;
  }
}

/** The part of the cortex that a group of maps shows. */
export class View {
  maps = [];

  constructor(sideUm) {
    this.whole = { x: [-sideUm / 2, sideUm / 2], y: [-sideUm / 2, sideUm / 2] };
    this.ranges = { ...this.whole };
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.#redraw());
  }

  follow(change) {
    for (const name of ["x", "y"]) {
      const range = [0, 1].map((end) => change[`${name}axis.range[${end}]`] ?? change[`${name}axis.range`]?.[end]);
      if (change[`${name}axis.autorange`]) this.ranges[name] = this.whole[name];
      else this.ranges[name] = range.map((value, end) => value ?? this.ranges[name][end]);
    }
    this.#redraw();
  }

  #redraw() {
    for (const map of this.maps) map.redraw();
  }
}
