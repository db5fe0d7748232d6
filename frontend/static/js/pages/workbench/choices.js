// The workbench's choices, kept in its address so that they outlast a reload and Back.

import { byId } from "../../shared/core/dom.js";

const fields = byId("controls").elements;
const TYPED = ["max_mean_drive", "dead_leds", "region", "trials"];

export function addressOf(setup, targets, decoder) {
  const query = new URLSearchParams([["setup", setup], ...targets.map((id) => ["target", id])]);
  if (decoder) query.set("decoder", decoder);
  for (const name of TYPED) if (fields[name].value !== fields[name].defaultValue) query.set(name, fields[name].value);
  if (fields.engine.selectedIndex > 0) query.set("engine", fields.engine.value);
  if (fields.private.checked) query.set("private", "true");
  return `/?${query}`;
}

/** Fill the plain fields from the address. Returns the targets and the decoder that it names. */
export function restoreChoices() {
  const query = new URLSearchParams(location.search);
  for (const name of TYPED) if (query.has(name)) fields[name].value = query.get(name);
  if ([...fields.engine.options].some(({ value }) => value === query.get("engine"))) fields.engine.value = query.get("engine");
  fields.private.checked = query.has("private");
  return { targets: [...new Set(query.getAll("target").map(Number))].filter((id) => Number.isSafeInteger(id) && id > 0), decoder: query.get("decoder") };
}
