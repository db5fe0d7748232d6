// The forms that make and import datasets.

import { post } from "../../shared/core/api.js";
import { byId, go, onSubmit } from "../../shared/core/dom.js";

const open = (dataset) => go(`/datasets/${dataset.id}/`);
const making = byId("make-dataset");
const { source, pictures, patterns } = making.elements;

function showSource() {
  const fromPictures = source.value === "pictures";
  byId("generators").hidden = byId("generators").disabled = fromPictures;
  pictures.disabled = pictures.parentElement.hidden = !fromPictures;
  patterns.placeholder = fromPictures ? "One per picture" : patterns.dataset.default;
}
making.onchange = showSource;
showSource();

onSubmit(making, async (data) => {
  if (source.value === "generators" && !data.has("generators")) throw new Error("Tick at least one generator.");
  await open(await post("datasets/", data));
});
onSubmit(byId("import-dataset"), async (data) => open(await post("datasets/import/", data)));
