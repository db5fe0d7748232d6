// One heat map on the cortex. Row 0 is on top (+y) and column 0 on the left (-x).

import { element } from "../core/dom.js";
import { byId, chosenIn, embedded, find } from "../core/find.js";
import { mapInWords } from "./alternatives.js";
import { Marker } from "./marker.js";
import { CONFIG, differenceColours, onThemeChange, ramp, theme } from "./theme.js";

/** @typedef {{ colorscale: [number, string][], zmin: number, zmax: number, unit: string, dtick?: number }} ColourScale */
/**
 * @typedef {object} Overlay
 * @property {number[][]} [boxes] As in a decode's limits.
 * @property {string} [boxColour]
 * @property {{ bins: Rows, colour: string }[]} [outlines] Each is drawn around its mask.
 * @property {{ sideUm: number, centreUm?: number[], colour: string, isDashed?: boolean }[]} [squares]
 */

/** @type {Start} */
const start = embedded("start");
const RATES = ramp(start.rate_colours);
const AXES = /** @type {const} */ (["x", "y"]);

export const LIGHT = { colorscale: ramp(["#000", "#fff"]), zmin: 0, zmax: 1, unit: "drive" };
/**
 * A bright array's patterns are dim, and would look black on the whole scale.
 * @param {Rows} pattern
 */
export function lightScale(pattern) {
  const most = Math.max(...pattern.map((row) => Math.max(...row)));
  return { ...LIGHT, zmax: [0.05, 0.1, 0.25, 0.5].find((top) => most > 0 && top >= most) ?? 1 };
}
/** @param {number} top */
export const rateScale = (top) => ({ colorscale: RATES, zmin: 0, zmax: top, unit: "Hz per bin" });
/** @param {number} top */
export const differenceScale = (top) => ({ ...differenceColours(top), unit: "Hz per bin" });

/** The name of the maps that the raw/blurred switch selects. */
export const chosenScale = () => /** @type {Api.Scale} */ (chosenIn("scale"));

const KEYS_HELP = "Plus and minus zoom, the arrows pan, and 0 goes back.";
// For each key: how much of the view's width to keep, and how far to move along x and y.
/** @type {Record<string, number[]>} */
const KEYS = { "+": [0.5, 0, 0], "=": [0.5, 0, 0], "-": [2, 0, 0], ArrowLeft: [1, -1, 0], ArrowRight: [1, 1, 0], ArrowDown: [1, 0, -1], ArrowUp: [1, 0, 1], 0: [Infinity, 0, 0] };

/** @type {WeakMap<GappyRows, number>} */
const tops = new WeakMap();
const ROUND = [1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10];

/**
 * The rate that all but a few outlying bins of a map stay under.
 * @param {GappyRows} rows
 */
export function topRate(rows) {
  let top = tops.get(rows);
  if (top === undefined) {
    const values = Float32Array.from(rows.flat(), (value) => value ?? 0).sort();
    top = values[Math.floor(0.99 * values.length)] || values[values.length - 1];
    tops.set(rows, top);
  }
  return top;
}

/**
 * A round number at or above all these rates.
 * @param {number[]} rates
 */
export function roundTop(rates) {
  const top = Math.max(1, ...rates);
  const decade = 10 ** Math.floor(Math.log10(top));
  return decade * (ROUND.find((step) => step * decade >= top) ?? 10);
}

