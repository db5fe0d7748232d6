// Confirming an experiment in Mozaik: the estimate, the log, and the engines side by side.

import { get, isFinished, post } from "../../../shared/core/api.js";
import { byId, element, go, offerDialog, onSubmit, plural, say, sleep } from "../../../shared/core/dom.js";
import { COLUMNS, scoreCell } from "../../../shared/parts/scores.js";
import { HeatMap, rateScale, roundTop, topRate } from "../../../shared/plots/heatmap.js";
import { chosenScale } from "../panels.js";

const gigabytes = (bytes) => `${(bytes / 1e9).toFixed(1)} GB`;
const duration = (seconds) => (seconds < 5400 ? plural(Math.ceil(seconds / 60), "minute") : `${(seconds / 3600).toFixed(1)} hours`);

export class Confirmation {
  #watching = null;
  #members = [];

  constructor(panels) {
    this.binUm = panels.settings.bin_um;
    this.maps = ["first-engine", "second-engine"].map((id) => new HeatMap(id, panels.view));
    byId("scale").addEventListener("change", () => this.#drawMaps());
    const dialog = byId("confirm");
    if (!dialog) return;
    const form = dialog.querySelector("form");
    offerDialog("confirm", () => {
      form.elements.trials.value = this.state.trials;
      this.#estimate(form);
    });
    form.oninput = () => this.#estimate(form);
    onSubmit(form, async (data) => go((await post(`experiments/${this.state.id}/confirm/`, data)).page));
  }

  async #estimate(form) {
    const { trials } = form.elements;
    const asked = trials.value;
    say(byId("estimate"));
    if (!trials.validity.valid) return;
    const cost = await get(`experiments/${this.state.id}/estimate/?trials=${asked}`).catch((error) => say(form.querySelector(".error"), error.message));
    if (!cost || asked !== trials.value) return;
    const memory = `${gigabytes(cost.memory_bytes)} of memory; ${gigabytes(cost.free_memory_bytes)} is free`;
    say(byId("estimate"), `${plural(cost.trials, "trial")} will take about ${duration(cost.seconds)} and ${memory}.`);
  }

  /** Call it with each new state of the experiment on the stage. */
  show(state, targetIndex) {
    this.state = state;
    if (byId("open-confirm")) byId("open-confirm").hidden = !state.decoder_name;
    const key = `${state.id}/${targetIndex}`;
    if (this.#watching?.key !== key) this.#watch((this.#watching = { key }), state, targetIndex);
  }

  hide() {
    this.#watching = null;
    for (const id of ["engines", "log", "open-confirm"]) if (byId(id)) byId(id).hidden = true;
  }

  /** Mozaik takes seconds for a trial, so asking every two is enough. */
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

  #showLog(text) {
    const pre = byId("log").querySelector("pre");
    const atEnd = pre.scrollTop + pre.clientHeight >= pre.scrollHeight - 5;
    byId("log").hidden = false;
    pre.textContent = text || "Mozaik has not started yet.";
    if (atEnd) pre.scrollTop = pre.scrollHeight;
  }

  #showEngines(members) {
    byId("engines").hidden = members.length < 2;
    this.#members = members;
    if (members.length < 2) return;
    const columns = COLUMNS.slice(this.state.targets.length > 1 ? 0 : 1);
    const rows = members.map(({ id, engine, status, scores }) =>
      element("tr", {},
        element("th", { scope: "row" }, element("a", { href: `/experiments/${id}/` }, engine), " ", element("span", { className: `badge ${status}` }, status)),
        element("td", {}, scores?.trials ?? 0),
        ...columns.map((column) => scoreCell(scores?.[column.name], column))));
    byId("engines").querySelector("tbody").replaceChildren(...rows);
    byId("engines").querySelector("[data-set]").hidden = this.state.targets.length < 2;
    this.#drawMaps();
  }

  /** The original, beside this confirmation or else the latest. */
  #drawMaps() {
    if (byId("engines").hidden) return;
    const [original, ...others] = this.#members;
    const pair = [original, others.find(({ id }) => id === this.state.id) ?? others.at(-1)];
    const top = roundTop(pair.map(({ mean }) => (mean ? topRate(mean[chosenScale()]) : 0)));
    pair.forEach(({ engine, mean }, index) => {
      if (mean) this.maps[index].show(mean[chosenScale()], this.binUm, rateScale(top), `${engine}, mean of ${mean.trials}`);
      else this.maps[index].clear(`No trial in ${engine} yet.`);
    });
  }
}
