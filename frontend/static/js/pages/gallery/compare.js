// Experiments side by side, on one colour scale and with one zoom.

import { get, isFinished } from "../../shared/core/api.js";
import { byId, element, say } from "../../shared/core/dom.js";
import { pause } from "../../shared/core/live.js";
import { complain } from "../../shared/parts/heading.js";
import { marksOf, scoreCells } from "../../shared/parts/scores.js";
import { blanked, subtract } from "../../shared/plots/grids.js";
import { differenceScale, HeatMap, LIGHT, rateScale, roundTop, topRate, View } from "../../shared/plots/heatmap.js";
import { describeLimits } from "../workbench/limits.js";
import { chosenScale } from "../workbench/panels.js";

const { ids } = JSON.parse(byId("start").textContent);
const PANELS = ["target", "pattern", "evoked", "difference"];
let experiments, columns, shown;

function showTable() {
  const rows = experiments.map((each) =>
    element("tr", {},
      element("th", { scope: "row" }, element("a", { href: each.page, className: "clip" }, `${each.id} · ${each.title}`), ...marksOf(each)),
      element("td", {}, each.decoder_name ?? each.decoder, element("small", {}, describeLimits(each.limits))),
      element("td", {}, each.engine),
      element("td", {}, each.scores?.trials ?? 0),
      ...scoreCells(each.scores, each.status)));
  document.querySelector("tbody").replaceChildren(...rows);
  const differ = (key) => new Set(experiments.map(key)).size > 1;
  const reasons = {
    "have different setups": differ((each) => each.setup),
    "have different targets": differ((each) => String(each.targets.map(({ id }) => id).sort())),
    "are scored on different regions": differ((each) => String(each.limits.region)),
    "are not all complete": experiments.some((each) => each.partial),
  };
  const found = Object.keys(reasons).filter((reason) => reasons[reason]);
  say(byId("caveat"), found.length ? `These ${new Intl.ListFormat("en").format(found)}, so their scores do not compare directly.` : "");
}

function draw() {
  const scale = chosenScale();
  const top = roundTop(shown.flatMap((maps) => [maps?.target, maps?.mean]).map((map) => (map ? topRate(map[scale]) : 0)));
  columns.forEach(([target, pattern, evoked, difference], index) => {
    const maps = shown[index];
    if (!maps) return columns[index].forEach((map) => map.clear("It has no such target."));
    target.show(maps.target[scale], maps.bin_um, rateScale(top), maps.name);
    if (maps.pattern) pattern.show(maps.pattern, maps.led_pitch_um, LIGHT);
    else pattern.clear("Not decoded yet.");
    if (!maps.mean) return [evoked, difference].forEach((map) => map.clear("No trial yet."));
    evoked.show(maps.mean[scale], maps.bin_um, rateScale(top), `mean of ${maps.mean.trials}`);
    difference.show(subtract(maps.mean[scale], maps.target[scale]), maps.bin_um, differenceScale(top));
  });
}

/** Each experiment shows that same target if it has it, and otherwise its own in that place. */
async function load(place) {
  const wanted = longest().targets[place].id;
  const loaded = await Promise.all(experiments.map(async ({ id, targets }) => {
    const index = targets.some((target) => target.id === wanted) ? targets.findIndex((target) => target.id === wanted) : place;
    if (!targets[index]) return null;
    const maps = await get(`experiments/${id}/maps/?target_index=${index}`);
    return { ...maps, target: blanked(maps.target), name: targets[index].name };
  }));
  if (place !== byId("shown-target").selectedIndex) return;
  shown = loaded;
  if (!columns) {
    const sides = shown.flatMap((maps) => [maps.bin_um * maps.target.rates_hz.length, maps.led_pitch_um * (maps.pattern?.length ?? 0)]);
    const view = new View(Math.max(...sides));
    columns = ids.map((_, index) => PANELS.map((name) => new HeatMap(`${name}${index}`, view)));
    byId("scale").onchange = draw;
  }
  draw();
}

const fetchAll = () => Promise.all(ids.map((id) => get(`experiments/${id}/`)));
const longest = () => experiments.reduce((best, each) => (each.targets.length > best.targets.length ? each : best));

try {
  experiments = await fetchAll();
  showTable();
  const picker = byId("shown-target");
  picker.append(...longest().targets.map(({ name }) => element("option", {}, name)));
  await load(0);
  picker.hidden = picker.length < 2;
  picker.onchange = () => load(picker.selectedIndex).catch(complain);
  while (!experiments.every(isFinished)) {
    await pause(2000);
    experiments = await fetchAll().catch(() => experiments);
    showTable();
    await picker.onchange();
  }
} catch (error) {
  complain(error);
}
