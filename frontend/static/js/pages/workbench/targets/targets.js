// Picking targets.

import { API, get } from "../../../shared/core/api.js";
import { badge, byId, element } from "../../../shared/core/dom.js";
import { onlyChanges } from "../../../shared/core/live.js";

const PAGE = 24;
/** So many uploads stand before the samples, and the rest after them. */
const NEWEST = 3;

export class TargetPicker {
  /** The ids to verify, in the order they were picked. */
  chosen = [];
  /** The ids that were chosen, and turned out not to be there. */
  missing = [];
  #limit = PAGE;
  #draw = onlyChanges((targets) => byId("targets").replaceChildren(...targets.map((target) => this.#tile(target))));

  constructor(setupName, onPick) {
    this.setupName = setupName;
    this.onPick = onPick;
    byId("more-targets").onclick = () => {
      this.#limit += PAGE;
      this.load();
    };
  }

  /** Show the uploads, the samples, and any other that is chosen. Returns the id to start with, if any. */
  async load() {
    const query = `targets/?setup=${encodeURIComponent(this.setupName)}`;
    const [uploads, samples] = await Promise.all([
      get(`${query}&sample=false&limit=${this.#limit}`),
      get(`${query}&sample=true`),
    ]);
    const listed = uploads.results.toSpliced(NEWEST, 0, ...samples.results.reverse());
    const others = await Promise.all(this.chosen.filter((id) => !listed.some((each) => each.id === id)).map((id) => this.#fetch(id)));
    this.#draw([...others.filter(Boolean), ...listed].map(({ id, name, private: isPrivate }) => ({ id, name, isPrivate })));
    byId("more-targets").hidden = !uploads.next;
    this.mark(this.chosen);
    return samples.results[0]?.id;
  }

  /** One that is gone, or of another setup, leaves the set. */
  async #fetch(id) {
    const target = await get(`targets/${id}/`).catch((error) => (error.status === 404 ? null : Promise.reject(error)));
    if (target?.setup === this.setupName) return target;
    this.chosen = this.chosen.filter((other) => other !== id);
    this.missing.push(id);
    return null;
  }

  mark(ids) {
    const added = ids.findLast((id) => !this.chosen.includes(id));
    const [list, tile] = [byId("targets"), byId("targets").querySelector(`.tile:has([value="${added}"])`)];
    const offset = tile ? tile.offsetTop - list.offsetTop - list.scrollTop : 0;
    if (offset < 0 || offset > list.clientHeight - 40) list.scrollTop += offset - 3;
    this.chosen = ids;
    for (const box of byId("targets").querySelectorAll("input")) box.checked = ids.includes(Number(box.value));
  }

  pick(ids) {
    this.mark(ids);
    this.onPick();
  }

  #tile({ id, name, isPrivate }) {
    const picture = element("img", { src: `${API}targets/${id}/thumbnail/`, alt: "", loading: "lazy" });
    const button = element("button", { type: "button", title: name }, picture, element("span", {}, name));
    const box = element("input", { type: "checkbox", value: id, ariaLabel: `Add ${name} to the set` });
    button.onclick = () => this.pick([id]);
    box.onchange = () => this.pick(box.checked ? [...this.chosen, id] : this.chosen.filter((other) => other !== id));
    return element("div", { className: "tile" }, button, box, ...(isPrivate ? [badge("private")] : []));
  }
}
