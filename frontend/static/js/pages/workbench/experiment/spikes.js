// One trial's spikes: a raster, and population rates with the flash marked.

import { get } from "../../../shared/core/api.js";
import { element } from "../../../shared/core/dom.js";
import { byId } from "../../../shared/core/find.js";
import { isFilm } from "../../../shared/parts/labels.js";
import { describeChart } from "../../../shared/plots/alternatives.js";
import { CONFIG, LIGHT_COLOUR, onThemeChange, populationColour, theme } from "../../../shared/plots/theme.js";

const MARGIN = { l: 50, r: 14, t: 26, b: 36 };
const RASTER_HEIGHT_PX = 210;

/**
 * The raster of a stretch of time, as a picture. As marks in the plot, a long film's spikes would slow the whole page.
 * @param {Api.Population[]} populations
 * @param {number[]} rangeMs
 * @param {number} widthPx
 */
function rasterPicture(populations, [fromMs, toMs], widthPx) {
  const canvas = element("canvas", { width: widthPx * devicePixelRatio, height: RASTER_HEIGHT_PX * devicePixelRatio });
  const [pen, band] = [canvas.getContext("2d"), canvas.height / populations.length];
  if (!pen) return "";
  for (const [index, { raster }] of populations.entries()) {
    pen.fillStyle = populationColour(index);
    for (const [spike, ms] of raster.time_ms.entries()) {
      const [x, y] = [(canvas.width * (ms - fromMs)) / (toMs - fromMs), band * (index + 0.05 + (0.85 * raster.row[spike]) / raster.rows)];
      pen.fillRect(Math.round(x), Math.round(y), devicePixelRatio, 3 * devicePixelRatio);
    }
  }
  return canvas.toDataURL();
}

export class Spikes {
  #plot = byId("raster");
  #path = "";
  /** @type {{ spikes: Api.Spikes, isFlash: boolean, zoomMs?: number[] } | undefined} */
  #shown;
  #listening = false;

  /** @param {Api.Settings} settings */
  constructor(settings) {
    this.settings = settings;
    onThemeChange(() => this.#draw());
  }

  hide() {
    [this.#path, this.#shown] = ["", undefined];
    byId("spikes").hidden = true;
  }

  /** @param {Api.Experiment} state @param {number} targetIndex @param {number} trial */
  async show(state, targetIndex, trial) {
    const path = /** @type {const} */ (`experiments/${state.id}/spikes/?target_index=${targetIndex}&trial=${trial}`);
    if (path === this.#path) return;
    this.#path = path;
    const spikes = await get(path);
    if (path !== this.#path) return;
    byId("spikes").hidden = false;
    byId("spikes-about").textContent = `Trial ${trial + 1}. The raster samples each population from left to right.${isFilm(state) ? "" : " The band marks the light."}`;
    this.#shown = { spikes, isFlash: !isFilm(state) };
    this.#draw();
  }

  /** @param {{ spikes: Api.Spikes, zoomMs?: number[] }} shown */
  #rangeMs({ spikes: { frames }, zoomMs }) {
    return zoomMs ?? [0, frames[frames.length - 1].stop_ms];
  }

  #draw() {
    if (!this.#shown) return;
    const [{ spikes: { populations, time_ms: time }, isFlash }, { layout, axis }] = [this.#shown, theme()];
    const [fromMs, toMs] = this.#rangeMs(this.#shown);
    /** @type {Trace[]} */
    const traces = populations.map(({ name, rate_hz: rate }, index) =>
      ({ name, x: time, y: rate, yaxis: "y2", mode: "lines", line: { color: populationColour(index), width: 1.5 }, hovertemplate: "%{y:.1f} Hz" }));
    const { light_on_ms: x0, light_off_ms: x1 } = this.settings;
    const source = rasterPicture(populations, [fromMs, toMs], this.#plot.clientWidth - MARGIN.l - MARGIN.r);
    describeChart(this.#plot, "A raster of spikes, above each population's rate in Hz per cell against time", traces);
    // An axis is drawn only if it has a trace.
    const drawing = Plotly.react(this.#plot, [...traces, { x: [fromMs], y: [0], mode: "lines", showlegend: false, hoverinfo: "skip" }], {
      ...layout,
      margin: MARGIN,
      hovermode: "x",
      legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
      images: [{ source, xref: "x", yref: "y", x: fromMs, y: 0, sizex: toMs - fromMs, sizey: populations.length, sizing: "stretch" }],
      shapes: isFlash ? [{ type: "rect", x0, x1, y0: 0, y1: 1, yref: "paper", fillcolor: LIGHT_COLOUR, opacity: 0.14, line: { width: 0 }, layer: "below" }] : [],
      xaxis: { ...axis, range: [fromMs, toMs], tickformat: ",", anchor: "y2", title: { text: "time, ms", standoff: 4 } },
      yaxis: { ...axis, domain: [0.38, 1], range: [populations.length, 0], ticks: "", fixedrange: true,
        tickvals: populations.map((_, index) => index + 0.5), ticktext: populations.map(({ name }) => name) },
      yaxis2: { ...axis, domain: [0, 0.34], rangemode: "tozero", fixedrange: true, title: { text: "Hz per cell", standoff: 4 } },
    }, CONFIG);
    if (!this.#listening) void drawing.then((plot) => plot.on("plotly_relayout", (change) => this.#follow(change)));
    this.#listening = true;
  }

  /** @param {import("plotly.js-dist-min").PlotRelayoutEvent} change */
  #follow(change) {
    const [fromMs, toMs] = [change["xaxis.range[0]"], change["xaxis.range[1]"]];
    if (!this.#shown) return;
    if (change["xaxis.autorange"]) this.#shown.zoomMs = undefined;
    else if (fromMs !== undefined || toMs !== undefined) {
      const before = this.#rangeMs(this.#shown);
      this.#shown.zoomMs = [Number(fromMs ?? before[0]), Number(toMs ?? before[1])];
    }
    this.#draw();
  }
}
