// The workbench: its controls, and which of a preview and an experiment is on the stage.

import { post } from "../../shared/core/api.js";
import { byId } from "../../shared/core/dom.js";
import { pause } from "../../shared/core/live.js";
import { complain } from "../../shared/parts/heading.js";
import { watchSetup } from "../../shared/parts/preparation.js";
import { addressOf, restoreChoices } from "./choices.js";
import { DecoderPicker } from "./decoder-picker.js";
import { About } from "./experiment/about.js";
import { Confirmation } from "./experiment/confirmation.js";
import { ExperimentView } from "./experiment/experiment.js";
import { Spikes } from "./experiment/spikes.js";
import { LimitsForm } from "./limits.js";
import { offerBatch } from "./new-batch.js";
import { Panels } from "./panels.js";
import { Preview } from "./preview.js";
import { TargetPicker } from "./targets/targets.js";
import { UploadDialog } from "./targets/upload.js";

const start = JSON.parse(byId("start").textContent);
const form = byId("controls");
const fields = form.elements;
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

/** Leaving an experiment is a step in the browser's history. Any other choice changes the present step. */
function keepChoices({ leaving = false } = {}) {
  if (leaving || !(onStage instanceof ExperimentView)) {
    history[leaving ? "pushState" : "replaceState"](null, "", addressOf(start.setup, picker.chosen, decoders.value));
  }
}

function preview() {
  keepChoices({ leaving: onStage instanceof ExperimentView });
  clearStage();
  onStage = new Preview(parts.panels, picker.chosen, { decoder: decoders.value, limits: () => limits.value, canPredict, start, onChanged, onBinned });
  updateVerify();
}

async function onChanged() {
  await picker.load();
  preview();
}

async function onBinned(id) {
  picker.mark(picker.chosen.filter((other) => other !== id));
  await onChanged();
}

/** Say which of the chosen targets have gone. */
function noteMissing() {
  const missing = picker.missing.splice(0);
  if (!missing.length || onStage instanceof ExperimentView) return;
  preview();
  complain(`Target ${missing.join(", ")} is not in this setup, or has been deleted or made private.`);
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

function onPrivacy(isPrivate) {
  fields.private.checked = isPrivate;
  picker.load().catch(complain);
}

function showExperiment(id) {
  clearStage();
  onStage = new ExperimentView(id, parts, (state) => {
    picker.mark(state.targets.map((target) => target.id));
    decoders.value = state.decoder_name ?? state.decoder;
    picker.load().catch(complain);
    fields.private.checked ||= state.private;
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
  let lostDecoder;
  if (!parts) {
    const panels = new Panels(setup.settings);
    parts = { panels, spikes: new Spikes(panels), confirmation: new Confirmation(panels), about: new About(onPrivacy), start };
    limits = new LimitsForm(panels, preview);
    new UploadDialog(setup, onUpload);
    offerBatch(() => latestSetup, request);
    byId("open-upload").disabled = false;
    const asked = restoreChoices();
    if (asked.decoder in setup.default_decoders || setup.decoders.some(({ name }) => name === asked.decoder)) decoders.value = asked.decoder;
    else if ((lostDecoder = asked.decoder)) decoders.clear();
    picker.mark(asked.targets);
    if (start.experiment) showExperiment(start.experiment);
  }
  if (hadSamples !== setup.has_samples) {
    const first = await picker.load();
    hadSamples = setup.has_samples;
    if (first && !picker.chosen.length && !picker.missing.length && !(onStage instanceof ExperimentView)) picker.mark([first]);
    changed = true;
  }
  if (changed && !(onStage instanceof ExperimentView)) preview();
  noteMissing();
  if (lostDecoder) complain(`This setup has no decoder named ${lostDecoder}. It may be in the bin. Choose another.`);
}

fields.setup.onchange = () => location.assign(`/?${new URLSearchParams({ setup: fields.setup.value })}`);
for (const name of ["engine", "trials", "private"]) fields[name].addEventListener("change", () => keepChoices());
addEventListener("popstate", () => location.reload());

form.onsubmit = async (event) => {
  event.preventDefault();
  if (byId("verify").disabled) return;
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
for (;;) {
  await pause();
  if (parts) await picker.load().then(noteMissing, () => {}); // the banner and the socket report a lost server
}
