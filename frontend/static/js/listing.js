// A page that is one table of things, each with buttons.

import { byId, element } from "./dom.js";
import { complain } from "./heading.js";

/** Show the rows, and keep the keyboard's focus on the same button. */
export function showRows(rows) {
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

export function action(label, key, act) {
  const onclick = () => act().then(() => complain(), complain);
  return keyed(element("button", { type: "button", onclick }, label), `${label} ${key}`);
}
