// A target and its pattern, with what the forward model expects of it, before any verification.

import { API, get, post } from "./api.js";
import { complain, showDownloads, showTitle } from "./heading.js";

export class Preview {
  #closed = false;

  constructor(panels, targetIds, options) {
    this.#load(panels, targetIds, options).catch((error) => this.#closed || complain(error));
  }

  close() {
    this.#closed = true;
  }

  async #load(panels, targetIds, { decoder, limits, canPredict }) {
    const waiting = {
      target: "Pick a target, or upload one.",
      pattern: decoder ? "The decoder's light appears here." : "Waiting for a decoder to be fitted.",
      evoked: "Verify runs the pattern in the spiking model.",
    };
    const id = targetIds.at(-1);
    showDownloads({});
    if (id === undefined) {
      showTitle("Workbench", "From a wanted map of V1 activity to the light that evokes it.");
      panels.show({ waiting });
      return;
    }
    const [wanted, decoding] = [get(`targets/${id}/`), decoder && post("patterns/", { target: id, decoder, limits })];
    decoding?.catch(() => {}); // reported below, in its turn
    const target = await wanted;
    if (this.#closed) return;
    const company = targetIds.length > 1 ? `, with ${targetIds.length - 1} more in the set` : "";
    showTitle(target.name, `Not verified yet${company}. Drag on a map to zoom, and double-click to go back.`);
    panels.show({ target, limits, waiting: decoder ? { ...waiting, pattern: "Decoding…" } : waiting });
    const decoded = await decoding;
    if (this.#closed) return;
    showDownloads({ Target: `${API}targets/${id}/array/`, Pattern: decoded && `${API}patterns/${decoded.id}/array/` });
    if (!decoded) return;
    const shown = { target, limits, waiting, pattern: decoded.pattern, captions: { pattern: `mean ${decoded.light.mean_drive.toFixed(2)}` } };
    panels.show(shown);
    if (!canPredict) return;
    const forecast = await get(`patterns/${decoded.id}/prediction/`);
    if (!this.#closed) panels.show({ ...shown, forecast, evoked: forecast, captions: { ...shown.captions, evoked: "predicted mean" } });
  }
}
