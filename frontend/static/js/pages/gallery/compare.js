// Experiments side by side, on one colour scale and with one zoom.

import { get, isFinished } from "../../shared/core/api.js";
import { element, say } from "../../shared/core/dom.js";
import { byId, embedded, find, selectById } from "../../shared/core/find.js";
import { pause } from "../../shared/core/live.js";
import { complain } from "../../shared/parts/heading.js";
import { describeLimits } from "../../shared/parts/labels.js";
import { marksOf, scoreCells } from "../../shared/parts/scores.js";
import { blanked, subtract } from "../../shared/plots/grids.js";
import { chosenScale, differenceScale, HeatMap, LIGHT, rateScale, roundTop, topRate, View } from "../../shared/plots/heatmap.js";

/** @type {{ ids: number[] }} */
const { ids } = embedded("start");
const PANELS = ["target", "pattern", "evoked", "difference"];
const picker = selectById("shown-target");
/** @type {Api.Experiment[]} */
let experiments = [];
/** @type {HeatMap[][]} */
let columns = [];
/** @type {((Omit<Api.Maps, "target"> & { target: Record<Api.Scale, GappyRows>, name: string }) | null)[]} */
let shown = [];

function showTable() {
  const rows = experiments.map((each) =>
    element("tr", {},
      element("th", { scope: "row" }, element("a", { href: each.page, className: "clip" }, `${each.id} · ${each.title}`), ...marksOf(each)),
      element("td", {}, each.decoder_name ?? each.decoder, element("small", {}, describeLimits(each.limits))),
      element("td", {}, each.engine),
      element("td", {}, each.scores?.trials ?? 0),
      ...scoreCells(each.scores, each.status)));
  find(document, "tbody").replaceChildren(...rows);
  /** @param {(experiment: Api.Experiment) => string} key */
  const differ = (key) => new Set(experiments.map(key)).size > 1;
  const reasons = {
    "have different setups": differ((each) => each.setup),
    "have different targets": differ((each) => String(each.targets.map(({ id }) => id).sort())),
    "are scored on different regions": differ((each) => String(each.limits.region)),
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
    target.show(maps.target[scale], maps.bin_um, rateScale(top), maps.name);
    if (maps.pattern) pattern.show(maps.pattern, maps.led_pitch_um, LIGHT);
    else pattern.clear("Not decoded yet.");
    if (maps.mean) {
      evoked.show(maps.mean[scale], maps.bin_um, rateScale(top), `mean of ${maps.mean.trials}`);
      difference.show(subtract(maps.mean[scale], maps.target[scale]), maps.bin_um, differenceScale(top));
    } else for (const map of [evoked, difference]) map.clear("No trial yet.");
  }
}

/**
 * Each experiment shows that same target if it has it, and otherwise its own in that place.
 * @param {number} place
 */
async function load(place) {
  const wanted = longest().targets[place].id;
  const loaded = await Promise.all(experiments.map(async ({ id, targets }) => {
    const index = targets.some((target) => target.id === wanted) ? targets.findIndex((target) => target.id === wanted) : place;
    if (!targets[index]) return null;
    const maps = await get(`experiments/${id}/maps/?target_index=${index}`);
    return { ...maps, target: blanked(maps.target), name: targets[index].name };
  }));
  if (place !== picker.selectedIndex) return;
  shown = loaded;
  if (!columns.length) {
    const sides = shown.filter((maps) => maps !== null).flatMap((maps) => [maps.bin_um * maps.target.rates_hz.length, maps.led_pitch_um * (maps.pattern?.length ?? 0)]);
    const view = new View(Math.max(...sides));
    columns = ids.map((_, index) => PANELS.map((name) => new HeatMap(`${name}${index}`, view)));
    byId("scale").onchange = draw;
  }
  draw();
}

const loadPicked = () => load(picker.selectedIndex).catch(complain);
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
