// Drawing a target, while the `instant` pattern and its predicted map follow.

import { post } from "../../shared/core/api.js";
import { go, onSubmit } from "../../shared/core/dom.js";
import { around, byId, embedded, find, formById, inputOf } from "../../shared/core/find.js";
import { stored } from "../../shared/core/storage.js";
import { complain } from "../../shared/parts/heading.js";
import { watchSetup } from "../../shared/parts/preparation.js";
import { outlinesOf, showForecast } from "../../shared/plots/forecast.js";
import { HeatMap, lightScale, rateScale, View } from "../../shared/plots/heatmap.js";
import { Easel } from "./easel.js";

/** @typedef {{ settings: Api.Settings, easel: Easel, pattern: HeatMap, evoked: HeatMap }} Board */

/** @type {Start & { setup: string }} */
const { setup: name, user } = embedded("start");
const keep = formById("keep");
// It outlasts the page and the login, until it is saved.
const DRAFT = `drawing/${user}/${name}`;
const [rate, width, erase] = ["rate", "width", "erase"].map((tool) => inputOf(byId("brush"), tool));
const topHz = Number(rate.max);
/** @type {Board | undefined} */
let board;
let [isReady, isBusy, isStale] = [false, false, false];

const keepDraft = () => localStorage.setItem(DRAFT, JSON.stringify({ rows: board?.easel.rows, name: inputOf(keep, "name").value, isPrivate: inputOf(keep, "private").checked }));

/** One request at a time, and always for the latest drawing. */
async function follow() {
  isStale = true;
  if (isBusy || !isReady || !board) return;
  isBusy = true;
  while (isStale) {
    isStale = false;
    await post("decode/", { setup: name, decoder: "instant", targets_hz: board.easel.rows, target_kind: "mean", predict: true }).then(show.bind(null, board), complain);
  }
  isBusy = false;
}

/** @param {Board} board @param {Api.Decoded} decoded */
function show({ settings, pattern, evoked }, { patterns, prediction }) {
  complain();
  pattern.show(patterns, settings.led_pitch_um, lightScale(patterns), "instant");
  evoked.show(prediction.rates_hz, settings.bin_um, rateScale(topHz), "mean map", { outlines: outlinesOf(prediction) });
  showForecast(prediction);
}

function showTools() {
  find(around(rate, "label"), "output").textContent = `${rate.value} Hz`;
  find(around(width, "label"), "output").textContent = `${width.value} µm`;
}

/** @param {Api.Settings} settings @returns {Board} */
function begin(settings) {
  const view = View.of(settings);
  const maps = { pattern: new HeatMap("pattern", view), evoked: new HeatMap("evoked", view) };
  for (const map of Object.values(maps)) map.clear("Waiting for the instant decoder to be fitted.");
  const brush = () => ({ radius: width.valueAsNumber / settings.bin_um / 2, rate: erase.checked ? undefined : rate.valueAsNumber });
  const easel = new Easel(settings.map_bins, topHz, brush, () => {
    keepDraft();
    void follow();
  });
  /** @type {{ rows: Rows, name: string, isPrivate: boolean } | null} */
  const draft = stored(localStorage, DRAFT);
  if (draft?.rows.length === settings.map_bins) {
    [inputOf(keep, "name").value, inputOf(keep, "private").checked] = [draft.name, draft.isPrivate];
    easel.rows = draft.rows;
  }
  byId("keep").oninput = keepDraft;
  byId("undo").onclick = () => easel.undo();
  byId("clear").onclick = () => easel.clear();
  onSubmit(formById("keep"), async (data) => {
    data.set("file", new Blob([easel.rows.join("\n")]), "drawing.csv");
    for (const [key, value] of Object.entries({ setup: name, labels: "none", units: "hz", target_kind: "mean" })) data.set(key, value);
    const { id } = await post("targets/", data);
    localStorage.removeItem(DRAFT);
    await go(`/?${new URLSearchParams({ setup: name, target: String(id) })}`);
  });
  return { settings, easel, ...maps };
}

byId("brush").oninput = showTools;
showTools();
await watchSetup(name, find(document, ".preparation"), (setup) => {
  board ??= begin(setup.settings);
  if (isReady || !setup.default_decoders.instant) return;
  isReady = true;
  void follow();
});
