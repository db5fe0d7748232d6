// A film's time line: its mean drive and mean rate, a cursor, and the slider that moves it.

import { byId, find, inputById } from "../../../shared/core/find.js";
import { describeChart } from "../../../shared/plots/alternatives.js";
import { CONFIG, LIGHT_COLOUR, onThemeChange, theme } from "../../../shared/plots/theme.js";

const [RATE_COLOUR, BLUE_COLOUR] = ["#d6589f", "#3b8fe0"];

/** @param {number[]} edgesMs @param {number} timeMs */
export const frameAt = (edgesMs, timeMs) => Math.min(Math.max(edgesMs.findLastIndex((edge) => edge <= timeMs), 0), edgesMs.length - 2);

export class Timeline {
  #slider = inputById("frame");
  #surface = find(byId("timeline"), ".surface");
  /** @type {Api.Film | undefined} */
  #film;

  /** @param {(frame: number) => void} onSeek @param {Api.Colour[]} colours */
  constructor(onSeek, colours) {
    this.colours = colours;
    /** @param {PointerEvent} event */
    const seek = ({ clientX }) => {
      const [{ left, width }, edges] = [this.#surface.getBoundingClientRect(), this.#film?.edges_ms];
      if (edges) onSeek(frameAt(edges, ((clientX - left) / width) * edges[edges.length - 1]));
    };
    this.#slider.oninput = () => onSeek(this.#slider.valueAsNumber);
    this.#surface.onpointerdown = (event) => {
      this.#surface.setPointerCapture(event.pointerId);
      seek(event);
    };
    this.#surface.onpointermove = (event) => {
      if (this.#surface.hasPointerCapture(event.pointerId)) seek(event);
    };
    this.#surface.onclick = () => this.#slider.focus({ preventScroll: true });
    onThemeChange(() => this.#draw());
  }

  /** @param {Api.Film} film @param {number} frame @param {string} words For the frame's time. */
  show(film, frame, words) {
    const edges = film.edges_ms;
    Object.assign(this.#slider, { max: edges.length - 2, value: frame, ariaValueText: words });
    find(this.#surface, "i").style.left = `${(50 * (edges[frame] + edges[frame + 1])) / edges[edges.length - 1]}%`;
    if (film === this.#film) return;
    this.#film = film;
    this.#draw();
  }

  #draw() {
    if (!this.#film) return;
    const [{ edges_ms: edges, mean_drive: drive, second_mean_drive: second, mean_rate_hz: rate }, { layout, axis }] = [this.#film, theme()];
    /** @param {number[]} values Each holds until its frame ends. */
    const steps = (values) => ({ x: edges.slice(0, values.length + 1), y: [...values, ...values.slice(-1)] });
    /** @param {number[]} values @param {number} index @returns {Trace} */
    const driveTrace = (values, index) => {
      const nm = this.colours[index].wavelength_nm;
      const [name, color] = [second.length ? `Mean drive at ${nm} nm` : "Mean drive", nm < 500 ? BLUE_COLOUR : LIGHT_COLOUR];
      return { name, ...steps(values), mode: "lines", fill: "tozeroy", fillcolor: `${color}30`, line: { shape: "hv", color, width: 1 } };
    };
    /** @type {Trace[]} */
    const traces = [
      ...(second.length ? [drive, second] : [drive]).map(driveTrace),
      { name: "Mean rate", ...steps(rate), mode: "lines", yaxis: "y2", line: { shape: "hv", color: RATE_COLOUR, width: 1.5 } },
    ];
    /** @param {string} text @returns {PlotAxis} */
    const upright = (text) => ({ ...axis, rangemode: "nonnegative", autorangeoptions: { include: 0 }, nticks: 4, title: { text, standoff: 4 } });
    const plot = find(byId("timeline"), ".traces");
    describeChart(plot, "Mean drive, and mean rate in Hz per bin, against time", traces);
    void Plotly.react(plot, traces, {
      ...layout,
      margin: { l: 50, r: 50, t: 24, b: 36, autoexpand: false },
      showlegend: true,
      legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom", itemclick: false, itemdoubleclick: false },
      xaxis: { ...axis, showline: true, fixedrange: true, range: [0, edges[edges.length - 1]], tickformat: ",", title: { text: "time, ms", standoff: 4 } },
      yaxis: { ...upright("drive"), fixedrange: true },
      yaxis2: { ...upright("Hz per bin"), fixedrange: true, overlaying: "y", side: "right", tickmode: "auto" },
    }, CONFIG);
  }
}
