// Confirming an experiment in Mozaik, or else in NEST: the estimate, the log, and the engines side by side.

import { get, isFinished, post } from "../../../shared/core/api.js";
import { element, go, offerDialog, onSubmit, plural, say, sleep } from "../../../shared/core/dom.js";
import { byId, find, findAll, inputOf } from "../../../shared/core/find.js";
import { isFilm } from "../../../shared/parts/labels.js";
import { COLUMNS, scoreCell } from "../../../shared/parts/scores.js";
import { chosenScale, HeatMap, rateScale, roundTop, topRate } from "../../../shared/plots/heatmap.js";

/** @param {number} bytes */
const gigabytes = (bytes) => `${(bytes / 1e9).toFixed(1)} GB`;
/** @param {number} seconds */
const duration = (seconds) => (seconds < 5400 ? plural(Math.ceil(seconds / 60), "minute") : `${(seconds / 3600).toFixed(1)} hours`);

const MOZAIK = { engine: "mozaik", name: "Mozaik", about: "Mozaik builds this same cortex once, and shows it these same patterns through its own light and opsin." };
const NEST = { engine: "nest", name: "NEST", about: "NEST runs this same cortex under this same light. It is much slower than the native engine." };

export class Confirmation {
  /** @type {{ key: string, state: Api.Experiment } | null} */
  #watching = null;
  /** @type {Api.EngineResult[]} */
  #members = [];

  /** @param {import("../panels.js").Panels} panels */
  constructor(panels) {
    /**
     * Mozaik takes only flashes, and not on every setup.
     * @param {Api.Experiment} state
     */
    this.confirmerOf = (state) => (isFilm(state) || panels.light.mozaik_misfit ? NEST : MOZAIK);
    this.binUm = panels.settings.bin_um;
    this.maps = ["first-engine", "second-engine"].map((id) => new HeatMap(id, panels.view));
    byId("scale").addEventListener("change", () => this.#drawMaps());
    const form = find(byId("confirm"), "form", HTMLFormElement);
    offerDialog("confirm", () => {
      inputOf(form, "trials").value = String(this.#watching?.state.trials ?? "");
      return this.#estimate(form);
    });
    form.oninput = () => this.#estimate(form);
    onSubmit(form, async (data) => {
      const state = this.#watching?.state;
      if (!state) return;
      data.set("engine", this.confirmerOf(state).engine);
      await go((await post(`experiments/${state.id}/confirm/`, data)).page);
    });
  }

  /** @param {HTMLFormElement} form */
  async #estimate(form) {
    const trials = inputOf(form, "trials");
    const asked = trials.value;
    say(byId("estimate"));
    if (!trials.validity.valid || !this.#watching || this.confirmerOf(this.#watching.state) !== MOZAIK) return;
    const cost = await get(`experiments/${this.#watching.state.id}/estimate/?trials=${asked}`).catch((error) => say(find(form, ".error"), error.message));
    if (!cost || asked !== trials.value) return;
    const memory = `${gigabytes(cost.memory_bytes)} of memory; ${gigabytes(cost.free_memory_bytes)} is free`;
    say(byId("estimate"), `${plural(cost.trials, "trial")} will take about ${duration(cost.seconds)} and ${memory}.`);
  }

  /**
   * Call it with each new state of the experiment on the stage.
   * @param {Api.Experiment} state
   * @param {number} targetIndex
   */
  show(state, targetIndex) {
    const { engine, name, about } = this.confirmerOf(state);
    byId("open-confirm").hidden = !state.decoder_name || !byId("confirm").dataset.engines?.split(" ").includes(engine);
    const key = `${state.id}/${targetIndex}`;
    if (this.#watching?.key === key) return;
    byId("open-confirm").textContent = `Confirm in ${name}…`;
    byId("confirm-title").textContent = `Confirm in ${name}`;
    byId("confirm-about").textContent = about;
    this.#watching = { key, state };
    void this.#watch(this.#watching, state, targetIndex);
  }

  hide() {
    this.#watching = null;
    for (const id of ["engines", "log", "open-confirm"]) byId(id).hidden = true;
  }

  /**
   * Mozaik takes seconds for a trial, so asking every two is enough.
   * @param {object} turn
   * @param {Api.Experiment} state
   * @param {number} targetIndex
   */
  async #watch(turn, { id, engine }, targetIndex) {
    for (;;) {
      const members = await get(`experiments/${id}/comparison/?target_index=${targetIndex}`).catch(() => null);
      const log = engine === "mozaik" && (await get(`experiments/${id}/log/`).catch(() => null));
      if (turn !== this.#watching) return;
      if (log) this.#showLog(log.text);
      if (members) this.#showEngines(members);
      if (members && (members.every(isFinished) || (members.length < 2 && engine !== "mozaik"))) return;
      await sleep(2000);
    }
  }

  /** @param {string} text */
  #showLog(text) {
    const pre = find(byId("log"), "pre");
    const atEnd = pre.scrollTop + pre.clientHeight >= pre.scrollHeight - 5;
    byId("log").hidden = false;
    pre.textContent = text || "Mozaik has not started yet.";
    if (atEnd) pre.scrollTop = pre.scrollHeight;
  }

  /** @param {Api.EngineResult[]} members */
  #showEngines(members) {
    byId("engines").hidden = members.length < 2;
    this.#members = members;
    if (members.length < 2) return;
    const targets = this.#watching?.state.targets.length ?? 0;
    const isSet = targets > 1;
    for (const heading of findAll(byId("engines"), "thead [title]", HTMLElement)) heading.hidden = !targets;
    const columns = targets ? COLUMNS.slice(isSet ? 0 : 1) : [];
    const rows = members.map(({ id, engine, status, scores, mean }) =>
      element("tr", {},
        element("th", { scope: "row" }, element("a", { href: `/experiments/${id}/` }, engine), " ", element("span", { className: `badge ${status}` }, status)),
        element("td", {}, scores?.trials ?? mean?.trials ?? 0),
        ...columns.map((column) => scoreCell(scores?.[column.name], column))));
    find(byId("engines"), "tbody").replaceChildren(...rows);
    find(byId("engines"), "[data-set]").hidden = !isSet;
    this.#drawMaps();
  }

  /** The original, beside this confirmation or else the latest. */
  #drawMaps() {
    if (byId("engines").hidden) return;
    const [original, ...others] = this.#members;
    const pair = [original, others.find(({ id }) => id === this.#watching?.state.id) ?? others[others.length - 1]];
    const top = roundTop(pair.map(({ mean }) => (mean ? topRate(mean[chosenScale()]) : 0)));
    pair.forEach(({ engine, mean }, index) => {
      if (mean) this.maps[index].show(mean[chosenScale()], this.binUm, rateScale(top), `${engine}, mean of ${mean.trials}`);
      else this.maps[index].clear(`No trial in ${engine} yet.`);
    });
  }
}
