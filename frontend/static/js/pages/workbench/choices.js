// The workbench's choices, kept in its address so that they outlast a reload and Back.

import { byId, inputOf, selectOf } from "../../shared/core/find.js";

const form = byId("controls");
const [engine, privacy] = [selectOf(form, "engine"), inputOf(form, "private")];
const TYPED = ["max_mean_drive", "max_warming_c", "dead_leds", "region", "trials"].map((name) => inputOf(form, name));

/** @param {string} setup @param {number[]} targets @param {string} [decoder] */
export function addressOf(setup, targets, decoder) {
  const query = new URLSearchParams([["setup", setup], ...targets.map((id) => ["target", String(id)])]);
  if (decoder) query.set("decoder", decoder);
  for (const { name, value, defaultValue } of TYPED) if (value !== defaultValue) query.set(name, value);
  if (engine.selectedIndex > 0) query.set("engine", engine.value);
  if (privacy.checked) query.set("private", "true");
  return `/?${query}`;
}

/** Fill the plain fields from the address. Returns the targets and the decoder that it names. */
export function restoreChoices() {
  const query = new URLSearchParams(location.search);
  for (const field of TYPED) field.value = query.get(field.name) ?? field.value;
  for (const option of engine.options) if (option.value === query.get("engine")) option.selected = true;
  privacy.checked = query.has("private");
  return { targets: [...new Set(query.getAll("target").map(Number))].filter((id) => Number.isSafeInteger(id) && id > 0), decoder: query.get("decoder") };
}
