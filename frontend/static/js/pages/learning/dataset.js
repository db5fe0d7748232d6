// One dataset: its progress, examples, histograms and statistics.

import { API, get } from "../../shared/core/api.js";
import { element } from "../../shared/core/dom.js";
import { around, byId, embedded, find } from "../../shared/core/find.js";
import { watchWork } from "../../shared/parts/resumable.js";
import { chart } from "../../shared/plots/charts.js";

/** @type {{ id: number, may_control: boolean, examples: number[] }} */
const start = embedded("start");
const path = /** @type {const} */ (`datasets/${start.id}/`);

/** @param {number} pairsMade */
function showExamples(pairsMade) {
  const holder = byId("examples");
  for (const number of start.examples.filter((each) => each < pairsMade).slice(holder.children.length)) {
    const picture = element("img", { src: `${API}${path}pairs/${number}/thumbnail/`, alt: `Pair ${number}` });
    holder.append(element("a", { href: `${API}${path}pairs/${number}/`, title: "Download this pair", download: "" }, picture));
  }
  around(holder, "section").hidden = !holder.children.length;
}

/** @param {Api.Statistics} statistics */
function showStatistics({ splits, histograms, picture_side: leds, map_side: bins }) {
  byId("statistics").hidden = false;
  byId("sizes").textContent = `Patterns of ${leds} × ${leds}, maps of ${bins} × ${bins}`;
  /** @param {Api.Spread} summary @param {number} digits */
  const cells = (summary, digits) => [summary.min, summary.max, summary.mean, summary.std].map((value) => element("td", {}, value.toFixed(digits)));
  const rows = Object.entries(splits).map(([name, split]) =>
    element("tr", {}, element("th", { scope: "row" }, name), element("td", {}, split.pairs.toLocaleString("en")),
      ...cells(split.patterns, 3), ...cells(split.rates_hz, 1)));
  find(byId("statistics"), "tbody").replaceChildren(...rows);
  /** @param {Api.Histogram} histogram @returns {Trace[]} */
  const bars = ({ step, counts }) => [{ type: "bar", x0: 0, dx: step, y: counts, hoverinfo: "x+y" }];
  chart(byId("drives"), bars(histograms.patterns), { title: "Drive" }, { title: "LEDs" });
  chart(byId("rates"), bars(histograms.rates_hz), { title: "Rate, Hz per bin" }, { title: "Bins", type: "log", dtick: 1 });
}

await watchWork(path, start.may_control, async (state) => {
  showExamples(Math.floor(state.progress * state.pairs));
  byId("train").hidden = state.status !== "done";
  if (state.status === "done") showStatistics(await get(`${path}statistics/`));
});
