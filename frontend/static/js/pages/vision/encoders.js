// The forms that make recordings, encoders and pathways.

import { post } from "../../shared/core/api.js";
import { byId, go, onSubmit } from "../../shared/core/dom.js";

for (const form of document.querySelectorAll("[data-makes]")) {
  const { makes, route = "" } = form.dataset;
  onSubmit(form, async (data) => {
    for (const [name, value] of [...data]) if (!(value.name ?? value)) data.delete(name);
    await go(`/${makes}/${(await post(`${makes}/${route}`, data)).id}/`);
  });
}

onSubmit(byId("new-encoder"), async (data) => {
  if (!data.has("recordings")) throw new Error("Tick at least one recording.");
  const { epochs, ...fields } = Object.fromEntries(data);
  const more = { recordings: data.getAll("recordings"), baselines: data.has("baselines"), settings: epochs ? { epochs: Number(epochs) } : {} };
  await go(`/encoders/${(await post("encoders/", { ...fields, ...more })).id}/`);
});
