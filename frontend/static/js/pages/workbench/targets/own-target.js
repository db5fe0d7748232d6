// What a target's owner can do with it: correct its kind, see who reaches it, and withdraw it.

import { get, patch, post } from "../../../shared/core/api.js";
import { byId, element, onChange, onClick, plural } from "../../../shared/core/dom.js";
import { moveToBin } from "../../../shared/parts/binning.js";

function reachInWords({ through, others }) {
  const links = through.flatMap(({ id, title }, index) => [index ? ", " : "", element("a", { href: `/experiments/${id}/` }, `${id} (${title})`)]);
  const theirs = `${plural(others, "experiment")} by other members`;
  if (!links.length) return others ? [`Nobody else reaches it. That also hides ${theirs}.`] : [];
  const rest = others ? `, and hides ${theirs}` : "";
  return ["Everyone in the lab still sees it through your shared experiments: ", ...links, `. Withdrawing it makes those private${rest}.`];
}

export function hideOwnTarget() {
  byId("own-target").hidden = byId("reach").hidden = true;
}

/** `onChanged` is called once it has changed, and `onBinned` once it is in the bin. */
export async function offerOwnTarget({ id, name, kind, private: isPrivate }, { onChanged, onBinned, isShown }) {
  const path = `targets/${id}/`;
  byId("own-target").hidden = false;
  byId("private-target").checked = isPrivate;
  byId("target-kind").value = kind;
  onChange(byId("private-target"), (wanted) => patch(path, { private: wanted }).then(onChanged));
  onChange(byId("target-kind"), (wanted) => patch(path, { kind: wanted }).then(onChanged));
  onClick(byId("delete-target"), () => moveToBin(path, { type: "target", id, name }).then(() => onBinned(id)));
  onClick(byId("withdraw"), () => post(`${path}withdraw/`).then(onChanged));
  const reach = isPrivate && (await get(`${path}reach/`));
  if (!reach || !isShown()) return;
  const words = reachInWords(reach);
  byId("reach").firstElementChild.replaceChildren(...words);
  [byId("reach").hidden, byId("withdraw").hidden] = [!words.length, !reach.through.length];
}
