// The gallery's stars, bundles and choice of experiments to compare. Its search is a plain form.

import { post } from "../../shared/core/api.js";
import { go, offerDialog, onClick, onSubmit } from "../../shared/core/dom.js";
import { buttonById, byId, embedded, find, findAll } from "../../shared/core/find.js";
import { stored } from "../../shared/core/storage.js";
import { moveToBin } from "../../shared/parts/binning.js";
import { offerStar } from "../../shared/parts/star.js";

/** @type {{ fewest: number, most: number }} */
const { fewest, most } = embedded("start");
const boxes = () => findAll(document, ".gallery [type=checkbox]", HTMLInputElement);
// The ticks outlast the page, so that experiments from different searches can be compared.
/** @type {Set<string>} */
const ticked = new Set(stored(sessionStorage, "ticked"));

function showTicks() {
  sessionStorage.setItem("ticked", JSON.stringify([...ticked]));
  for (const box of boxes()) {
    box.checked = ticked.has(box.value);
    box.disabled = !box.checked && ticked.size >= most;
  }
  buttonById("compare").disabled = ticked.size < fewest;
  byId("compare").textContent = ticked.size ? `Compare ${ticked.size}` : "Compare";
  byId("untick").hidden = !ticked.size;
}

function offerCards() {
  for (const box of boxes()) {
    box.onchange = () => {
      ticked[box.checked ? "add" : "delete"](box.value);
      showTicks();
    };
  }
  findAll(document, ".star", HTMLButtonElement).forEach(offerStar);
  for (const button of findAll(document, "[data-hidden]", HTMLButtonElement)) {
    const id = Number(button.dataset.hidden);
    onClick(button, () => moveToBin(`experiments/${id}/`, { type: "experiment", id, name: `Experiment ${id}` }, location.href));
  }
  showTicks();
}

byId("untick").onclick = () => {
  ticked.clear();
  showTicks();
};
byId("compare").onclick = () => location.assign(`/compare/?${new URLSearchParams([...ticked].map((id) => ["id", id]))}`);
offerCards();
addEventListener("refreshed", offerCards);

offerDialog("import");
onSubmit(find(byId("import"), "form", HTMLFormElement), async (data) => go((await post("experiments/import/", data)).page));
