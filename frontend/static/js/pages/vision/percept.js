// The chain from a picture to a percept.

import { post } from "../../shared/core/api.js";
import { byId, go, onSubmit, plural, showFacts } from "../../shared/core/dom.js";
import { watchWork } from "../../shared/parts/resumable.js";
import { HeatMap, LIGHT, rateScale, roundTop, topRate, View } from "../../shared/plots/heatmap.js";

const start = JSON.parse(byId("start").textContent);
const PIXEL_UM = 100; // of cortex
const POLL_MS = 200;

function offerDrop(form) {
  const mark = (over) => form.classList.toggle("over", over);
  addEventListener("dragover", (event) => (event.preventDefault(), mark(true)));
  addEventListener("dragleave", () => mark(false));
  addEventListener("drop", (event) => {
    event.preventDefault();
    mark(false);
    if (form.querySelector("[aria-busy=true]")) return;
    form.elements.file.files = event.dataTransfer.files;
    form.requestSubmit();
  });
  onSubmit(form, async (data) => go(`/percepts/${(await post("percepts/", data)).id}/`));
}

/** A percept is faint, so each picture spans its own range. */
function brightness(rows) {
  const values = rows?.flat() ?? [];
  return { ...LIGHT, zmin: Math.min(...values), zmax: Math.max(...values), unit: "brightness" };
}

const averaged = ({ trials, evoked_trials: light, seen_trials: vision }) =>
  (light === trials && vision === trials ? `${plural(trials, "trial")} of each` : `${light} of ${trials} trials under light, and ${vision} under vision`);

function watch() {
  const view = View.of(start.settings);
  const maps = Object.fromEntries([...document.querySelectorAll(".chain figure")].map(({ id }) => [id, new HeatMap(id, view)]));
  const show = (name, rows, pitchUm, scale) => (rows ? maps[name].show(rows, pitchUm, scale) : maps[name].clear("Not there yet."));
  const alike = (likeness) => likeness && `r = ${likeness.edges.toFixed(2)} with the picture's edges, and ${likeness.pixels.toFixed(2)} with its pixels`;
  let latest;

  function draw(state = latest) {
    const isRaw = byId("scale").querySelector(":checked").value === "rates_hz";
    const rates = ["predicted", "evoked", "seen"].map((name) => [name, isRaw ? state[`${name}_hz`] : state.blurred_hz[name]]);
    const scale = rateScale(roundTop(rates.filter(([, rows]) => rows).map(([, rows]) => topRate(rows))));
    for (const [name, rows] of rates) show(name, rows, start.settings.bin_um, scale);
    show("pattern", state.pattern, start.settings.led_pitch_um, LIGHT);
    for (const [name, rows] of [["picture", state.picture], ["percept", state.percept], ["natural", state.natural_percept]]) show(name, rows, PIXEL_UM, brightness(rows));
    showFacts(byId("likeness"), { "Under light": alike(state.percept_likeness), "Under vision": alike(state.natural_percept_likeness), Averaged: averaged(state) });
    byId("private-mark").hidden = !state.private;
    latest = state;
  }

  byId("scale").querySelector("[value=blurred_hz]").checked = true;
  byId("scale").onchange = () => draw();
  watchWork(`percepts/${start.percept}/`, start.may_control, draw, POLL_MS);
}

if (byId("show-picture")) offerDrop(byId("show-picture"));
if (byId("make-pathway")) onSubmit(byId("make-pathway"), async (data) => go(`/pathways/${(await post("pathways/", data)).id}/`));
if (start.percept) watch();
byId("readiness").addEventListener("refreshed", () => location.reload());
