// The form that defines a setup by its changes to another.

import { get, post } from "../../shared/core/api.js";
import { element, go, messageOf, onSubmit, say } from "../../shared/core/dom.js";
import { find, findAll, formById, inputOf, selectOf } from "../../shared/core/find.js";

const form = formById("new-setup");
const [like, emitter] = [selectOf(form, "like"), selectOf(form, "emitter")];
const numbers = findAll(form, "[data-number]", HTMLInputElement);
const shifts = findAll(form, "[name=shift_um]", HTMLInputElement);
const populations = findAll(form, "[name=opsin_populations]", HTMLInputElement);
const opsins = findAll(form, "[name=opsins]", HTMLSelectElement);
const ownFile = inputOf(form, "own_opsin");
const OWN = "own";
/** @type {Api.Settings | undefined} */
let base;

async function fill() {
  const name = like.value;
  const { settings } = await get(`setups/${name}/`);
  if (name !== like.value) return;
  base = settings;
  const values = new Map(Object.entries(settings));
  for (const input of numbers) if (!input.dataset.typed) input.value = String(values.get(input.name) ?? "");
  for (const [axis, input] of shifts.entries()) if (!input.dataset.typed) input.value = String(settings.shift_um[axis]);
  for (const box of populations) if (!box.dataset.typed) box.checked = settings.opsin_populations.includes(box.value);
  for (const [colour, select] of opsins.entries()) {
    const opsin = settings.opsins.at(colour) ?? "";
    if (typeof opsin !== "string") select.append(element("option", { value: JSON.stringify(opsin) }, `${opsin.name}, as in ${name}`));
    if (!select.dataset.typed) select.value = typeof opsin === "string" ? opsin : JSON.stringify(opsin);
  }
}

/** @param {string} value */
async function opsinOf(value) {
  if (value !== OWN) return value.startsWith("{") ? JSON.parse(value) : value;
  try {
    return JSON.parse((await ownFile.files?.[0].text()) ?? "");
  } catch (error) {
    throw new Error(`An opsin's file is one JSON object of constants: ${messageOf(error)}`);
  }
}

let filling = Promise.resolve();
const refill = () => (filling = fill().catch((error) => say(find(form, ".error"), messageOf(error))));
like.onchange = refill;
form.oninput = ({ target }) => {
  if (target instanceof HTMLElement) target.dataset.typed = "yes";
  ownFile.required = opsins.some(({ value }) => value === OWN);
  find(form, "[data-own-opsin]").hidden = !ownFile.required;
};
refill();

onSubmit(form, async () => {
  await filling;
  if (!base) throw new Error("The setup that it is like could not be loaded. Reload the page.");
  const settings = {
    ...Object.fromEntries(numbers.map(({ name, value, valueAsNumber }) => [name, value ? valueAsNumber : null])),
    ...(emitter.value && { emitter: emitter.value }),
    shift_um: shifts.map(({ valueAsNumber }) => valueAsNumber),
    opsin_populations: populations.filter(({ checked }) => checked).map(({ value }) => value),
    opsins: await Promise.all(opsins.filter(({ value }) => value).map(({ value }) => opsinOf(value))),
  };
  const before = new Map(Object.entries(base));
  const changes = Object.entries(settings).filter(([name, value]) => name === "emitter" || JSON.stringify(value) !== JSON.stringify(before.get(name)));
  const body = new FormData();
  body.set("name", inputOf(form, "name").value);
  body.set("like", like.value);
  body.set("settings", JSON.stringify(Object.fromEntries(changes)));
  for (const file of inputOf(form, "light_table").files ?? []) body.set("light_table", file);
  await post("setups/", body);
  await go("/setups/");
});
