// Keeping an open page true.

import { sleep } from "./dom.js";

export const IDLE_MS = 4000;
let isPressed = false;
addEventListener("pointerdown", () => (isPressed = true));
for (const name of ["pointerup", "pointercancel"]) addEventListener(name, () => (isPressed = false));

/** Wait that long, then for the page to be in view. Replacing a button that is held down would swallow its click. */
export async function pause(ms = IDLE_MS) {
  await sleep(ms);
  while (document.hidden || isPressed) await sleep(100);
}

/**
 * Wraps `show` so that it is called only when what it is given has changed.
 * @template Value
 * @param {(value: Value) => unknown} show
 * @returns {(value: Value) => unknown}
 */
export function onlyChanges(show) {
  let shown = "";
  return (value) => shown !== (shown = JSON.stringify(value)) && show(value);
}

/** Parts marked `data-live` follow the server's page. Children that it has not changed stay as they are. */
export async function followParts() {
  const parts = [...document.querySelectorAll("[data-live]")];
  /** @type {WeakMap<Node, string>} */
  const sources = new WeakMap();
  for (const part of parts) {
    sources.set(part, part.innerHTML);
    for (const child of part.children) sources.set(child, child.outerHTML);
  }

  /** @param {Element} part @param {Element | null} fresh */
  function update(part, fresh) {
    if (!fresh || sources.get(part) === fresh.innerHTML) return;
    sources.set(part, fresh.innerHTML);
    const [unchanged, focused] = [Map.groupBy(part.children, (child) => sources.get(child)), document.activeElement];
    for (const child of fresh.children) sources.set(child, child.outerHTML);
    part.replaceChildren(...[...fresh.childNodes].map((node) => (node instanceof Element && unchanged.get(node.outerHTML)?.shift()) || node));
    if (focused instanceof HTMLElement && part.contains(focused)) focused.focus({ preventScroll: true });
    part.dispatchEvent(new Event("refreshed", { bubbles: true }));
  }

  while (parts.length) {
    await pause();
    const text = await fetch(location.href).then((answer) => (answer.ok && !answer.redirected ? answer.text() : "")).catch(() => "");
    if (!text || isPressed) continue;
    const page = new DOMParser().parseFromString(text, "text/html");
    for (const part of parts) update(part, page.getElementById(part.id));
  }
}
