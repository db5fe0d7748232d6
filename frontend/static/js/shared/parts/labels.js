// The words for an experiment's light, its limits and its setup.

import { plural } from "../core/dom.js";

/** @param {{ name: string, transfer: boolean }} decoder */
export const decoderLabel = ({ name, transfer }) => (transfer ? `${name} (transfer)` : name);

/** @param {Api.Experiment} experiment */
export const lightLabel = ({ light, decoder, decoder_name: name, transfer }) => (light ? "own light" : decoderLabel({ name: name ?? decoder, transfer }));

/**
 * Whether its light is anything but the setup's flash.
 * @param {Api.Experiment} experiment
 */
export const isFilm = ({ light }) => Boolean(light && !light.flash);

/**
 * What an experiment's one picture of its light is, if that is not simply its pattern.
 * @param {Api.Experiment} experiment
 */
export const patternCaption = ({ light }) => [light && light.frames > 1 && "mean", light && light.colours > 1 && "either colour"].filter(Boolean).join(", ");

/** @param {number} share */
export const percent = (share) => `${Number((100 * share).toPrecision(3))}%`;

/** @param {number} power */
export const milliwatts = (power) => String(Number(power.toPrecision(2)));

/** @param {string} name */
export const setupPage = (name) => `/setups/${encodeURIComponent(name)}/`;

/** @param {Api.Limits} limits */
export function describeLimits({ max_mean_drive: most, max_warming_c: warming, dead_leds: dead, region }) {
  const parts = [most && `mean drive ≤ ${most}`, warming && `warming ≤ ${warming} °C`, dead && plural(dead.length, "dead area"), region && "a region of interest"];
  return parts.filter(Boolean).join(", ");
}
