// Arithmetic on maps, which are lists of rows. A bin that a target does not cover is null.

/**
 * @template Map
 * @param {(scale: Api.Scale) => Map} make
 */
const onBothScales = (make) => ({ rates_hz: make("rates_hz"), blurred_hz: make("blurred_hz") });

/** @param {number[]} values */
export const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

/** @param {Api.Rates[]} trials */
export const meanOf = (trials) =>
  onBothScales((scale) => trials[0][scale].map((row, r) => row.map((_, c) => mean(trials.map((trial) => trial[scale][r][c])))));

/** @param {Rows} evoked @param {GappyRows} target */
export const subtract = (evoked, target) => target.map((row, r) => row.map((wanted, c) => (wanted === null ? null : evoked[r][c] - wanted)));

/**
 * A target's maps, made blank outside its region.
 * @param {Api.TargetMap} target
 * @returns {Record<Api.Scale, GappyRows>}
 */
export function blanked(target) {
  const { region } = target;
  return onBothScales((scale) => (region ? target[scale].map((row, r) => row.map((value, c) => (region[r][c] ? value : null))) : target[scale]));
}
