// The page of a setup's decoders: the leaderboard, and the forms that add to it.

import { isFinished, post } from "../../shared/core/api.js";
import { byId, go, onSubmit } from "../../shared/core/dom.js";
import { watchSetup } from "../../shared/parts/preparation.js";
import { Leaderboard } from "./leaderboard.js";

const start = JSON.parse(byId("start").textContent);
const { setup, presets } = start;
const board = new Leaderboard(start);

function onSetup({ prepared, fully_prepared: full, preparation }) {
  byId("full").hidden = full || !prepared || (preparation && !isFinished(preparation));
  board.refresh();
}
watchSetup(setup, document.querySelector(".preparation"), onSetup);
onSubmit(byId("full"), async () => {
  await post(`setups/${encodeURIComponent(setup)}/prepare/`, { full: true });
  byId("full").hidden = true;
});

const training = byId("new-training");
const numbers = [...training.querySelectorAll("[type=number]")];

function showPreset() {
  const preset = presets[training.elements.kind.value];
  for (const input of numbers) {
    input.value = preset[input.name] ?? "";
    input.disabled = input.parentElement.hidden = !(input.name in preset);
  }
}
training.elements.kind.onchange = showPreset;
showPreset();

onSubmit(training, async (data) => {
  if (!data.has("datasets")) throw new Error("Tick at least one dataset.");
  const settings = Object.fromEntries(numbers.filter((input) => !input.disabled).map((input) => [input.name, input.valueAsNumber]));
  const fields = Object.fromEntries(["name", "kind", "device"].map((name) => [name, data.get(name)]));
  const { id } = await post("trainings/", { ...fields, setup, settings, datasets: data.getAll("datasets") });
  await go(`/trainings/${id}/`);
});

onSubmit(byId("upload-decoder"), async (data) => {
  await post("decoders/", data);
  byId("upload-decoder").reset();
  board.refresh();
});
