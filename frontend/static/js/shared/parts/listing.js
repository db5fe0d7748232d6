// A page that is one table of things, each with buttons.

import { byId, element, onClick } from "../core/dom.js";
import { onlyChanges, pause } from "../core/live.js";
import { reporter } from "./heading.js";

/** Show the rows, and keep the keyboard's focus on the same button. */
function showRows(rows) {
  const body = byId("list").querySelector("tbody");
  const focused = body.contains(document.activeElement) && document.activeElement.dataset.key;
  body.replaceChildren(...rows);
  [...body.querySelectorAll("[data-key]")].find((node) => node.dataset.key === focused)?.focus();
  byId("list").hidden = !rows.length;
  byId("empty").hidden = Boolean(rows.length);
}

export function keyed(node, key) {
  node.dataset.key = key;
  return node;
}

export const action = (label, key, act) => keyed(onClick(element("button", { type: "button" }, label), act), `${label} ${key}`);

/** Show a row for each thing that `fetchAll` gives, for as long as the page is open. Returns a function that looks at once. */
export function followList(fetchAll, row, everyMs) {
  const [report, show] = [reporter(), onlyChanges((things) => showRows(things.map(row)))];
  const refresh = () => fetchAll().then((things) => (report(), show(things)), report);
  (async () => {
    for (; ; await pause(everyMs)) await refresh();
  })();
  return refresh;
}
