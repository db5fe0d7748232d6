// The table of scores: the decoder, then its controls.

import { badge, element, plural } from "../core/dom.js";
import { byId, find, findAll } from "../core/find.js";
import { milliwatts } from "./labels.js";

/** @typedef {{ name: Api.ScoreName, label: string, sign: number, digits: number, scale?: number, unit?: string, byBin?: boolean }} Column */

/** @type {Record<string, string>} */
export const CONTROLS = {
  vision: "Natural vision",
  antolik: "Antolík's protocol",
  replay: "Replay of the true pattern",
  proportional: "Proportional light",
  uniform: "Best uniform light",
  unrelated: "Unrelated pattern",
  darkness: "Darkness",
};
// `sign` is 1 where more is better. Those that go `byBin` suit single trials alone.
/** @type {Column[]} */
export const COLUMNS = [
  { name: "error_removed", label: "Error removed", sign: 1, scale: 100, digits: 0, unit: "%" },
  { name: "mse", label: "MSE", sign: -1, digits: 4, byBin: true },
  { name: "one_minus_ssim", label: "1 − SSIM", sign: -1, digits: 3, byBin: true },
  { name: "column_rmse_hz", label: "Column RMSE, Hz", sign: -1, digits: 2 },
  { name: "column_correlation", label: "Column r", sign: 1, digits: 2 },
];

/** @param {string} name */
export const columnNamed = (name) => COLUMNS.find((column) => column.name === name) ?? COLUMNS[0];

/** @param {Api.Entry[]} targets */
const areTrials = (targets) => targets.every(({ kind }) => kind === "trial");
/** @param {Api.Entry[]} targets @param {boolean} [hasChance] */
export const leadingScore = (targets, hasChance = targets.length > 1) => (hasChance ? "error_removed" : areTrials(targets) ? "mse" : "column_rmse_hz");

/** @param {Api.Entry[]} targets @param {Api.AnyScores} scores */
function adviceFor(targets, scores) {
  const { label } = columnNamed(leadingScore(targets, Boolean(scores.error_removed)));
  if (areTrials(targets)) return `Trust “${label}” first. A single trial's map is compared bin by bin.`;
  return `Trust “${label}” first. A mean, a drawing or a prediction is compared at column scale, so the scores in grey say little.`;
}

/**
 * What sets an experiment's scores apart from those of a whole run on the whole map.
 * @param {Api.Experiment} experiment
 */
export const marksOf = (experiment) =>
  /** @type {const} */ ([["partial", "Not all of its trials have run"], ["regional", "It is scored on part of the map"], ["private", "Only its owner and the administrators see it"], ["overheats", "Its light passes the setup's limit on warming"]])
    .filter(([name]) => experiment[name])
    .flatMap(([name, title]) => [" ", name === "overheats" ? element("span", { className: "badge failed", title }, "too warm") : badge(name, title)]);

/** @param {Column} column @param {Api.AnyScores["scale"]} scale */
const suits = (column, scale) => !(column.byBin && scale === "columns");

/** @param {Api.Estimate | null | undefined} estimate @param {Pick<Column, "scale" | "digits" | "unit">} column @param {string} [className] */
export function scoreCell(estimate, { scale = 1, digits, unit = "" }, className = "") {
  if (!estimate) return element("td", {}, "–");
  /** @param {number} value */
  const write = (value) => Number((scale * value).toFixed(digits)).toFixed(digits).replace("-", "−");
  const cell = element("td", { className }, write(estimate.mean) + unit);
  if (estimate.ci95) cell.append(element("small", {}, `±${write(estimate.ci95[1] - estimate.mean)}`));
  return cell;
}

/**
 * Every score, the mean drive and the warming, or else what they wait for.
 * @param {Api.AnyScores | null} scores
 * @param {string} [waiting]
 */
export function scoreCells(scores, waiting = "") {
  if (!scores) return [element("td", { colSpan: COLUMNS.length + 2, className: "muted" }, waiting)];
  const cells = COLUMNS.map((column) => scoreCell(scores[column.name], column, suits(column, scores.scale) ? "" : "muted"));
  if (scores.error_removed && scores.scale === "columns") cells[0].append(element("small", {}, "at column scale"));
  return [...cells, element("td", {}, scores.light.mean_drive.toFixed(2)), powerCell(scores.light)];
}

