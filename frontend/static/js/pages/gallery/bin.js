// What was deleted, to restore or to remove for good.

import { ApiError, get, post, remove } from "../../shared/core/api.js";
import { badge, element, when } from "../../shared/core/dom.js";
import { action, followList } from "../../shared/parts/listing.js";

/** @param {string} path @param {string} name */
async function purge(path, name) {
  if (!confirm(`Remove ${name} for good? This cannot be undone.`)) return;
  await remove(path).catch((error) => {
    const [way] = error instanceof ApiError ? error.options : [];
    if (!way || !confirm(`${error.message}\n\n${way.label}?`)) throw error;
    return remove(`${path}?${new URLSearchParams(way.choices)}`);
  });
  await refresh();
}

/** @param {Api.Binned} binned @returns {HTMLElement} */
function row({ type, id, name, setup, owner, deleted, private: isPrivate }) {
  const path = `bin/${type}/${id}/`;
  return element("tr", {},
    element("th", { scope: "row" }, element("span", { className: "clip" }, name), ...(isPrivate ? [" ", badge("private")] : [])),
    ...[type, setup, owner ?? "–", when(deleted)].map((text) => element("td", {}, text)),
    element("td", {}, action("Restore", path, () => post(`bin/${type}/${id}/restore/`).then(refresh)), " ", action("Remove for good", path, () => purge(path, name))));
}

const refresh = followList(async () => (await get("bin/?limit=1000")).results, row);
