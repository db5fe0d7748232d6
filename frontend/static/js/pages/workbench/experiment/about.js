// An experiment's description and lineage, and what can be done with it as a whole.

import { get, patch, post } from "../../../shared/core/api.js";
import { element, go, onChange, onClick, onSubmit, plural, showFacts } from "../../../shared/core/dom.js";
import { buttonById, byId, find, formById, inputOf } from "../../../shared/core/find.js";
import { stored } from "../../../shared/core/storage.js";
import { moveToBin } from "../../../shared/parts/binning.js";
import { complain } from "../../../shared/parts/heading.js";
import { setupPage } from "../../../shared/parts/labels.js";
import { offerStar } from "../../../shared/parts/star.js";

const RELATIONS = { repeats: "Repeats", confirms: "Confirms", repeated_by: "Run again as", confirmed_by: "Confirmed by" };
const MOST_TARGETS = 4;
/** @typedef {"title" | "notes" | "tags"} TextName */
/** @typedef {Partial<Record<TextName, string>>} Edits */
/** @param {Api.Experiment} state @param {TextName} name */
const textOf = (state, name) => (name === "tags" ? state.tags.join(", ") : state[name]);

/** @param {string} href @param {string} text */
const link = (href, text) => element("a", { href }, text);
/** @param {(Node | string | false)[]} parts @param {string} [separator] */
const joined = (parts, separator = ", ") => element("span", {}, ...parts.flatMap((part) => part || []).flatMap((part, index) => (index ? [separator, part] : [part])));
/** @param {Api.Ancestor} ancestor @param {string | 0 | null} href */
const ancestor = ({ name, in_bin: inBin }, href) => (inBin ? `${name} (in the bin)` : href ? link(href, name) : name);

/** @param {Api.Experiment} state @param {Api.Lineage} lineage */
function describe(state, { setup, fingerprint, release, targets, decoder, origin, relatives }) {
  const named = targets.slice(0, MOST_TARGETS).map((target) =>
    joined([ancestor(target, `/?${new URLSearchParams({ setup, target: String(target.id) })}`), target.file && `from ${target.file}`], " "));
  const related = Object.entries(RELATIONS).map(([relation, label]) =>
    ({ label, links: relatives.filter((each) => each.relation === relation).map(({ id }) => link(`/experiments/${id}/`, `experiment ${id}`)) }));
  const stillShared = targets.filter((target) => target.lab_sees && target.owner === state.owner);
  return {
    Setup: joined([link(setupPage(setup), setup), fingerprint], " · "),
    [targets.length > 1 ? "Targets" : "Target"]: targets.length && joined([...named, targets.length > MOST_TARGETS && `${targets.length - MOST_TARGETS} more`]),
    Light: state.light?.name,
    Decoder: decoder ? ancestor(decoder, decoder.training && `/trainings/${decoder.training}/`) : !state.light && state.decoder_name,
    "Trained on": decoder?.datasets.length && joined(decoder.datasets.map((dataset) => ancestor(dataset, `/datasets/${dataset.id}/`))),
    Run: joined([`${plural(state.trials, "trial")} in ${state.engine}`, `seed ${state.seed}`, release && `Optoscribe ${release}`]),
    [state.imported ? "Imported" : "Patterns"]: origin && `from a bundle by ${origin.owner}, of ${origin.created.slice(0, 10)}, on the cortex ${origin.fingerprint}`,
    "The lab sees": state.private && stillShared.length && joined(stillShared.map(({ id, name }) => link(`/?${new URLSearchParams({ setup, target: String(id) })}`, `the target ${name}`))),
    Batch: state.batch && link(`/batches/${state.batch}/`, `batch ${state.batch}`),
    ...Object.fromEntries(related.map(({ label, links }) => [label, links.length && joined(links)])),
  };
}

/** @param {number} id */
const draftKey = (id) => `draft/${id}`;

