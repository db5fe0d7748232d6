// Moving something to the bin, with a notice that can undo it.

import { post, remove } from "../core/api.js";
import { byId, go, onClick } from "../core/dom.js";

const KEY = "binned";

function showNotice({ type, id, name, back }) {
  const notice = byId("binned");
  notice.querySelector("span").textContent = `${name} is in the bin.`;
  notice.hidden = false;
  onClick(byId("undo-bin"), () => post(`bin/${type}/${id}/restore/`).then(() => go(back)), notice.querySelector(".error"));
  byId("dismiss-bin").onclick = () => (notice.hidden = true);
}

/** `item` has the `type`, `id` and `name` that it has in the bin. With `then`, it leaves for that page. */
export async function moveToBin(path, item, then) {
  const binned = { back: location.href, ...item };
  await remove(path);
  if (!then) return showNotice(binned);
  sessionStorage.setItem(KEY, JSON.stringify(binned));
  await go(then);
}

/** Of what the page before this one moved to the bin. */
export function showEarlierNotice() {
  const binned = JSON.parse(sessionStorage.getItem(KEY));
  sessionStorage.removeItem(KEY);
  if (binned) showNotice(binned);
}
