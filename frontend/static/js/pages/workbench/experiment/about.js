// An experiment's description and lineage, and what can be done with it as a whole.

import { get, patch, post } from "../../../shared/core/api.js";
import { byId, element, go, onChange, onClick, onSubmit, plural, showFacts } from "../../../shared/core/dom.js";
import { moveToBin } from "../../../shared/parts/binning.js";
import { complain } from "../../../shared/parts/heading.js";
import { offerStar } from "../../../shared/parts/star.js";

const RELATIONS = { repeats: "Repeats", confirms: "Confirms", repeated_by: "Run again as", confirmed_by: "Confirmed by" };
const MOST_TARGETS = 4;
const TEXTS = ["title", "notes", "tags"];
const textOf = (state, name) => (name === "tags" ? state.tags.join(", ") : state[name]);

const link = (href, text) => element("a", { href }, text);
const joined = (parts, separator = ", ") => element("span", {}, ...parts.filter(Boolean).flatMap((part, index) => (index ? [separator, part] : [part])));
const ancestor = ({ name, in_bin: inBin }, href) => (inBin ? `${name} (in the bin)` : href ? link(href, name) : name);

function describe(state, { setup, fingerprint, release, targets, decoder, origin, relatives }) {
  const named = targets.slice(0, MOST_TARGETS).map((target) =>
    joined([ancestor(target, `/?${new URLSearchParams({ setup, target: target.id })}`), target.file && `from ${target.file}`], " "));
  const related = Object.entries(RELATIONS).map(([relation, label]) =>
    [label, relatives.filter((each) => each.relation === relation).map(({ id }) => link(`/experiments/${id}/`, `experiment ${id}`))]);
  const stillShared = targets.filter((target) => target.lab_sees && target.owner === state.owner);
  return {
    Setup: joined([link("/setups/", setup), fingerprint], " · "),
    [targets.length > 1 ? "Targets" : "Target"]: joined([...named, targets.length > MOST_TARGETS && `${targets.length - MOST_TARGETS} more`]),
    Decoder: decoder ? ancestor(decoder, decoder.training && `/trainings/${decoder.training}/`) : state.decoder_name,
    "Trained on": decoder?.datasets.length && joined(decoder.datasets.map((dataset) => ancestor(dataset, `/datasets/${dataset.id}/`))),
    Run: joined([`${plural(state.trials, "trial")} in ${state.engine}`, `seed ${state.seed}`, release && `Optoscribe ${release}`]),
    [state.imported ? "Imported" : "Patterns"]: origin && `from a bundle by ${origin.owner}, of ${origin.created.slice(0, 10)}, on the cortex ${origin.fingerprint}`,
    "The lab sees": state.private && stillShared.length && joined(stillShared.map(({ id, name }) => link(`/?${new URLSearchParams({ setup, target: id })}`, `the target ${name}`))),
    Batch: state.batch && link(`/batches/${state.batch}/`, `batch ${state.batch}`),
    ...Object.fromEntries(related.map(([label, links]) => [label, links.length && joined(links)])),
  };
}

export class About {
  #form = byId("description");
  #key = null;

  /** It gets the state that a change leads to. */
  onState = () => {};

  constructor(onPrivacy) {
    this.onPrivacy = onPrivacy;
    const run = (body) => post(`${this.#path}rerun/`, body).then(({ page }) => go(page));
    onClick(byId("rerun"), () => run({}));
    onClick(byId("reproduce"), () => run({ seed: this.state.seed }));
    onClick(byId("delete-experiment"), () => moveToBin(this.#path, { type: "experiment", id: this.state.id, name: this.state.title }, "/gallery/"));
    this.#form.oninput = () => {
      byId("saved").textContent = "";
      sessionStorage.setItem(this.#draftKey, JSON.stringify(this.#edits()));
    };
    onSubmit(this.#form, async () => {
      const edits = this.#edits();
      const tags = edits.tags?.split(",").map((tag) => tag.trim()).filter(Boolean);
      const saved = await patch(this.#path, { ...edits, tags });
      sessionStorage.removeItem(this.#draftKey);
      this.#fill(saved, {});
      this.onState(saved);
      byId("saved").textContent = "Saved.";
    });
  }

  get #path() {
    return `experiments/${this.state.id}/`;
  }

  get #draftKey() {
    return `draft/${this.state.id}`;
  }

  /** What has been typed and not saved. A save sends nothing else. */
  #edits() {
    const fields = this.#form.elements;
    return Object.fromEntries(TEXTS.filter((name) => fields[name].value !== textOf(this.state, name).replaceAll("\r", "")).map((name) => [name, fields[name].value]));
  }

  /** Call it with each new state of the experiment on the stage. */
  show(state, mayControl) {
    const isNew = this.state?.id !== state.id;
    if (this.state !== state) this.#fill(state, isNew ? JSON.parse(sessionStorage.getItem(`draft/${state.id}`)) : this.#edits());
    if (isNew) {
      byId("saved").textContent = "";
      offerStar(Object.assign(byId("star"), { value: state.id, ariaPressed: String(state.starred) }));
    }
    this.#form.querySelector("fieldset").disabled = byId("changing").hidden = !mayControl;
    byId("about").hidden = byId("star").hidden = false;
    const key = `${state.id}/${state.decoder_id}/${state.private}`;
    if (key === this.#key) return;
    this.#key = key;
    const box = Object.assign(this.#form.elements.private, { checked: state.private });
    onChange(box, async (wanted) => {
      this.onState(await patch(this.#path, { private: wanted }));
      this.onPrivacy(wanted);
    }, this.#form.querySelector(".error"));
    get(`${this.#path}lineage/`).then((lineage) => key === this.#key && showFacts(byId("lineage"), describe(state, lineage)), complain);
  }

  hide() {
    this.state = this.#key = null;
    byId("about").hidden = byId("star").hidden = true;
  }

  #fill(state, edits) {
    this.state = state;
    for (const name of TEXTS) {
      const [field, text] = [this.#form.elements[name], edits?.[name] ?? textOf(state, name)];
      if (field.value !== text) field.value = text;
    }
  }
}
