// One training: its progress, its live curves and, at the end, its decoder.

import { API } from "../../shared/core/api.js";
import { byId, showFacts } from "../../shared/core/dom.js";
import { watchWork } from "../../shared/parts/resumable.js";
import { showCurves } from "../../shared/plots/charts.js";

const start = JSON.parse(byId("start").textContent);
const SCORES = { loss: "loss", mse: "MSE", one_minus_ssim: "1 − SSIM" };

function showDecoder({ id, name, setup, record, in_bin: inBin }) {
  byId("result").querySelector("h2").textContent = inBin ? "The decoder is in the bin" : "The decoder is ready";
  [byId("uses").hidden, byId("in-bin").hidden] = [inBin, !inBin];
  byId("result").hidden = false;
  byId("download").href = `${API}decoders/${id}/file/`;
  byId("use").href = `/?${new URLSearchParams({ setup, decoder: name })}`;
  const facts = ["validation", "test"].map((split) => {
    const scores = record.scores[split] ?? {};
    const listed = Object.entries(SCORES).filter(([score]) => score in scores).map(([score, label]) => `${label} ${scores[score].toPrecision(3)}`);
    return [`On the ${split} split`, listed.join(", ")];
  });
  showFacts(byId("result").querySelector("dl"), Object.fromEntries(facts));
}

watchWork(`trainings/${start.id}/`, start.may_control, (state) => {
  showCurves(byId("curves"), state);
  if (state.decoder) showDecoder(state.decoder);
});
