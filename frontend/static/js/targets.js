// Picking targets.

import { API, get } from "./api.js";
import { byId, element } from "./dom.js";

const PAGE = 24;

export class TargetPicker {
  /** The ids to verify, in the order they were picked. */
  chosen = [];
  #limit = PAGE;

  constructor(setupName, onPick) {
    this.setupName = setupName;
    this.onPick = onPick;
    byId("more-targets").onclick = () => {
      this.#limit += PAGE;
      this.load();
    };
  }

  /** Show the latest uploads, then the samples. Returns the id to start with, if any. */
  async load() {
    const query = `targets/?setup=${encodeURIComponent(this.setupName)}`;
    const [uploads, samples] = await Promise.all([
      get(`${query}&sample=false&limit=${this.#limit}`),
      get(`${query}&sample=true`),
    ]);
    samples.results.reverse();
    byId("targets").replaceChildren(...[...uploads.results, ...samples.results].map((target) => this.#tile(target)));
    byId("more-targets").hidden = !uploads.next;
    this.mark(this.chosen);
    return samples.results[0]?.id;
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

  #tile({ id, name }) {
    const picture = element("img", { src: `${API}targets/${id}/thumbnail/`, alt: "", loading: "lazy" });
    const button = element("button", { type: "button", title: name }, picture, element("span", {}, name));
    const box = element("input", { type: "checkbox", value: id, ariaLabel: `Add ${name} to the set` });
    button.onclick = () => this.pick([id]);
    box.onchange = () => this.pick(box.checked ? [...this.chosen, id] : this.chosen.filter((other) => other !== id));
    return element("div", { className: "tile" }, button, box);
  }
}
