// The workbench: its controls, and which of a preview and an experiment is on the stage.

import { post } from "../../shared/core/api.js";
import { buttonById, byId, embedded, find, inputOf, selectOf } from "../../shared/core/find.js";
import { pause } from "../../shared/core/live.js";
import { complain } from "../../shared/parts/heading.js";
import { watchSetup } from "../../shared/parts/preparation.js";
import { addressOf, restoreChoices } from "./choices.js";
import { DecoderPicker } from "./decoder-picker.js";
import { About } from "./experiment/about.js";
import { Confirmation } from "./experiment/confirmation.js";
import { ExperimentView } from "./experiment/experiment.js";
import { Player } from "./experiment/player.js";
import { Spikes } from "./experiment/spikes.js";
import { LimitsForm } from "./limits.js";
import { offerBatch } from "./new-batch.js";
import { OwnLightDialog } from "./own-light.js";
import { Panels } from "./panels.js";
import { Preview } from "./preview.js";
import { offerGratings } from "./targets/gratings.js";
import { TargetPicker } from "./targets/targets.js";
import { UploadDialog } from "./targets/upload.js";

/** @type {Start & { setup: string, experiment: number | null }} */
const start = embedded("start");
const form = byId("controls");
const fields = { setup: selectOf(form, "setup"), engine: selectOf(form, "engine"), trials: inputOf(form, "trials"), private: inputOf(form, "private") };
const picker = new TargetPicker(start.setup, preview);
const decoders = new DecoderPicker(preview);
const verify = buttonById("verify");
// These three are made when the setup first arrives. Until then, every control that uses them is disabled.
/** @type {Api.Setup} */
let latestSetup;
/** @type {import("./experiment/experiment.js").Parts} */
let parts;
/** @type {LimitsForm} */
let limits;
/** @type {Preview | ExperimentView | undefined} */
let onStage;
/** @type {boolean | undefined} */
let hadSamples;
let canPredict = false;

function updateVerify() {
  const count = picker.chosen.length;
  verify.disabled = buttonById("open-new-batch").disabled = !(count && decoders.value);
  verify.textContent = count > 1 ? `Verify ${count} targets` : "Verify";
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

/** @param {number} id */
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

/** @param {number[]} ids */
async function onMade(ids) {
  await picker.load();
  picker.pick(ids);
}

const request = () => ({
  setup: start.setup,
  targets: picker.chosen,
  limits: limits.value,
  engine: fields.engine.value,
  trials: fields.trials.valueAsNumber,
  private: fields.private.checked || null, // null leaves it to the targets
});

/** @param {boolean} isPrivate */
function onPrivacy(isPrivate) {
  fields.private.checked = isPrivate;
  picker.load().catch(complain);
}

/** @param {number} id */
function showExperiment(id) {
  clearStage();
  onStage = new ExperimentView(id, parts, (state) => {
    picker.mark(state.targets.map((target) => target.id));
    if (!state.light) decoders.select(state.decoder_name ?? state.decoder);
    picker.load().catch(complain);
    fields.private.checked ||= state.private;
    limits.value = state.limits;
    fields.trials.valueAsNumber = state.trials;
    if (fields.engine.querySelector(`[value="${state.engine}"]`) && !state.confirms) fields.engine.value = state.engine;
    updateVerify();
  });
}

/** @param {Api.Experiment} experiment */
function onStarted({ id, page }) {
  history.pushState(null, "", page);
  showExperiment(id);
}

/** @param {Api.Setup} setup */
async function onSetup(setup) {
  latestSetup = setup;
  let changed = decoders.offer(setup) || canPredict !== Boolean(setup.default_decoders.optimised);
  canPredict = Boolean(setup.default_decoders.optimised);
  let lostDecoder;
  if (!parts) {
    const panels = new Panels(setup);
    parts = { panels, player: new Player(panels), spikes: new Spikes(setup.settings), confirmation: new Confirmation(panels), about: new About(onPrivacy), start };
    limits = new LimitsForm(panels, preview);
    new UploadDialog(setup, ({ id }) => onMade([id]));
    offerGratings(start.setup, onMade);
    offerBatch(() => latestSetup, request);
    new OwnLightDialog(setup, () => picker.selected, onStarted);
    for (const name of ["upload", "gratings", "own-light"]) buttonById(`open-${name}`).disabled = false;
    const asked = restoreChoices();
    const known = [...Object.keys(setup.default_decoders), ...setup.decoders.map(({ name }) => name)];
    if (asked.decoder && known.includes(asked.decoder)) decoders.select(asked.decoder);
    else if (asked.decoder) {
      lostDecoder = asked.decoder;
      decoders.clear();
    }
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
for (const field of [fields.engine, fields.trials, fields.private]) field.addEventListener("change", () => keepChoices());
addEventListener("popstate", () => location.reload());

form.onsubmit = async (event) => {
  event.preventDefault();
  if (verify.disabled) return;
  verify.disabled = true;
  try {
    onStarted(await post("experiments/", { ...request(), decoder: decoders.value }));
  } catch (error) {
    complain(error);
    updateVerify();
  }
};

void watchSetup(start.setup, find(document, ".preparation"), (setup) => onSetup(setup).catch(complain));
for (;;) {
  await pause();
  if (onStage) await picker.load().then(noteMissing, () => {}); // the banner and the socket report a lost server
}
