// The gallery's stars, bundles and choice of experiments to compare. Its search is a plain form.

import { post } from "../../shared/core/api.js";
import { byId, go, offerDialog, onClick, onSubmit } from "../../shared/core/dom.js";
import { moveToBin } from "../../shared/parts/binning.js";
import { offerStar } from "../../shared/parts/star.js";

const { fewest, most } = JSON.parse(byId("start").textContent);
const boxes = () => document.querySelectorAll(".gallery [type=checkbox]");
// The ticks outlast the page, so that experiments from different searches can be compared.
const ticked = new Set(JSON.parse(sessionStorage.getItem("ticked")));

function showTicks() {
  sessionStorage.setItem("ticked", JSON.stringify([...ticked]));
  for (const box of boxes()) {
    box.checked = ticked.has(box.value);
    box.disabled = !box.checked && ticked.size >= most;
  }
  byId("compare").disabled = ticked.size < fewest;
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
  document.querySelectorAll(".star").forEach(offerStar);
  for (const button of document.querySelectorAll("[data-hidden]")) {
    const id = button.dataset.hidden;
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
onSubmit(byId("import").querySelector("form"), async (data) => go((await post("experiments/import/", data)).page));
