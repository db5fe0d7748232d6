// Picking targets.

import { API, get, isGone } from "../../../shared/core/api.js";
import { badge, element } from "../../../shared/core/dom.js";
import { byId, findAll } from "../../../shared/core/find.js";
import { onlyChanges } from "../../../shared/core/live.js";
import { complain } from "../../../shared/parts/heading.js";

const PAGE = 24;
const MOST_LISTED = 1000;
/** So many uploads stand before the samples, and the rest after them. */
const NEWEST = 3;

/** @typedef {{ id: number, name: string, isPrivate: boolean }} Tile */

export class TargetPicker {
  /**
   * The ids to verify, in the order they were picked.
   * @type {number[]}
   */
  chosen = [];
  /**
   * The ids that were chosen, and turned out not to be there.
   * @type {number[]}
   */
  missing = [];
  /** @type {Api.Target[]} */
  #shown = [];
  #limit = PAGE;
  #draw = onlyChanges((/** @type {Tile[]} */ targets) => byId("targets").replaceChildren(...targets.map((target) => this.#tile(target))));

  /** @param {string} setupName @param {() => void} onPick */
  constructor(setupName, onPick) {
    this.setupName = setupName;
    this.onPick = onPick;
    byId("more-targets").onclick = () => {
      this.#limit += PAGE;
      this.load().catch(complain);
    };
  }

  /** The one that was picked last. */
  get selected() {
    return this.#shown.find(({ id }) => id === this.chosen.at(-1));
  }

  /** Show the uploads, the samples, and any other that is chosen. Returns the id to start with, if any. */
  async load() {
    const query = /** @type {const} */ (`targets/?setup=${encodeURIComponent(this.setupName)}`);
    const [uploads, samples] = await Promise.all([
      get(`${query}&sample=false&limit=${this.#limit}`),
      get(`${query}&sample=true`),
    ]);
    const listed = uploads.results.toSpliced(NEWEST, 0, ...samples.results.reverse());
    const others = await Promise.all(this.chosen.filter((id) => !listed.some((each) => each.id === id)).map((id) => this.#fetch(id)));
    this.#shown = [...others.filter((each) => each !== null), ...listed];
    this.#draw(this.#shown.map(({ id, name, private: isPrivate }) => ({ id, name, isPrivate })));
    byId("more-targets").hidden = !uploads.next;
    this.mark(this.chosen);
    return samples.results[0]?.id;
  }

  /**
   * One that is gone, or of a setup that does not share it with this one, leaves the set.
   * @param {number} id
   */
  async #fetch(id) {
    const target = await get(`targets/${id}/`).catch((error) => (isGone(error) ? null : Promise.reject(error)));
    if (target && (target.setup === this.setupName || (await this.#isShared(id)))) return target;
    this.chosen = this.chosen.filter((other) => other !== id);
    this.missing.push(id);
    return null;
  }

  /** @param {number} id */
  async #isShared(id) {
    for (let offset = 0; ; offset += MOST_LISTED) {
      const { results, next } = await get(`targets/?setup=${encodeURIComponent(this.setupName)}&sample=false&limit=${MOST_LISTED}&offset=${offset}`);
      if (results.some((target) => target.id === id)) return true;
      if (!next) return false;
    }
  }

  /** @param {number[]} ids */
  mark(ids) {
    const added = ids.findLast((id) => !this.chosen.includes(id));
    const [list, tile] = [byId("targets"), findAll(byId("targets"), `.tile:has([value="${added}"])`, HTMLElement).at(0)];
    const offset = tile ? tile.offsetTop - list.offsetTop - list.scrollTop : 0;
    if (offset < 0 || offset > list.clientHeight - 40) list.scrollTop += offset - 3;
    this.chosen = ids;
    for (const box of list.querySelectorAll("input")) box.checked = ids.includes(Number(box.value));
  }

  /** @param {number[]} ids */
  pick(ids) {
    this.mark(ids);
    this.onPick();
  }

  /** @param {Tile} tile */
  #tile({ id, name, isPrivate }) {
    const picture = element("img", { src: `${API}targets/${id}/thumbnail/`, alt: "", loading: "lazy" });
    const button = element("button", { type: "button", title: name }, picture, element("span", {}, name));
    const box = element("input", { type: "checkbox", value: String(id), ariaLabel: `Add ${name} to the set` });
    button.onclick = () => this.pick([id]);
    box.onchange = () => this.pick(box.checked ? [...this.chosen, id] : this.chosen.filter((other) => other !== id));
    return element("div", { className: "tile" }, button, box, ...(isPrivate ? [badge("private")] : []));
  }
}
