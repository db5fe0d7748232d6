// The words for a decoder and for its limits.

import { plural } from "../core/dom.js";

/** @param {{ name: string, transfer: boolean }} decoder */
export const decoderLabel = ({ name, transfer }) => (transfer ? `${name} (transfer)` : name);

/** @param {Api.Limits} limits */
export function describeLimits({ max_mean_drive: most, dead_leds: dead, region }) {
  const parts = [most && `mean drive ≤ ${most}`, dead && plural(dead.length, "dead area"), region && "a region of interest"];
  return parts.filter(Boolean).join(", ");
}
