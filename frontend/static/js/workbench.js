// The workbench: its controls, and which of a preview and an experiment is on the stage.

import { post } from "./api.js";
import { byId } from "./dom.js";
import { ExperimentView } from "./experiment.js";
import { complain } from "./heading.js";
import { Panels } from "./panels.js";
import { watchSetup } from "./preparation.js";
import { Preview } from "./preview.js";
import { Spikes } from "./spikes.js";
import { TargetPicker } from "./targets.js";

const start = JSON.parse(byId("start").textContent);
const form = byId("controls");
const fields = form.elements;
const homeOf = (setup) => `/?setup=${encodeURIComponent(setup)}`;
const picker = new TargetPicker(start.setup, preview);
let parts, onStage, hadSamples;

function updateVerify() {
  const count = picker.chosen.length;
  byId("verify").disabled = !(count && fields.decoder.value);
  byId("verify").textContent = count > 1 ? `Verify ${count} targets` : "Verify";
}

function clearStage() {
  onStage?.close();
  complain();
}

function preview() {
  if (onStage instanceof ExperimentView) history.pushState(null, "", homeOf(start.setup));
  clearStage();
  onStage = new Preview(parts.panels, picker.chosen, fields.decoder.value || undefined);
  updateVerify();
}

function showExperiment(id) {
  clearStage();
  onStage = new ExperimentView(id, parts, (state) => {
    picker.mark(state.targets.map((target) => target.id));
    fields.decoder.value = state.decoder;
    fields.trials.value = state.trials;
    if (fields.engine.querySelector(`[value="${state.engine}"]`)) fields.engine.value = state.engine;
    updateVerify();
  });
}

/** Enable the decoders that are ready. Returns whether that changed the one selected. */
function offerDecoders(setup) {
  const before = fields.decoder.value;
  for (const radio of fields.decoder) {
    radio.disabled = !setup.decoders.some(({ kind }) => kind === radio.value);
    radio.parentElement.querySelector(".badge").hidden = !radio.disabled;
  }
  if (!before) fields.decoder.value = [...fields.decoder].find((radio) => !radio.disabled)?.value;
  return fields.decoder.value !== before;
}

async function onSetup(setup) {
  let changed = offerDecoders(setup);
  if (!parts) {
    const panels = new Panels(setup.settings);
    parts = { panels, spikes: new Spikes(panels), start };
    if (start.experiment) showExperiment(start.experiment);
  }
  if (hadSamples !== setup.has_samples) {
    const first = await picker.load();
    hadSamples = setup.has_samples;
    if (first && !picker.chosen.length && !(onStage instanceof ExperimentView)) picker.mark([first]);
    changed = true;
  }
  if (changed && !(onStage instanceof ExperimentView)) preview();
}

fields.setup.onchange = () => location.assign(homeOf(fields.setup.value));
for (const radio of fields.decoder) radio.onchange = preview;
addEventListener("popstate", () => location.reload());

form.onsubmit = async (event) => {
  event.preventDefault();
  byId("verify").disabled = true;
  try {
    const experiment = await post("experiments/", {
      targets: picker.chosen,
      decoder: fields.decoder.value,
      engine: fields.engine.value,
      trials: fields.trials.valueAsNumber,
    });
    history.pushState(null, "", experiment.page);
    showExperiment(experiment.id);
  } catch (error) {
    complain(error);
    updateVerify();
  }
};

watchSetup(start.setup, document.querySelector(".preparation"), (setup) => onSetup(setup).catch(complain));