export class HeatMap {
  #plot = element("div");
  /**
   * @type {(Overlay & { rows: GappyRows, pitchUm: number, scale: ColourScale, key: string, words: string }) | null}
   */
  #drawn = null;
  #listening = false;
  marker = new Marker((across, down) => this.#binAt(across, down));

  /**
   * `view` is shared by the maps that zoom together.
   * @param {string} id
   * @param {View} view
   */
  constructor(id, view) {
    this.figure = byId(id);
    find(this.figure, ".plot").append(this.#plot, this.marker.surface);
    this.view = view;
    view.maps.push(this);
    Object.assign(this.#plot, { tabIndex: 0, role: "img" });
    this.#plot.onkeydown = (event) => {
      if (view.press(event.key)) event.preventDefault();
    };
  }

  /** @param {number} across @param {number} down */
  #binAt(across, down) {
    if (!this.#drawn) return [0, 0];
    const [{ x, y }, { rows, pitchUm }] = [this.view.ranges, this.#drawn];
    /** @param {number} um */
    const index = (um) => Math.min(Math.max(Math.floor(um / pitchUm + rows.length / 2), 0), rows.length - 1);
    return [index(down * (y[1] - y[0]) - y[1]), index(x[0] + across * (x[1] - x[0]))];
  }

  /** @param {string} caption @param {string} placeholder */
  #label(caption, placeholder) {
    const note = find(this.figure, ":scope > p");
    note.textContent = placeholder;
    note.hidden = !placeholder;
    find(this.figure, "figcaption span").textContent = caption;
    this.#plot.ariaLabel = `${find(this.figure, "figcaption").textContent.trim()}. ${this.#drawn?.words ?? placeholder} ${KEYS_HELP}`;
  }

  /** @param {string} placeholder */
  clear(placeholder) {
    this.#drawn = null;
    this.#label("", placeholder);
  }

  /**
   * @param {GappyRows} rows
   * @param {number} pitchUm
   * @param {ColourScale} scale
   * @param {string} [caption]
   * @param {Overlay} [overlay]
   */
  show(rows, pitchUm, scale, caption = "", overlay = {}) {
    const key = JSON.stringify([scale.zmax, overlay.boxes ?? [], overlay.outlines?.length ?? 0]);
    if (this.#drawn?.rows !== rows || this.#drawn.key !== key) {
      this.#drawn = { rows, pitchUm, scale, key, ...overlay, words: mapInWords(rows, pitchUm, scale.unit) };
      this.redraw();
    }
    this.#label(caption, "");
  }

  redraw() {
    if (!this.#drawn) return;
    const { rows, pitchUm, boxes = [], boxColour, outlines = [], squares = [], scale: { unit, dtick, ...scale } } = this.#drawn;
    const { layout, axis } = theme();
    const edge = ((rows.length - 1) / 2) * pitchUm;
    const place = { x0: -edge, dx: pitchUm, y0: edge, dy: -pitchUm };
    /** @type {Trace[]} */
    const contours = outlines.map(({ bins, colour }) => ({
      type: "contour", z: bins, ...place, showscale: false, showlegend: false, hoverinfo: "skip",
      contours: { coloring: "none", start: 0.5, end: 0.5, size: 1 }, line: { color: colour, width: 1.5 },
    }));
    /** @param {number} index */
    const um = (index) => (index - rows.length / 2) * pitchUm;
    /** @type {PlotLayout["shapes"]} */
    const shapes = boxes.map((box) => ({
      type: "rect", x0: um(box[1]), x1: um(box[box.length - 1] + 1), y0: -um(box[0]), y1: -um(box[box.length - 2] + 1), line: { color: boxColour, width: 1.5 },
    }));
    for (const { sideUm, centreUm: [x, y] = [0, 0], colour, isDashed } of squares) {
      const half = sideUm / 2;
      shapes.push({ type: "rect", x0: x - half, x1: x + half, y0: y - half, y1: y + half, line: { color: colour, width: 1.5, dash: isDashed ? "dash" : "solid" } });
    }
    /** @type {Trace} */
    const trace = {
      type: "heatmap", z: rows, hoverongaps: false, ...place, ...scale,
      hovertemplate: `x %{x:.0f} µm, y %{y:.0f} µm<br><b>%{z:.2f} ${unit}</b><extra></extra>`,
      colorbar: {
        orientation: "h", yref: "container", y: 0, yanchor: "bottom", ypad: 0, xpad: 0, thickness: 8, outlinewidth: 0,
        nticks: 6, dtick, tickangle: 0, title: { text: unit, side: "bottom", font: { size: 10 } },
      },
    };
    /** @param {"x" | "y"} name @returns {PlotAxis} */
    const spatial = (name) => ({
      ...axis, range: [this.view.ranges[name][0], this.view.ranges[name][1]], constrain: "domain", showline: true, mirror: true, nticks: 6, tickangle: 0, automargin: false,
      title: { text: `${name}, µm`, standoff: 4, font: { size: 10 } },
    });
    const margin = { l: 50, r: 8, t: 6, b: 90, autoexpand: false };
    const drawing = Plotly.react(this.#plot, [trace, ...contours], { ...layout, margin, shapes, xaxis: spatial("x"), yaxis: { ...spatial("y"), scaleanchor: "x" } }, CONFIG);
    if (!this.#listening) void drawing.then((plot) => plot.on("plotly_relayout", (change) => this.view.follow(change)));
    this.#listening = true;
  }
}

/** The part of the cortex that a group of maps shows. */
export class View {
  /** @type {HeatMap[]} */
  maps = [];

  /** @param {number} sideUm */
  constructor(sideUm) {
    this.whole = { x: [-sideUm / 2, sideUm / 2], y: [-sideUm / 2, sideUm / 2] };
    this.ranges = { ...this.whole };
    onThemeChange(() => this.#redraw());
  }

  /** @param {Api.Settings} settings */
  static of({ map_bins: bins, bin_um: binUm, led_count: leds, led_pitch_um: pitchUm }) {
    return new View(Math.max(bins * binUm, leds * pitchUm));
  }

  /** @param {import("plotly.js-dist-min").PlotRelayoutEvent} change */
  follow(change) {
    for (const name of AXES) {
      const range = /** @type {const} */ ([0, 1]).map((end) => change[`${name}axis.range[${end}]`] ?? change[`${name}axis.range`]?.[end]);
      if (change[`${name}axis.autorange`]) this.ranges[name] = this.whole[name];
      else this.ranges[name] = range.map((value, end) => value ?? this.ranges[name][end]);
    }
    this.#redraw();
  }

  /**
   * Returns whether the key means anything.
   * @param {string} key
   */
  press(key) {
    if (!KEYS[key]) return false;
    const [factor, ...steps] = KEYS[key];
    AXES.forEach((name, axis) => {
      const [[low, high], edge] = [this.ranges[name], this.whole[name][1]];
      const half = Math.min((factor * (high - low)) / 2, edge);
      const middle = Math.min(Math.max((low + high + steps[axis] * half) / 2, half - edge), edge - half);
      this.ranges[name] = [middle - half, middle + half];
    });
    this.#redraw();
    return true;
  }

  #redraw() {
    for (const map of this.maps) map.redraw();
  }
}
