// A target and its pattern, with what the forward model expects of it, before any verification.

import { API, get, patch, post, remove } from "./api.js";
import { byId } from "./dom.js";
import { blanked } from "./grids.js";
import { complain, showDownloads, showTitle } from "./heading.js";

export class Preview {
  #closed = false;

  constructor(panels, targetIds, options) {
    this.#load(panels, targetIds, options).catch((error) => this.#closed || complain(error));
  }

  close() {
    this.#closed = true;
    byId("own-target").hidden = true;
  }

  #offerChanges({ id, owner, private: isPrivate }, { start, onDelete }) {
    byId("own-target").hidden = !(owner && (start.administrator || start.user === owner));
    byId("private-target").checked = isPrivate;
    byId("private-target").onchange = (event) => patch(`targets/${id}/`, { private: event.target.checked }).catch(complain);
    byId("delete-target").onclick = () => remove(`targets/${id}/`).then(() => onDelete(id)).catch(complain);
  }

  async #load(panels, targetIds, { decoder, limits, canPredict, ...control }) {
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
    const target = blanked(await wanted);
    if (this.#closed) return;
    this.#offerChanges(target, control);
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