/**
 * Scores from before release 0.6.0 have neither.
 * @param {Api.Light} light
 */
function powerCell({ warming_c: warming, emitted_mw: emitted = 0 }) {
  return warming === undefined ? element("td", {}, "–") : element("td", {}, `${warming.toFixed(2)} °C`, element("small", {}, `(${milliwatts(emitted)} mW)`));
}

/** @param {Api.Light} light */
function lightCells(light) {
  const flux = light.mean_flux_photons_per_s_cm2;
  return [
    element("td", {}, `${light.mean_drive.toFixed(2)} / ${light.peak_drive.toFixed(2)}`),
    element("td", {}, flux ? flux.toExponential(1).replace("+", "") : "0",
      element("small", {}, `(${light.mean_irradiance_mw_per_mm2.toFixed(3)})`)),
    powerCell(light),
  ];
}

/**
 * @param {object} table
 * @param {Api.Experiment} table.experiment
 * @param {Api.Entry[]} table.targets
 * @param {Record<string, Api.AnyScores>} table.scores By condition, of those targets.
 * @param {string} table.label For the experiment's own row.
 * @param {string} table.shown
 * @param {string[]} table.viewable The conditions whose maps can be shown.
 * @param {(condition: string) => void} table.onShow
 */
export function showScores({ experiment, targets, scores, label: own, shown, viewable, onShow }) {
  const main = scores.decoded;
  byId("scores").hidden = !experiment.scores;
  find(byId("scores"), "table").hidden = byId("advice").hidden = !main;
  byId("score-marks").replaceChildren(...marksOf({ ...experiment, private: false }));
  if (!main) return void (byId("scores-about").textContent = "No trial of this target has run.");
  byId("advice").textContent = adviceFor(targets, main);
  const scale = areTrials(targets) ? "bins" : "columns";
  const isSet = (main.targets ?? 1) > 1;
  const columns = COLUMNS.slice(isSet ? 0 : 1);
  const labels = Object.entries({ decoded: own, ...CONTROLS }).filter(([name]) => scores[name]);
  // A control that covers only some of the targets cannot be ranked against the rest.
  const ranked = Object.values(scores).filter((row) => row.targets === main.targets);
  /** @param {Api.AnyScores} row @param {Column} column */
  const isBest = (row, { name, sign }) =>
    ranked.length > 1 && ranked.includes(row) && ranked.every((other) => !(sign * (other[name]?.mean ?? NaN) > sign * (row[name]?.mean ?? NaN)));

  const rows = labels.map(([condition, label]) => {
    const row = scores[condition];
    const button = element("button", { type: "button", title: "Show its maps", value: condition }, label);
    button.ariaPressed = String(condition === shown);
    button.disabled = !viewable.includes(condition);
    button.onclick = () => onShow(condition);
    const heading = element("th", { scope: "row" }, button);
    if (row.targets !== main.targets) heading.append(element("small", {}, `${row.targets} of ${main.targets} targets`));
    if (row.engine !== main.engine) heading.append(element("small", {}, `in ${row.engine}`));
    const cells = columns.map((column) => scoreCell(row[column.name], column, !suits(column, scale) ? "muted" : isBest(row, column) ? "best" : ""));
    return element("tr", {}, heading, ...cells, ...lightCells(row.light));
  });
  const body = find(byId("scores"), "tbody");
  const focused = findAll(body, "button", HTMLButtonElement).find((button) => button === document.activeElement)?.value;
  body.replaceChildren(...rows);
  findAll(body, "button", HTMLButtonElement).find(({ value }) => value === focused)?.focus();
  find(byId("scores"), "[data-set]").hidden = !isSet;
  byId("scores-about").textContent =
    `Mean of ${plural(main.trials, "trial")}, each scored alone, with 95% intervals over ${isSet ? "targets" : "trials"}.`;
}
