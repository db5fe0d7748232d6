// For gratings: each light's tuning curve, selectivity and decoded angle.

import { element } from "../../../shared/core/dom.js";
import { byId, find } from "../../../shared/core/find.js";
import { onlyChanges } from "../../../shared/core/live.js";
import { CONTROLS, scoreCell } from "../../../shared/parts/scores.js";
import { chart } from "../../../shared/plots/charts.js";

/** These say nothing of a grating, and would crowd the curves. */
const UNDRAWN = [CONTROLS.uniform, CONTROLS.unrelated];

const draw = onlyChanges((/** @type {(Api.Tuning & { label: string })[]} */ rows) => {
  const section = byId("tuning");
  find(section, "tbody").replaceChildren(...rows.map((row) =>
    element("tr", {},
      element("th", { scope: "row" }, row.label),
      scoreCell(row.selectivity, { digits: 2 }),
      scoreCell(row.angle_error_deg, { digits: 1, unit: "°" }),
      element("td", { hidden: row.decoded_deg === null }, `${Math.round(row.decoded_deg ?? 0) % 180}°`))));
  find(section, "[data-single]").hidden = rows[0].decoded_deg === null;
  /** @type {Trace[]} */
  const traces = rows.filter(({ label }) => !UNDRAWN.includes(label)).map(({ label, offsets_deg: offsets, curve_hz: curve }) =>
    ({ name: label, x: [...offsets, offsets[0] + 180], y: [...curve, curve[0]], mode: "lines+markers", showlegend: true }));
  void chart(byId("tuning-curves"), traces, { title: "preferred orientation less the grating's, °", dtick: 45 }, { title: "Hz per cell", rangemode: "tozero" });
});

/** @param {Record<string, Api.AnyScores>} scores By condition. @param {string} own The label of the experiment's own light. */
export function showTuning(scores, own) {
  const rows = Object.entries({ decoded: own, ...CONTROLS }).flatMap(([name, label]) => (scores[name]?.tuning ? [{ label, ...scores[name].tuning }] : []));
  byId("tuning").hidden = !rows.length;
  if (rows.length) draw(rows);
}
