// The page of a setup's decoders: the leaderboard, and the forms that add to it.

import { isFinished, post } from "../../shared/core/api.js";
import { go, onSubmit } from "../../shared/core/dom.js";
import { around, byId, embedded, find, findAll, formById, selectOf } from "../../shared/core/find.js";
import { watchSetup } from "../../shared/parts/preparation.js";
import { Leaderboard } from "./leaderboard.js";

/** @type {Start & { setup: string, presets: Record<string, Record<string, number>> }} */
const start = embedded("start");
const { setup, presets } = start;
const board = new Leaderboard(start);

/** @param {Api.Setup} setup */
function onSetup({ prepared, fully_prepared: full, preparation }) {
  byId("full").hidden = full || !prepared || (preparation !== null && !isFinished(preparation));
  void board.refresh();
}
void watchSetup(setup, find(document, ".preparation"), onSetup);
onSubmit(formById("full"), async () => {
  await post(`setups/${encodeURIComponent(setup)}/prepare/`, { full: true });
  byId("full").hidden = true;
});

const training = formById("new-training");
const numbers = findAll(training, "[type=number]", HTMLInputElement);

function showPreset() {
  const preset = presets[selectOf(training, "kind").value];
  for (const input of numbers) {
    input.value = String(preset[input.name] ?? "");
    input.disabled = around(input, "label").hidden = !(input.name in preset);
  }
}
selectOf(training, "kind").onchange = showPreset;
showPreset();

onSubmit(training, async (data) => {
  if (!data.has("datasets")) throw new Error("Tick at least one dataset.");
  const settings = Object.fromEntries(numbers.filter((input) => !input.disabled).map((input) => [input.name, input.valueAsNumber]));
  const fields = Object.fromEntries(["name", "kind", "device"].map((name) => [name, data.get(name)]));
  const { id } = await post("trainings/", { ...fields, setup, settings, datasets: data.getAll("datasets") });
  await go(`/trainings/${id}/`);
});

onSubmit(formById("upload-decoder"), async (data) => {
  await post("decoders/", data);
  formById("upload-decoder").reset();
  void board.refresh();
});
