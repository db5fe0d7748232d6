// What every page of a member does.

import { onClick } from "../shared/core/dom.js";
import { findAll } from "../shared/core/find.js";
import { followParts } from "../shared/core/live.js";
import { moveToBin, showEarlierNotice } from "../shared/parts/binning.js";

void followParts();
showEarlierNotice();
// A page that comes back from the browser's cache may show what no longer holds.
addEventListener("pageshow", (event) => event.persisted && location.reload());

const { setup } = document.body.dataset;
// biome-ignore lint/suspicious/noDocumentCookie: a lab may be served over plain HTTP, where there is no cookie store.
if (setup) document.cookie = `optoscribe_setup=${setup}; path=/; max-age=31536000; samesite=lax`;

for (const button of findAll(document, "[data-bins]", HTMLButtonElement)) {
  const { bins: type = "", id, name = "", then, path = `${type}s/${id}/` } = button.dataset;
  onClick(button, () => moveToBin(path, { type, id: Number(id), name }, then));
}
