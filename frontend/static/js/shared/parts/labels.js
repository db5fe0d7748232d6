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
export const patternCaption = ({ light }) => (light && light.frames > 1 ? "mean" : "");

/** @param {string} name */
export const setupPage = (name) => `/setups/${encodeURIComponent(name)}/`;

/** @param {Api.Limits} limits */
export function describeLimits({ max_mean_drive: most, dead_leds: dead, region }) {
  const parts = [most && `mean drive ≤ ${most}`, dead && plural(dead.length, "dead area"), region && "a region of interest"];
  return parts.filter(Boolean).join(", ");
}
