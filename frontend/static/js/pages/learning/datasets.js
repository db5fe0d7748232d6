// The forms that make and import datasets.

import { post } from "../../shared/core/api.js";
import { go, onSubmit } from "../../shared/core/dom.js";
import { around, byId, formById, inputOf, selectOf } from "../../shared/core/find.js";

/** @param {Api.Named} dataset */
const open = (dataset) => go(`/datasets/${dataset.id}/`);
const making = formById("make-dataset");
const [source, pictures, patterns] = [selectOf(making, "source"), inputOf(making, "pictures"), inputOf(making, "patterns")];

function showSource() {
  const fromPictures = source.value === "pictures";
  Object.assign(byId("generators"), { hidden: fromPictures, disabled: fromPictures });
  pictures.disabled = around(pictures, "label").hidden = !fromPictures;
  patterns.placeholder = fromPictures ? "One per picture" : (patterns.dataset.default ?? "");
}
making.onchange = showSource;
showSource();

onSubmit(making, async (data) => {
  if (source.value === "generators" && !data.has("generators")) throw new Error("Tick at least one generator.");
  await open(await post("datasets/", data));
});
onSubmit(formById("import-dataset"), async (data) => open(await post("datasets/import/", data)));
