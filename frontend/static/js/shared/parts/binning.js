// Moving something to the bin, with a notice that can undo it.

import { post, remove } from "../core/api.js";
import { go, onClick } from "../core/dom.js";
import { buttonById, byId, find } from "../core/find.js";
import { stored } from "../core/storage.js";

/** @typedef {{ type: string, id: number, name: string }} Item */

const KEY = "binned";

/** @param {Item & { back: string }} item */
function showNotice({ type, id, name, back }) {
  const notice = byId("binned");
  find(notice, "span").textContent = `${name} is in the bin.`;
  notice.hidden = false;
  onClick(buttonById("undo-bin"), () => post(`bin/${type}/${id}/restore/`).then(() => go(back)), find(notice, ".error"));
  byId("dismiss-bin").onclick = () => (notice.hidden = true);
}

/**
 * `item` has the `type`, `id` and `name` that it has in the bin. With `then`, it leaves for that page.
 * @param {string} path
 * @param {Item} item
 * @param {string} [then]
 */
export async function moveToBin(path, item, then) {
  const binned = { back: location.href, ...item };
  await remove(path);
  if (!then) return showNotice(binned);
  sessionStorage.setItem(KEY, JSON.stringify(binned));
  await go(then);
}

/** Of what the page before this one moved to the bin. */
export function showEarlierNotice() {
  const binned = stored(sessionStorage, KEY);
  sessionStorage.removeItem(KEY);
  if (binned) showNotice(binned);
}