export class About {
  #form = formById("description");
  #texts = /** @type {const} */ ([
    ["title", inputOf(this.#form, "title")], ["notes", find(this.#form, "textarea", HTMLTextAreaElement)], ["tags", inputOf(this.#form, "tags")],
  ]);
  #key = "";
  /** @type {Api.Experiment | null} */
  #state = null;

  /**
   * It gets the state that a change leads to.
   * @type {(state: Api.Experiment) => void}
   */
  onState = () => {};

  /** @param {(isPrivate: boolean) => void} onPrivacy */
  constructor(onPrivacy) {
    this.onPrivacy = onPrivacy;
    /** @param {{ seed?: number }} body */
    const run = (body) => post(`${this.#path}rerun/`, body).then(({ page }) => go(page));
    onClick(buttonById("rerun"), () => run({}));
    onClick(buttonById("reproduce"), () => run({ seed: this.#shown.seed }));
    onClick(buttonById("delete-experiment"), () => moveToBin(this.#path, { type: "experiment", id: this.#shown.id, name: this.#shown.title }, "/gallery/"));
    this.#form.oninput = () => {
      byId("saved").textContent = "";
      sessionStorage.setItem(draftKey(this.#shown.id), JSON.stringify(this.#edits()));
    };
    onSubmit(this.#form, async () => {
      const edits = this.#edits();
      const tags = edits.tags?.split(",").map((tag) => tag.trim()).filter(Boolean);
      const saved = await patch(this.#path, { ...edits, tags });
      sessionStorage.removeItem(draftKey(saved.id));
      if (saved.id !== this.#state?.id) return;
      this.#fill(saved, {});
      this.onState(saved);
      byId("saved").textContent = "Saved.";
    });
  }

  get #shown() {
    if (!this.#state) throw new Error("No experiment is shown.");
    return this.#state;
  }

  get #path() {
    return /** @type {const} */ (`experiments/${this.#shown.id}/`);
  }

  /**
   * What has been typed and not saved. A save sends nothing else.
   * @returns {Edits}
   */
  #edits() {
    const changed = this.#texts.filter(([name, { value }]) => value !== textOf(this.#shown, name).replaceAll("\r", ""));
    return Object.fromEntries(changed.map(([name, { value }]) => [name, value]));
  }

  /**
   * Call it with each new state of the experiment on the stage.
   * @param {Api.Experiment} state
   * @param {boolean} mayControl
   */
  show(state, mayControl) {
    const isNew = this.#state?.id !== state.id;
    if (this.#state !== state) this.#fill(state, isNew ? stored(sessionStorage, draftKey(state.id)) : this.#edits());
    if (isNew) {
      byId("saved").textContent = "";
      offerStar(Object.assign(buttonById("star"), { value: state.id, ariaPressed: String(state.starred) }));
    }
    find(this.#form, "fieldset", HTMLFieldSetElement).disabled = byId("changing").hidden = !mayControl;
    byId("about").hidden = byId("star").hidden = false;
    const key = `${state.id}/${state.decoder_id}/${state.private}`;
    if (key === this.#key) return;
    this.#key = key;
    const box = Object.assign(inputOf(this.#form, "private"), { checked: state.private });
    onChange(box, async () => {
      const wanted = box.checked;
      this.onState(await patch(this.#path, { private: wanted }));
      this.onPrivacy(wanted);
    }, find(this.#form, ".error"));
    get(`${this.#path}lineage/`).then((lineage) => key === this.#key && showFacts(byId("lineage"), describe(state, lineage)), complain);
  }

  hide() {
    [this.#state, this.#key] = [null, ""];
    byId("about").hidden = byId("star").hidden = true;
  }

  /** @param {Api.Experiment} state @param {Edits | null} edits */
  #fill(state, edits) {
    this.#state = state;
    for (const [name, field] of this.#texts) {
      const text = edits?.[name] ?? textOf(state, name);
      if (field.value !== text) field.value = text;
    }
  }
}
