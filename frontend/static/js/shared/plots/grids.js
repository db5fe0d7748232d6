// Arithmetic on maps, which are lists of rows. A bin that a target does not cover is null.

const combine = (maps, join) => maps[0].map((row, r) => row.map((_, c) => join(maps.map((map) => map[r][c]))));
const SCALES = ["rates_hz", "blurred_hz"];
const onBothScales = (make) => Object.fromEntries(SCALES.map((scale) => [scale, make(scale)]));

export const mean = (values) => values.reduce((sum, value) => sum + value) / values.length;
export const meanOf = (trials) => onBothScales((scale) => combine(trials.map((trial) => trial[scale]), mean));
export const subtract = (evoked, target) => combine([evoked, target], ([got, wanted]) => (wanted === null ? null : got - wanted));

/** A target as the API gives it, made blank outside its region. */
export function blanked(target) {
  if (!target.region) return target;
  return { ...target, ...onBothScales((scale) => combine([target[scale], target.region], ([value, inside]) => (inside ? value : null))) };
}
