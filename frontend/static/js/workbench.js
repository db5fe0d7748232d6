// The workbench: its controls, and which of a preview and an experiment is on the stage.

import { About } from "./about.js";
import { post } from "./api.js";
import { Confirmation } from "./confirmation.js";
import { DecoderPicker } from "./decoder-picker.js";
import { byId } from "./dom.js";
import { ExperimentView } from "./experiment.js";
import { complain } from "./heading.js";
import { LimitsForm } from "./limits.js";
import { offerBatch } from "./new-batch.js";
import { Panels } from "./panels.js";
import { watchSetup } from "./preparation.js";
import { Preview } from "./preview.js";
import { Spikes } from "./spikes.js";
import { TargetPicker } from "./targets.js";
import { UploadDialog } from "./upload.js";

const start = JSON.parse(byId("start").textContent);
const form = byId("controls");
const fields = form.elements;
const homeOf = (setup) => `/?setup=${encodeURIComponent(setup)}`;
const picker = new TargetPicker(start.setup, preview);
const decoders = new DecoderPicker(preview);
let latestSetup, parts, limits, onStage, hadSamples, canPredict;

function updateVerify() {
  const count = picker.chosen.length;
  byId("verify").disabled = byId("open-new-batch").disabled = !(count && decoders.value);
  byId("verify").textContent = count > 1 ? `Verify ${count} targets` : "Verify";
}

function clearStage() {
  onStage?.close();
  complain();
}

function preview() {
  if (onStage instanceof ExperimentView) history.pushState(null, "", homeOf(start.setup));
  clearStage();
  try {
    onStage = new Preview(parts.panels, picker.chosen, { decoder: decoders.value, limits: limits.value, canPredict, start, onDelete });
  } catch (error) {
    onStage = undefined;
    complain(error);
  }
  updateVerify();
}

async function onDelete(id) {
  await picker.load();
  picker.pick(picker.chosen.filter((other) => other !== id));
}

async function onUpload({ id }) {
  await picker.load();
  picker.pick([id]);
}

const request = () => ({
  targets: picker.chosen,
  limits: limits.value,
  engine: fields.engine.value,
  trials: fields.trials.valueAsNumber,
  private: fields.private.checked || null, // null leaves it to the targets
});

function showExperiment(id) {
  clearStage();
  onStage = new ExperimentView(id, parts, (state) => {
    picker.mark(state.targets.map((target) => target.id));
    decoders.value = state.decoder_name ?? state.decoder;
    limits.value = state.limits;
    fields.trials.value = state.trials;
    if (fields.engine.querySelector(`[value="${state.engine}"]`) && !state.confirms) fields.engine.value = state.engine;
    updateVerify();
  });
}

async function onSetup(setup) {
  latestSetup = setup;
  let changed = decoders.offer(setup) || canPredict !== Boolean(setup.default_decoders.optimised);
  canPredict = Boolean(setup.default_decoders.optimised);
  if (!parts) {
    const panels = new Panels(setup.settings);
    parts = { panels, spikes: new Spikes(panels), confirmation: new Confirmation(panels), about: new About(), start };
    limits = new LimitsForm(panels, preview);
    new UploadDialog(setup, onUpload);
    offerBatch(() => latestSetup, request);
    byId("open-upload").disabled = false;
    const asked = new URLSearchParams(location.search);
    if (setup.decoders.some(({ name }) => name === asked.get("decoder"))) decoders.value = asked.get("decoder");
    if (Number(asked.get("target"))) picker.mark([Number(asked.get("target"))]);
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
addEventListener("popstate", () => location.reload());

form.onsubmit = async (event) => {
  event.preventDefault();
  byId("verify").disabled = true;
  try {
    const experiment = await post("experiments/", { ...request(), decoder: decoders.value });
    history.pushState(null, "", experiment.page);
    showExperiment(experiment.id);
  } catch (error) {
    complain(error);
    updateVerify();
  }
};

watchSetup(start.setup, document.querySelector(".preparation"), (setup) => onSetup(setup).catch(complain));
