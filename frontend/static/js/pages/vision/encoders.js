// The forms that make recordings, encoders and pathways.

import { post } from "../../shared/core/api.js";
import { go, onSubmit } from "../../shared/core/dom.js";
import { findAll, formById } from "../../shared/core/find.js";

for (const form of findAll(document, "[data-makes]", HTMLFormElement)) {
  const { makes, route = "" } = form.dataset;
  const path = /** @type {"recordings/" | "recordings/import/" | "pathways/"} */ (`${makes}/${route}`);
  onSubmit(form, async (data) => {
    for (const [name, value] of [...data]) if (!(value instanceof File ? value.name : value)) data.delete(name);
    await go(`/${makes}/${(await post(path, data)).id}/`);
  });
}

onSubmit(formById("new-encoder"), async (data) => {
  if (!data.has("recordings")) throw new Error("Tick at least one recording.");
  const { epochs, ...fields } = Object.fromEntries(data);
  const more = { recordings: data.getAll("recordings"), baselines: data.has("baselines"), settings: epochs ? { epochs: Number(epochs) } : {} };
  await go(`/encoders/${(await post("encoders/", { ...fields, ...more })).id}/`);
});
