// One dataset: its progress, examples, histograms and statistics.

import { API, get } from "../../shared/core/api.js";
import { byId, element } from "../../shared/core/dom.js";
import { watchWork } from "../../shared/parts/resumable.js";
import { chart } from "../../shared/plots/charts.js";

const start = JSON.parse(byId("start").textContent);
const path = `datasets/${start.id}/`;

function showExamples(pairsMade) {
  const holder = byId("examples");
  for (const number of start.examples.filter((each) => each < pairsMade).slice(holder.children.length)) {
    const picture = element("img", { src: `${API}${path}pairs/${number}/thumbnail/`, alt: `Pair ${number}` });
    holder.append(element("a", { href: `${API}${path}pairs/${number}/`, title: "Download this pair", download: "" }, picture));
  }
  holder.parentElement.hidden = !holder.children.length;
}

function showStatistics({ splits, histograms, picture_side: leds, map_side: bins }) {
  byId("statistics").hidden = false;
  byId("sizes").textContent = `Patterns of ${leds} × ${leds}, maps of ${bins} × ${bins}`;
  const cells = (summary, digits) => ["min", "max", "mean", "std"].map((name) => element("td", {}, summary[name].toFixed(digits)));
  const rows = Object.entries(splits).map(([name, split]) =>
    element("tr", {}, element("th", { scope: "row" }, name), element("td", {}, split.pairs.toLocaleString("en")),
      ...cells(split.patterns, 3), ...cells(split.rates_hz, 1)));
  byId("statistics").querySelector("tbody").replaceChildren(...rows);
  const bars = ({ step, counts }) => [{ type: "bar", x0: 0, dx: step, y: counts, hoverinfo: "x+y" }];
  chart(byId("drives"), bars(histograms.patterns), { title: "Drive" }, { title: "LEDs" });
  chart(byId("rates"), bars(histograms.rates_hz), { title: "Rate, Hz per bin" }, { title: "Bins", type: "log", dtick: 1 });
}

watchWork(path, start.may_control, async (state) => {
  showExamples(Math.floor(state.progress * state.pairs));
  byId("train").hidden = state.status !== "done";
  if (state.status === "done") showStatistics(await get(`${path}statistics/`));
});
