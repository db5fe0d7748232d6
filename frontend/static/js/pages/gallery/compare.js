// Experiments side by side, on one colour scale and with one zoom.

import { get, isFinished } from "../../shared/core/api.js";
import { element, say } from "../../shared/core/dom.js";
import { byId, embedded, find, selectById } from "../../shared/core/find.js";
import { pause } from "../../shared/core/live.js";
import { complain } from "../../shared/parts/heading.js";
import { describeLimits, isFilm, lightLabel, patternCaption } from "../../shared/parts/labels.js";
import { marksOf, scoreCells } from "../../shared/parts/scores.js";
import { blanked, subtract } from "../../shared/plots/grids.js";
import { chosenScale, differenceScale, HeatMap, lightScale, rateScale, roundTop, topRate, View } from "../../shared/plots/heatmap.js";

/** @type {{ ids: number[] }} */
const { ids } = embedded("start");
const PANELS = ["target", "pattern", "evoked", "difference"];
const picker = selectById("shown-target");
/** @type {Api.Experiment[]} */
let experiments = [];
/** @type {HeatMap[][]} */
let columns = [];
/** @type {((Omit<Api.Maps, "target"> & { target: Record<Api.Scale, GappyRows> | null, name: string | undefined }) | null)[]} */
let shown = [];

function showTable() {
  const rows = experiments.map((each) =>
    element("tr", {},
      element("th", { scope: "row" }, element("a", { href: each.page, className: "clip" }, `${each.id} · ${each.title}`), ...marksOf(each)),
      element("td", {}, lightLabel(each), element("small", {}, each.light?.name ?? describeLimits(each.limits))),
      element("td", {}, each.engine, element("small", {}, each.convention)),
      element("td", {}, each.scores?.trials ?? (each.status === "done" ? each.trials : "–")),
      ...scoreCells(each.scores, each.targets.length ? each.status : "It has no target, so it has no scores.")));
  find(document, "tbody").replaceChildren(...rows);
  /** @param {(experiment: Api.Experiment) => string} key */
  const differ = (key) => new Set(experiments.map(key)).size > 1;
  const reasons = {
    "have different setups": differ((each) => each.setup),
    "have different targets": differ((each) => String(each.targets.map(({ id }) => id).sort())),
    "are scored on different regions": differ((each) => String(each.limits.region)),
    "last for different times": differ((each) => String(isFilm(each) && each.light?.duration_ms)),
    "are not all complete": experiments.some((each) => each.partial),
  };
  const found = Object.entries(reasons).filter(([, holds]) => holds).map(([reason]) => reason);
  say(byId("caveat"), found.length ? `These ${new Intl.ListFormat("en").format(found)}, so their scores do not compare directly.` : "");
}

function draw() {
  const scale = chosenScale();
  const top = roundTop(shown.flatMap((maps) => [maps?.target, maps?.mean]).map((map) => (map ? topRate(map[scale]) : 0)));
  for (const [index, [target, pattern, evoked, difference]] of columns.entries()) {
    const maps = shown[index];
    if (!maps) {
      for (const map of columns[index]) map.clear("It has no such target.");
      continue;
    }
    if (maps.target) target.show(maps.target[scale], maps.bin_um, rateScale(top), maps.name);
    else target.clear("It has no target.");
    if (maps.pattern) pattern.show(maps.pattern, maps.led_pitch_um, lightScale(shown.flatMap((each) => each?.pattern ?? [])), patternCaption(experiments[index]));
    else pattern.clear("Not decoded yet.");
    if (maps.mean) evoked.show(maps.mean[scale], maps.bin_um, rateScale(top), `mean of ${maps.mean.trials}`);
    else evoked.clear("No trial yet.");
    if (maps.mean && maps.target) difference.show(subtract(maps.mean[scale], maps.target[scale]), maps.bin_um, differenceScale(top));
    else difference.clear(maps.target ? "No trial yet." : "It has no target.");
  }
}

/**
 * Each experiment shows that same target if it has it, and otherwise its own in that place.
 * @param {number} place
 */
async function load(place) {
  const wanted = longest().targets.at(place)?.id;
  const loaded = await Promise.all(experiments.map(async ({ id, targets }) => {
    const same = targets.findIndex((target) => target.id === wanted);
    const index = same >= 0 ? same : targets.length ? place : 0;
    if (targets.length && !targets[index]) return null;
    const maps = await get(`experiments/${id}/maps/?target_index=${index}`);
    return { ...maps, target: maps.target && blanked(maps.target), name: targets.at(index)?.name };
  }));
  if (place !== picked()) return;
  shown = loaded;
  if (!columns.length) {
    const sides = shown.filter((maps) => maps !== null).flatMap((maps) => [maps.bin_um * ((maps.target ?? maps.mean)?.rates_hz.length ?? 0), maps.led_pitch_um * (maps.pattern?.length ?? 0)]);
    const view = new View(Math.max(...sides));
    columns = ids.map((_, index) => PANELS.map((name) => new HeatMap(`${name}${index}`, view)));
    byId("scale").onchange = draw;
    if (!longest().targets.length) for (const [target, , , difference] of columns) target.figure.hidden = difference.figure.hidden = true;
  }
  draw();
}

const picked = () => Math.max(picker.selectedIndex, 0);
const loadPicked = () => load(picked()).catch(complain);
const fetchAll = () => Promise.all(ids.map((id) => get(`experiments/${id}/`)));
const longest = () => experiments.reduce((best, each) => (each.targets.length > best.targets.length ? each : best));

try {
  experiments = await fetchAll();
  showTable();
  picker.append(...longest().targets.map(({ name }) => element("option", {}, name)));
  await load(0);
  picker.hidden = picker.length < 2;
  picker.onchange = loadPicked;
  while (!experiments.every(isFinished)) {
    await pause(2000);
    experiments = await fetchAll().catch(() => experiments);
    showTable();
    await loadPicked();
  }
} catch (error) {
  complain(error);
}
