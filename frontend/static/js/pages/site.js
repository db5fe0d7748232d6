// What every page of a member does.

import { onClick } from "../shared/core/dom.js";
import { followParts } from "../shared/core/live.js";
import { moveToBin, showEarlierNotice } from "../shared/parts/binning.js";

followParts();
showEarlierNotice();
// A page that comes back from the browser's cache may show what no longer holds.
addEventListener("pageshow", (event) => event.persisted && location.reload());

const { setup } = document.body.dataset;
if (setup) document.cookie = `optoscribe_setup=${setup}; path=/; max-age=31536000; samesite=lax`;

for (const button of document.querySelectorAll("[data-bins]")) {
  const { bins: type, id, name, then, path = `${type}s/${id}/` } = button.dataset;
  onClick(button, () => moveToBin(path, { type, id, name }, then));
}
