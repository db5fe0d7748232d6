// Experiments that are gone cannot be unticked in the gallery, so the comparison does it.

import { byId } from "../../shared/core/dom.js";

const gone = JSON.parse(byId("gone").textContent).map(String);
sessionStorage.setItem("ticked", JSON.stringify((JSON.parse(sessionStorage.getItem("ticked")) ?? []).filter((id) => !gone.includes(id))));
