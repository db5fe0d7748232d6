// One training: its progress, its live curves and, at the end, its decoder.

import { API } from "../../shared/core/api.js";
import { showFacts } from "../../shared/core/dom.js";
import { byId, embedded, find } from "../../shared/core/find.js";
import { watchWork } from "../../shared/parts/resumable.js";
import { showCurves } from "../../shared/plots/charts.js";

/** @type {{ id: number, may_control: boolean }} */
const start = embedded("start");
const SCORES = { loss: "loss", mse: "MSE", one_minus_ssim: "1 − SSIM" };

/** @param {Api.Decoder} decoder */
function showDecoder({ id, name, setup, record, in_bin: inBin }) {
  find(byId("result"), "h2").textContent = inBin ? "The decoder is in the bin" : "The decoder is ready";
  [byId("uses").hidden, byId("in-bin").hidden] = [inBin, !inBin];
  byId("result").hidden = false;
  find(document, "#download", HTMLAnchorElement).href = `${API}decoders/${id}/file/`;
  find(document, "#use", HTMLAnchorElement).href = `/?${new URLSearchParams({ setup, decoder: name })}`;
  const facts = ["validation", "test"].map((split) => {
    const scores = record.scores[split] ?? {};
    const listed = Object.entries(SCORES).filter(([score]) => score in scores).map(([score, label]) => `${label} ${scores[score].toPrecision(3)}`);
    return [`On the ${split} split`, listed.join(", ")];
  });
  showFacts(find(byId("result"), "dl"), Object.fromEntries(facts));
}

await watchWork(`trainings/${start.id}/`, start.may_control, (state) => {
  showCurves(byId("curves"), state);
  if (state.decoder) showDecoder(state.decoder);
});
