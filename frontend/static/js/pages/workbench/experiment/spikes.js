// One trial's spikes: a raster, and population rates with the flash marked.

import { get } from "../../../shared/core/api.js";
import { byId } from "../../../shared/core/find.js";
import { isFilm } from "../../../shared/parts/labels.js";
import { describeChart } from "../../../shared/plots/alternatives.js";
import { CONFIG, LIGHT_COLOUR, populationColour, theme } from "../../../shared/plots/theme.js";

export class Spikes {
  #path = "";

  /** @param {Api.Settings} settings */
  constructor(settings) {
    this.settings = settings;
  }

  hide() {
    this.#path = "";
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
    this.#draw(spikes, !isFilm(state));
  }

  /** @param {Api.Spikes} spikes @param {boolean} isFlash */
  #draw({ populations, time_ms: time, frames }, isFlash) {
    const { layout, axis } = theme();
    /** @type {Trace[]} */
    const traces = populations.flatMap(({ name, raster, rate_hz: rate }, index) => {
      const color = populationColour(index);
      const marker = /** @type {const} */ ({ color, symbol: "line-ns-open", size: 3, line: { width: 1 } });
      return [
        { x: raster.time_ms, y: raster.row.map((row) => index + 0.05 + 0.9 * row / raster.rows), mode: "markers", marker,
          legendgroup: name, showlegend: false, hoverinfo: "skip" },
        { x: time, y: rate, yaxis: "y2", mode: "lines", line: { color, width: 1.5 }, name, legendgroup: name,
          hovertemplate: "%{y:.1f} Hz" },
      ];
    });
    const [{ light_on_ms: x0, light_off_ms: x1 }, end] = [this.settings, frames[frames.length - 1].stop_ms];
    describeChart(byId("raster"), "A raster of spikes, above each population's rate in Hz per cell against time", traces.filter(({ name }) => name));
    void Plotly.react("raster", traces, {
      ...layout,
      margin: { l: 50, r: 14, t: 26, b: 36 },
      hovermode: "x",
      legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
      shapes: isFlash ? [{ type: "rect", x0, x1, y0: 0, y1: 1, yref: "paper", fillcolor: LIGHT_COLOUR, opacity: 0.14, line: { width: 0 }, layer: "below" }] : [],
      xaxis: { ...axis, range: [0, end], tickformat: ",", anchor: "y2", title: { text: "time, ms", standoff: 4 } },
      yaxis: { ...axis, domain: [0.38, 1], range: [populations.length, 0], ticks: "", fixedrange: true,
        tickvals: populations.map((_, index) => index + 0.5), ticktext: populations.map(({ name }) => name) },
      yaxis2: { ...axis, domain: [0, 0.34], rangemode: "tozero", fixedrange: true, title: { text: "Hz per cell", standoff: 4 } },
    }, CONFIG);
  }
}
