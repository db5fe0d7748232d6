// A target and its pattern, with what the forward model expects of it, before any verification.

import { API, get, post } from "../../shared/core/api.js";
import { complain, showDownloads, showTitle } from "../../shared/parts/heading.js";
import { blanked } from "../../shared/plots/grids.js";
import { hideOwnTarget, offerOwnTarget } from "./targets/own-target.js";

/**
 * @typedef {object} Options
 * @property {string | undefined} decoder
 * @property {() => Api.Limits} limits It throws if they cannot be read.
 * @property {boolean} canPredict
 * @property {Start & { setup: string }} start
 * @property {() => unknown} onChanged
 * @property {(id: number) => unknown} onBinned
 */
/** @import { Panels, Shown } from "./panels.js" */

export class Preview {
  #closed = false;
  /**
   * What to show if the pattern does not come.
   * @type {Shown | null}
   */
  #withoutPattern = { waiting: { target: "It cannot be shown." } };

  /** @param {Panels} panels @param {number[]} targetIds @param {Options} options */
  constructor(panels, targetIds, options) {
    this.#load(panels, targetIds, options).catch((error) => {
      if (this.#closed) return;
      complain(error);
      if (this.#withoutPattern) panels.show(this.#withoutPattern);
    });
  }

  close() {
    this.#closed = true;
    hideOwnTarget();
  }

  /** @param {Panels} panels @param {number[]} targetIds @param {Options} options */
  async #load(panels, targetIds, { decoder, limits: readLimits, canPredict, start, ...control }) {
    const waiting = {
      target: "Pick a target, or upload one.",
      pattern: decoder ? "The decoder's light appears here." : "Choose a decoder, or wait for one to be fitted.",
      evoked: "Verify runs the pattern in the spiking model.",
    };
    const id = targetIds.at(-1);
    showDownloads({});
    if (id === undefined) {
      showTitle("Workbench", "From a wanted map of V1 activity to the light that evokes it.");
      panels.show({ waiting });
      return;
    }
    const decoding = (async () => (decoder ? post("patterns/", { setup: start.setup, target: id, decoder, limits: readLimits() }) : undefined))();
    decoding.catch(() => {}); // reported below, in its turn
    const whole = await get(`targets/${id}/`);
    const target = { ...whole, ...blanked(whole) };
    if (this.#closed) return;
    this.#withoutPattern = { target, waiting: { ...waiting, pattern: "There is no pattern. The message above says why." } };
    if (target.owner && (start.administrator || start.user === target.owner)) {
      offerOwnTarget(target, { ...control, isShown: () => !this.#closed }).catch(complain);
    }
    const company = targetIds.length > 1 ? `, with ${targetIds.length - 1} more in the set` : "";
    showTitle(target.name, `Not verified yet${company}. Drag on a map to zoom, and double-click to go back.`, target.private);
    const limits = readLimits();
    panels.show({ target, limits, waiting: decoder ? { ...waiting, pattern: "Decoding…" } : waiting });
    const decoded = await decoding;
    if (this.#closed) return;
    showDownloads({ Target: `${API}targets/${id}/array/`, Pattern: decoded && `${API}patterns/${decoded.id}/array/` });
    if (!decoded) return;
    const shown = { target, limits, waiting, pattern: decoded.pattern, patternId: decoded.id, captions: { pattern: `mean ${decoded.light.mean_drive.toFixed(2)}` } };
    panels.show(shown);
    this.#withoutPattern = null;
    if (!canPredict) return;
    const forecast = await get(`patterns/${decoded.id}/prediction/`);
    if (!this.#closed) panels.show({ ...shown, forecast, evoked: forecast, captions: { ...shown.captions, evoked: "predicted mean" } });
  }
}
