// A batch: each decoder's score against the light that it used.

import { get, isFinished, post } from "../../shared/core/api.js";
import { element, onClick } from "../../shared/core/dom.js";
import { buttonById, byId, embedded, find, selectById } from "../../shared/core/find.js";
import { IDLE_MS, onlyChanges, pause } from "../../shared/core/live.js";
import { reporter } from "../../shared/parts/heading.js";
import { columnNamed, COLUMNS, leadingScore, marksOf, scoreCells } from "../../shared/parts/scores.js";
import { chart } from "../../shared/plots/charts.js";

/** @type {Start & { id: number }} */
const { id, user, administrator } = embedded("start");
/** @param {Api.Experiment} experiment */
const nameOf = (experiment) => experiment.decoder_name ?? experiment.decoder;
/** @type {Api.Experiment[]} */
let experiments = [];

function plot() {
  const { name, label, scale = 1, unit } = columnNamed(selectById("score").value);
  /** @type {Trace[]} */
  const traces = [...Map.groupBy(experiments, nameOf)].map(([decoder, own]) => {
    const points = own.flatMap(({ status, scores }) => (status === "done" && scores?.[name] ? [{ ...scores[name], light: scores.light }] : []));
    const margins = points.map(({ mean, ci95 }) => (ci95 ? scale * (ci95[1] - mean) : 0));
    return {
      name: decoder, mode: "lines+markers", showlegend: true, error_y: { array: margins, thickness: 1, width: 2 },
      x: points.map(({ light }) => light.mean_drive), y: points.map(({ mean }) => scale * mean),
    };
  });
  chart(byId("curves"), traces, { title: "Mean drive used", rangemode: "tozero" }, { title: unit ? `${label}, ${unit}` : label }, name);
}

function show() {
  if (!selectById("score").length) {
    const offered = COLUMNS.slice(experiments[0].targets.length > 1 ? 0 : 1);
    selectById("score").append(...offered.map(({ name, label }) => element("option", { value: name }, label)));
    const asked = new URLSearchParams(location.search).get("score");
    selectById("score").value = offered.find(({ name }) => name === asked)?.name ?? leadingScore(experiments[0].targets);
  }
  const rows = experiments.map((each) =>
    element("tr", {},
      element("th", { scope: "row" }, element("a", { href: each.page }, nameOf(each)), ...marksOf({ ...each, partial: false })),
      element("td", {}, each.limits.max_mean_drive ?? "none"),
      ...scoreCells(each.status === "done" ? each.scores : null, each.error || each.stage || each.status)));
  find(document, "tbody").replaceChildren(...rows);
  byId("done").textContent = `${experiments.filter((each) => each.status === "done").length} of ${experiments.length} done`;
  byId("cancel").hidden = experiments.every(isFinished) || !(administrator || user === experiments[0].owner);
  plot();
}

selectById("score").onchange = () => {
  history.replaceState(null, "", `?score=${selectById("score").value}`);
  plot();
};
onClick(buttonById("cancel"), () => Promise.all(experiments.map((each) => post(`experiments/${each.id}/cancel/`))));
const [report, showChanges] = [reporter(), onlyChanges(show)];
for (; ; await pause(experiments.length && experiments.every(isFinished) ? IDLE_MS : 1000)) {
  await get(`batches/${id}/`).then((batch) => showChanges((experiments = batch.experiments))).then(() => report(), report);
}
