// One training: its progress, its live curves and, at the end, its decoder.

import { API } from "./api.js";
import { chart } from "./charts.js";
import { byId, element } from "./dom.js";
import { watchWork } from "./resumable.js";

const start = JSON.parse(byId("start").textContent);
const SCORES = { loss: "loss", mse: "MSE", one_minus_ssim: "1 − SSIM" };

function showCurves({ curve, settings }) {
  const trace = (key, name, mode) => {
    const points = curve.filter((point) => key in point);
    return { name, mode, showlegend: true, x: points.map((point) => point.epoch), y: points.map((point) => point[key]) };
  };
  const traces = [trace("loss", "Training", "lines"), trace("validation_loss", "Validation", "lines+markers")];
  chart(byId("curves"), traces, { title: "Epoch", range: [0, 1.02 * settings.epochs] }, { title: "Loss" });
}

function showDecoder({ id, name, setup, record }) {
  byId("result").hidden = false;
  byId("download").href = `${API}decoders/${id}/file/`;
  byId("use").href = `/?${new URLSearchParams({ setup, decoder: name })}`;
  const facts = Object.entries(record.scores).flatMap(([split, scores]) => {
    const listed = Object.entries(scores).map(([score, value]) => `${SCORES[score]} ${value.toPrecision(3)}`);
    return [element("dt", {}, `On the ${split} split`), element("dd", {}, listed.join(", "))];
  });
  byId("result").querySelector("dl").replaceChildren(...facts);
}

watchWork(`trainings/${start.id}/`, start.may_control, (state) => {
  showCurves(state);
  if (state.decoder) showDecoder(state.decoder);
});
