// A batch: each decoder's score against the light that it used.

import { get, isFinished, post } from "../../shared/core/api.js";
import { byId, element, onClick } from "../../shared/core/dom.js";
import { IDLE_MS, onlyChanges, pause } from "../../shared/core/live.js";
import { reporter } from "../../shared/parts/heading.js";
import { COLUMNS, leadingScore, marksOf, scoreCells } from "../../shared/parts/scores.js";
import { chart } from "../../shared/plots/charts.js";

const { id, user, administrator } = JSON.parse(byId("start").textContent);
const nameOf = (experiment) => experiment.decoder_name ?? experiment.decoder;
let experiments = [];

function plot() {
  const { name, label, scale = 1, unit } = COLUMNS.find((column) => column.name === byId("score").value);
  const traces = [...Map.groupBy(experiments, nameOf)].map(([decoder, own]) => {
    const scores = own.filter((each) => each.status === "done" && each.scores[name]).map((each) => each.scores);
    const margins = scores.map(({ [name]: { mean, ci95 } }) => (ci95 ? scale * (ci95[1] - mean) : 0));
    return {
      name: decoder, mode: "lines+markers", showlegend: true, error_y: { array: margins, thickness: 1, width: 2 },
      x: scores.map(({ light }) => light.mean_drive), y: scores.map((each) => scale * each[name].mean),
    };
  });
  chart(byId("curves"), traces, { title: "Mean drive used", rangemode: "tozero" }, { title: unit ? `${label}, ${unit}` : label }, name);
}

function show() {
  if (!byId("score").length) {
    const offered = COLUMNS.slice(experiments[0].targets.length > 1 ? 0 : 1);
    byId("score").append(...offered.map(({ name, label }) => element("option", { value: name }, label)));
    const asked = new URLSearchParams(location.search).get("score");
    byId("score").value = offered.some(({ name }) => name === asked) ? asked : leadingScore(experiments[0].targets);
  }
  const rows = experiments.map((each) =>
    element("tr", {},
      element("th", { scope: "row" }, element("a", { href: each.page }, nameOf(each)), ...marksOf({ ...each, partial: false })),
      element("td", {}, each.limits.max_mean_drive ?? "none"),
      ...scoreCells(each.status === "done" && each.scores, each.error || each.stage || each.status)));
  document.querySelector("tbody").replaceChildren(...rows);
  byId("done").textContent = `${experiments.filter((each) => each.status === "done").length} of ${experiments.length} done`;
  byId("cancel").hidden = experiments.every(isFinished) || !(administrator || user === experiments[0].owner);
  plot();
}

byId("score").onchange = () => {
  history.replaceState(null, "", `?score=${byId("score").value}`);
  plot();
};
onClick(byId("cancel"), () => Promise.all(experiments.map((each) => post(`experiments/${each.id}/cancel/`))));
const [report, showChanges] = [reporter(), onlyChanges(show)];
for (; ; await pause(experiments.length && experiments.every(isFinished) ? IDLE_MS : 1000)) {
  await get(`batches/${id}/`).then((batch) => (report(), showChanges((experiments = batch.experiments))), report);
}
