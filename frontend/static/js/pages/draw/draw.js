// Drawing a target, while the `instant` pattern and its predicted map follow.

import { post } from "../../shared/core/api.js";
import { byId, go, onSubmit } from "../../shared/core/dom.js";
import { complain } from "../../shared/parts/heading.js";
import { watchSetup } from "../../shared/parts/preparation.js";
import { outlinesOf, showForecast } from "../../shared/plots/forecast.js";
import { HeatMap, LIGHT, rateScale, View } from "../../shared/plots/heatmap.js";
import { Easel } from "./easel.js";

const { setup: name, user } = JSON.parse(byId("start").textContent);
const keep = byId("keep").elements;
// It outlasts the page and the login, until it is saved.
const DRAFT = `drawing/${user}/${name}`;
const tools = byId("brush").elements;
const topHz = Number(tools.rate.max);
let easel, maps, settings, isReady, isBusy, isStale;

const keepDraft = () => localStorage.setItem(DRAFT, JSON.stringify({ rows: easel.rows, name: keep.name.value, isPrivate: keep.private.checked }));

/** One request at a time, and always for the latest drawing. */
async function follow() {
  isStale = true;
  if (isBusy || !isReady) return;
  isBusy = true;
  while (isStale) {
    isStale = false;
    await post("decode/", { setup: name, decoder: "instant", targets_hz: easel.rows, target_kind: "mean", predict: true }).then(show, complain);
  }
  isBusy = false;
}

function show({ patterns, prediction }) {
  complain();
  maps.pattern.show(patterns, settings.led_pitch_um, LIGHT, "instant");
  maps.evoked.show(prediction.rates_hz, settings.bin_um, rateScale(topHz), "mean map", { outlines: outlinesOf(prediction) });
  showForecast(prediction);
}

function showTools() {
  tools.rate.nextElementSibling.value = `${tools.rate.value} Hz`;
  tools.width.nextElementSibling.value = `${tools.width.value} µm`;
}

function begin() {
  const view = View.of(settings);
  maps = { pattern: new HeatMap("pattern", view), evoked: new HeatMap("evoked", view) };
  for (const map of Object.values(maps)) map.clear("Waiting for the instant decoder to be fitted.");
  const brush = () => ({ radius: tools.width.value / settings.bin_um / 2, rate: tools.erase.checked ? undefined : tools.rate.valueAsNumber });
  easel = new Easel(settings.map_bins, topHz, brush, () => (keepDraft(), follow()));
  const draft = JSON.parse(localStorage.getItem(DRAFT));
  if (draft?.rows.length === settings.map_bins) {
    [keep.name.value, keep.private.checked] = [draft.name, draft.isPrivate];
    easel.rows = draft.rows;
  }
  byId("keep").oninput = keepDraft;
  byId("undo").onclick = () => easel.undo();
  byId("clear").onclick = () => easel.clear();
  onSubmit(byId("keep"), async (data) => {
    data.set("file", new Blob([easel.rows.join("\n")]), "drawing.csv");
    for (const [key, value] of Object.entries({ setup: name, labels: "none", units: "hz", target_kind: "mean" })) data.set(key, value);
    const { id } = await post("targets/", data);
    localStorage.removeItem(DRAFT);
    await go(`/?${new URLSearchParams({ setup: name, target: id })}`);
  });
}

byId("brush").oninput = showTools;
showTools();
watchSetup(name, document.querySelector(".preparation"), (setup) => {
  settings = setup.settings;
  if (!easel) begin();
  if (!isReady && (isReady = Boolean(setup.default_decoders.instant))) follow();
});
