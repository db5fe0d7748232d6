// One trial's spikes: a raster, population rates with the light marked, and the map as a film.

import { get } from "../../../shared/core/api.js";
import { byId, inputById } from "../../../shared/core/find.js";
import { describeChart } from "../../../shared/plots/alternatives.js";
import { chosenScale, HeatMap, rateScale, roundTop, topRate } from "../../../shared/plots/heatmap.js";
import { CONFIG, theme } from "../../../shared/plots/theme.js";

const COLOURS = ["#e8590c", "#3b8fe0", "#b0852a", "#8f7ae5", "#868e96", "#5c636a"];
const FRAME_MS = 160;

export class Spikes {
  /** @type {string | null} */
  #path = null;
  /** @type {Api.Spikes | null} */
  #data = null;
  #player = 0;
  #frame = inputById("frame");

  /** @param {import("../panels.js").Panels} panels */
  constructor({ settings, view }) {
    this.settings = settings;
    this.film = new HeatMap("film", view);
    this.#frame.oninput = () => this.#showFrame();
    byId("play").onclick = () => (this.#player ? this.#pause() : this.#play());
    byId("scale").addEventListener("change", () => this.#showFrame());
  }

  hide() {
    this.#pause();
    this.#path = this.#data = null;
    byId("spikes").hidden = true;
  }

  /** @param {number} experiment @param {number} targetIndex @param {number} trial */
  async show(experiment, targetIndex, trial) {
    const path = /** @type {const} */ (`experiments/${experiment}/spikes/?target_index=${targetIndex}&trial=${trial}`);
    if (path === this.#path) return;
    this.#path = path;
    const data = await get(path);
    if (path !== this.#path) return;
    const [frame, isFirst] = [this.#frame, !this.#data];
    this.#data = data;
    byId("spikes").hidden = false;
    byId("spikes-about").textContent =
      `Trial ${trial + 1}. The raster samples each population from left to right. The band marks the light.`;
    frame.max = String(data.frames.length - 1);
    if (isFirst) frame.valueAsNumber = data.frames.findIndex(({ stop_ms: stop }) => stop >= this.settings.light_off_ms);
    this.#drawRaster(data);
    this.#showFrame();
  }

  /** @param {Api.Spikes} spikes */
  #drawRaster({ populations, time_ms: time }) {
    const { layout, axis } = theme();
    /** @type {Trace[]} */
    const traces = populations.flatMap(({ name, raster, rate_hz: rate }, index) => {
      const color = COLOURS[index % COLOURS.length];
      const marker = /** @type {const} */ ({ color, symbol: "line-ns-open", size: 3, line: { width: 1 } });
      return [
        { x: raster.time_ms, y: raster.row.map((row) => index + 0.05 + 0.9 * row / raster.rows), mode: "markers", marker,
          legendgroup: name, showlegend: false, hoverinfo: "skip" },
        { x: time, y: rate, yaxis: "y2", mode: "lines", line: { color, width: 1.5 }, name, legendgroup: name,
          hovertemplate: "%{y:.1f} Hz" },
      ];
    });
    const { light_on_ms: x0, light_off_ms: x1, trial_ms: end } = this.settings;
    describeChart(byId("raster"), "A raster of spikes, above each population's rate in Hz per cell against time", traces.filter(({ name }) => name));
    void Plotly.react("raster", traces, {
      ...layout,
      margin: { l: 50, r: 14, t: 26, b: 36 },
      hovermode: "x",
      legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
      shapes: [{ type: "rect", x0, x1, y0: 0, y1: 1, yref: "paper", fillcolor: "#ffb02e", opacity: 0.14, line: { width: 0 }, layer: "below" }],
      xaxis: { ...axis, range: [0, end], anchor: "y2", title: { text: "time, ms", standoff: 4 } },
      yaxis: { ...axis, domain: [0.38, 1], range: [populations.length, 0], ticks: "", fixedrange: true,
        tickvals: populations.map((_, index) => index + 0.5), ticktext: populations.map(({ name }) => name) },
      yaxis2: { ...axis, domain: [0, 0.34], rangemode: "tozero", fixedrange: true, title: { text: "Hz per cell", standoff: 4 } },
    }, CONFIG);
  }

  #showFrame() {
    if (!this.#data) return;
    const [{ frames }, scale] = [this.#data, chosenScale()];
    const frame = frames[this.#frame.valueAsNumber];
    const lit = frame.stop_ms > this.settings.light_on_ms && frame.start_ms < this.settings.light_off_ms;
    const top = roundTop(frames.map((each) => topRate(each[scale])));
    this.film.show(frame[scale], this.settings.bin_um, rateScale(top), `${frame.start_ms}–${frame.stop_ms} ms${lit ? ", light on" : ""}`);
  }

  #play() {
    byId("play").textContent = "Pause";
    this.#player = setInterval(() => {
      if (this.#data) this.#frame.valueAsNumber = (this.#frame.valueAsNumber + 1) % this.#data.frames.length;
      this.#showFrame();
    }, FRAME_MS);
  }

  #pause() {
    clearInterval(this.#player);
    this.#player = 0;
    byId("play").textContent = "Play";
  }
}
