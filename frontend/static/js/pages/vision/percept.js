// The chain from a picture to a percept.

import { post } from "../../shared/core/api.js";
import { go, onSubmit, plural, showFacts } from "../../shared/core/dom.js";
import { byId, embedded, find, findAll, inputOf } from "../../shared/core/find.js";
import { watchWork } from "../../shared/parts/resumable.js";
import { chosenScale, HeatMap, LIGHT, lightScale, rateScale, roundTop, topRate, View } from "../../shared/plots/heatmap.js";

/** @type {{ percept: number | null, may_control: boolean, settings: Api.Settings }} */
const start = embedded("start");
const PIXEL_UM = 100; // of cortex
const POLL_MS = 200;

/** @param {HTMLFormElement} form */
function offerDrop(form) {
  /** @param {boolean} over */
  const mark = (over) => form.classList.toggle("over", over);
  addEventListener("dragover", (event) => {
    event.preventDefault();
    mark(true);
  });
  addEventListener("dragleave", () => mark(false));
  addEventListener("drop", (event) => {
    event.preventDefault();
    mark(false);
    if (!event.dataTransfer?.files.length || form.querySelector("[aria-busy=true]")) return;
    inputOf(form, "file").files = event.dataTransfer.files;
    form.requestSubmit();
  });
  onSubmit(form, async (data) => go(`/percepts/${(await post("percepts/", data)).id}/`));
}

/**
 * A percept is faint, so each picture spans its own range.
 * @param {Rows | null} rows
 */
function brightness(rows) {
  const values = rows?.flat() ?? [];
  return { ...LIGHT, zmin: Math.min(...values), zmax: Math.max(...values), unit: "brightness" };
}

/** @param {Api.Percept} percept */
const averaged = ({ trials, evoked_trials: light, seen_trials: vision }) =>
  (light === trials && vision === trials ? `${plural(trials, "trial")} of each` : `${light} of ${trials} trials under light, and ${vision} under vision`);

/** @param {number} id */
function watch(id) {
  const view = View.of(start.settings);
  const maps = Object.fromEntries([...document.querySelectorAll(".chain figure")].map(({ id }) => [id, new HeatMap(id, view)]));
  /**
   * @param {string} name
   * @param {Rows | null | undefined} rows
   * @param {number} pitchUm
   * @param {import("../../shared/plots/heatmap.js").ColourScale} scale
   */
  const show = (name, rows, pitchUm, scale) => (rows ? maps[name].show(rows, pitchUm, scale) : maps[name].clear("Not there yet."));
  /** @param {Api.Likeness | null} likeness */
  const alike = (likeness) => likeness && `r = ${likeness.edges.toFixed(2)} with the picture's edges, and ${likeness.pixels.toFixed(2)} with its pixels`;
  /** @type {Api.Percept | undefined} */
  let latest;

  /** @param {Api.Percept} state */
  function draw(state) {
    const raw = { predicted: state.predicted_hz, evoked: state.evoked_hz, seen: state.seen_hz };
    const rates = Object.entries(raw).map(([name, rows]) => ({ name, rows: chosenScale() === "rates_hz" ? rows : state.blurred_hz[name] }));
    const scale = rateScale(roundTop(rates.map(({ rows }) => (rows ? topRate(rows) : 0))));
    for (const { name, rows } of rates) show(name, rows, start.settings.bin_um, scale);
    show("pattern", state.pattern, start.settings.led_pitch_um, lightScale(state.pattern ?? []));
    for (const [name, rows] of Object.entries({ picture: state.picture, percept: state.percept, natural: state.natural_percept })) show(name, rows, PIXEL_UM, brightness(rows));
    showFacts(byId("likeness"), { "Under light": alike(state.percept_likeness), "Under vision": alike(state.natural_percept_likeness), Averaged: averaged(state) });
    byId("private-mark").hidden = !state.private;
    latest = state;
  }

  find(byId("scale"), "[value=blurred_hz]", HTMLInputElement).checked = true;
  byId("scale").onchange = () => latest && draw(latest);
  void watchWork(`percepts/${id}/`, start.may_control, draw, POLL_MS);
}

findAll(document, "#show-picture", HTMLFormElement).forEach(offerDrop);
for (const form of findAll(document, "#make-pathway", HTMLFormElement)) onSubmit(form, async (data) => go(`/pathways/${(await post("pathways/", data)).id}/`));
if (start.percept) watch(start.percept);
byId("readiness").addEventListener("refreshed", () => location.reload());
