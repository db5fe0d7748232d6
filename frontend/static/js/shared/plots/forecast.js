// What the forward model expects of a pattern, in words, and where its target is out of reach.

import { element } from "../core/dom.js";
import { byId } from "../core/find.js";

/** @type {Record<string, { colour: string, words: string }>} */
const REASONS = {
  below_rest: { colour: "#4cc9ff", words: "is below resting activity" },
  too_low: { colour: "#4cc9ff", words: "is below what the light can hold the cortex to" },
  outside_array: { colour: "#ff6bd6", words: "has no live LED over it" },
  too_strong: { colour: "#0aa34f", words: "is above what the light can evoke" },
};

/**
 * Each reason that applies, with the mask and colour of its outline on the target.
 * @param {Api.Prediction} [forecast]
 */
export const outlinesOf = (forecast) =>
  Object.entries(forecast?.out_of_reach ?? {})
    .filter(([, { share }]) => share > 0)
    .map(([name, found]) => ({ ...found, ...REASONS[name] }));

/** @param {Api.Prediction} [forecast] */
export function showForecast(forecast) {
  byId("forecast").hidden = !forecast;
  if (!forecast) return;
  const { mse, one_minus_ssim: unlike, column_rmse_hz: rmse } = forecast.scores;
  const scores = `MSE ${mse.toFixed(4)}, 1 − SSIM ${unlike.toFixed(3)}, column RMSE ${rmse.toFixed(2)} Hz`;
  const beyond = outlinesOf(forecast).map(({ share, colour, words }) => {
    const swatch = element("i", { className: "swatch" });
    swatch.style.borderColor = colour;
    return element("span", {}, swatch, `Out of reach: ${share < 0.01 ? "under 1" : Math.round(100 * share)}% of the target ${words}.`);
  });
  byId("forecast").replaceChildren(element("span", {}, element("b", {}, "Predicted for one trial: "), `${scores}.`), ...beyond);
}
