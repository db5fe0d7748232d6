// Experiments that are gone cannot be unticked in the gallery, so the comparison does it.

import { embedded } from "../../shared/core/find.js";
import { stored } from "../../shared/core/storage.js";

/** @type {number[]} */
const gone = embedded("gone");
/** @type {string[]} */
const ticked = stored(sessionStorage, "ticked") ?? [];
sessionStorage.setItem("ticked", JSON.stringify(ticked.filter((id) => !gone.includes(Number(id)))));
