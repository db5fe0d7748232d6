// What was deleted, to restore or to remove for good.

import { get, post, remove } from "./api.js";
import { element, when } from "./dom.js";
import { complain } from "./heading.js";
import { action, showRows } from "./listing.js";

function row({ type, id, name, setup, owner, deleted }) {
  const path = `bin/${type}/${id}/`;
  const purge = async () => confirm(`Remove ${name} for good? This cannot be undone.`) && remove(path).then(refresh);
  return element("tr", {},
    element("th", { scope: "row" }, element("span", { className: "clip" }, name)),
    ...[type, setup, owner ?? "–", when(deleted)].map((text) => element("td", {}, text)),
    element("td", {}, action("Restore", path, () => post(`${path}restore/`).then(refresh)), " ", action("Remove for good", path, purge)));
}

const refresh = async () => showRows((await get("bin/?limit=1000")).results.map(row));
refresh().catch(complain);
