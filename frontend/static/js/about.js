// An experiment's description and lineage, and what can be done with it as a whole.

import { get, patch, post, remove } from "./api.js";
import { byId, element, onSubmit, plural, showFacts } from "./dom.js";
import { complain, showTitle } from "./heading.js";
import { offerStar } from "./star.js";

const RELATIONS = { repeats: "Repeats", confirms: "Confirms", repeated_by: "Run again as", confirmed_by: "Confirmed by" };
const MOST_TARGETS = 4;

const link = (href, text) => element("a", { href }, text);
const joined = (parts, separator = ", ") => element("span", {}, ...parts.filter(Boolean).flatMap((part, index) => (index ? [separator, part] : [part])));
const ancestor = ({ name, in_bin: inBin }, href) => (inBin ? `${name} (in the bin)` : href ? link(href, name) : name);

function describe(state, { setup, fingerprint, release, targets, decoder, origin, relatives }) {
  const named = targets.slice(0, MOST_TARGETS).map((target) =>
    joined([ancestor(target, `/?${new URLSearchParams({ setup, target: target.id })}`), target.file && `from ${target.file}`], " "));
  const related = Object.entries(RELATIONS).map(([relation, label]) =>
    [label, relatives.filter((each) => each.relation === relation).map(({ id }) => link(`/experiments/${id}/`, `experiment ${id}`))]);
  return {
    Setup: joined([link("/setups/", setup), fingerprint], " · "),
    [targets.length > 1 ? "Targets" : "Target"]: joined([...named, targets.length > MOST_TARGETS && `${targets.length - MOST_TARGETS} more`]),
    Decoder: decoder ? ancestor(decoder, decoder.training && `/trainings/${decoder.training}/`) : state.decoder_name,
    "Trained on": decoder?.datasets.length && joined(decoder.datasets.map((dataset) => ancestor(dataset, `/datasets/${dataset.id}/`))),
    Run: joined([`${plural(state.trials, "trial")} in ${state.engine}`, `seed ${state.seed}`, release && `Optoscribe ${release}`]),
    [state.imported ? "Imported" : "Patterns"]: origin && `from a bundle by ${origin.owner}, of ${origin.created.slice(0, 10)}, on the cortex ${origin.fingerprint}`,
    Batch: state.batch && link(`/batches/${state.batch}/`, `batch ${state.batch}`),
    ...Object.fromEntries(related.map(([label, links]) => [label, links.length && joined(links)])),
  };
}

export class About {
  #form = byId("description");
  #key = null;

  constructor() {
    const path = () => `experiments/${this.state.id}/`;
    const run = (body) => post(`${path()}rerun/`, body).then(({ page }) => location.assign(page), complain);
    byId("rerun").onclick = () => run({});
    byId("reproduce").onclick = () => run({ seed: this.state.seed });
    byId("delete-experiment").onclick = () => remove(path()).then(() => location.assign("/gallery/"), complain);
    this.#form.oninput = () => (byId("saved").textContent = "");
    onSubmit(this.#form, async (data) => {
      const tags = data.get("tags").split(",").map((tag) => tag.trim()).filter(Boolean);
      const saved = await patch(path(), { title: data.get("title"), notes: data.get("notes"), tags, private: data.has("private") });
      showTitle(saved.title, byId("subtitle").textContent);
      byId("saved").textContent = "Saved.";
    });
  }

  /** Call it with each new state of the experiment on the stage. */
  show(state, mayControl) {
    if (this.state?.id !== state.id) this.#fill(state, mayControl);
    this.state = state;
    byId("about").hidden = byId("star").hidden = false;
    const key = `${state.id}/${state.decoder_id}`;
    if (key === this.#key) return;
    this.#key = key;
    get(`experiments/${state.id}/lineage/`).then((lineage) => key === this.#key && showFacts(byId("lineage"), describe(state, lineage)), complain);
  }

  hide() {
    this.state = this.#key = null;
    byId("about").hidden = byId("star").hidden = true;
  }

  #fill(state, mayControl) {
    const fields = this.#form.elements;
    for (const name of ["title", "notes"]) fields[name].value = state[name];
    fields.tags.value = state.tags.join(", ");
    fields.private.checked = state.private;
    this.#form.querySelector("fieldset").disabled = byId("changing").hidden = !mayControl;
    byId("saved").textContent = "";
    offerStar(Object.assign(byId("star"), { value: state.id, ariaPressed: String(state.starred) }));
  }
}
