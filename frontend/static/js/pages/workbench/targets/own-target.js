// What a target's owner can do with it: correct its kind, see who reaches it, and withdraw it.

import { get, patch, post } from "../../../shared/core/api.js";
import { element, onChange, onClick, plural } from "../../../shared/core/dom.js";
import { buttonById, byId, find, inputById, selectById } from "../../../shared/core/find.js";
import { moveToBin } from "../../../shared/parts/binning.js";

/** @param {Api.Reach} reach */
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

/**
 * `onChanged` is called once it has changed, and `onBinned` once it is in the bin.
 * @param {Api.Target} target
 * @param {{ onChanged: () => unknown, onBinned: (id: number) => unknown, isShown: () => boolean }} control
 */
export async function offerOwnTarget({ id, name, kind, private: isPrivate }, { onChanged, onBinned, isShown }) {
  const path = /** @type {const} */ (`targets/${id}/`);
  const [privacy, kinds] = [inputById("private-target"), selectById("target-kind")];
  byId("own-target").hidden = false;
  privacy.checked = isPrivate;
  kinds.value = kind;
  onChange(privacy, () => patch(path, { private: privacy.checked }).then(onChanged));
  onChange(kinds, () => patch(path, { kind: kinds.value }).then(onChanged));
  onClick(buttonById("delete-target"), () => moveToBin(path, { type: "target", id, name }).then(() => onBinned(id)));
  onClick(buttonById("withdraw"), () => post(`${path}withdraw/`).then(onChanged));
  const reach = isPrivate && (await get(`${path}reach/`));
  if (!reach || !isShown()) return;
  const words = reachInWords(reach);
  find(byId("reach"), "span").replaceChildren(...words);
  [byId("reach").hidden, byId("withdraw").hidden] = [!words.length, !reach.through.length];
}
