// A page that is one table of things, each with buttons.

import { element, onClick } from "../core/dom.js";
import { byId, find, findAll } from "../core/find.js";
import { onlyChanges, pause } from "../core/live.js";
import { reporter } from "./heading.js";

/**
 * Show the rows, and keep the keyboard's focus on the same button.
 * @param {HTMLElement[]} rows
 */
function showRows(rows) {
  const body = find(byId("list"), "tbody");
  const focused = findAll(body, "[data-key]", HTMLElement).find((node) => node === document.activeElement)?.dataset.key;
  body.replaceChildren(...rows);
  findAll(body, "[data-key]", HTMLElement).find((node) => node.dataset.key === focused)?.focus();
  byId("list").hidden = !rows.length;
  byId("empty").hidden = Boolean(rows.length);
}

/** @param {HTMLElement} node @param {string | number} key */
export function keyed(node, key) {
  node.dataset.key = String(key);
  return node;
}

/** @param {string} label @param {string | number} key @param {() => unknown} act */
export const action = (label, key, act) => keyed(onClick(element("button", { type: "button" }, label), act), `${label} ${key}`);

/**
 * Show a row for each thing that `fetchAll` gives, for as long as the page is open. Returns a function that looks at once.
 * @template Thing
 * @param {() => Promise<Thing[]>} fetchAll
 * @param {(thing: Thing) => HTMLElement} row
 * @param {number} [everyMs]
 */
export function followList(fetchAll, row, everyMs) {
  const [report, show] = [reporter(), onlyChanges((/** @type {Thing[]} */ things) => showRows(things.map(row)))];
  const refresh = () => fetchAll().then(show).then(() => report(), report);
  void (async () => {
    for (; ; await pause(everyMs)) await refresh();
  })();
  return refresh;
}
