// The limits of a decode: mean light, warming, dead LEDs and a region of interest.
// The text fields hold the truth. Dragging on a map only adds to them.

import { byId, find, inputOf } from "../../shared/core/find.js";
import { describeLimits } from "../../shared/parts/labels.js";

const NUMBERS = /** @type {const} */ (["max_mean_drive", "max_warming_c"]);
const MASKS = /** @type {const} */ ([["dead_leds", "pattern"], ["region", "target"]]); // and the map that each is marked on

/** @param {string} text @param {string} what */
function parse(text, what) {
  const items = text.split(";").filter((item) => item.trim());
  const boxes = items.map((item) => item.trim().split(/[\s,]+/).map(Number));
  if (boxes.flat().some((value) => !Number.isInteger(value) || value < 0)) {
    throw new Error(`Write ${what} as "row, column" or "top, left, bottom, right", with semicolons between them.`);
  }
  return boxes;
}

export class LimitsForm {
  #box = find(document, "#limits", HTMLDetailsElement);
  #usualWarming;

  /** @param {import("./panels.js").Panels} panels @param {() => void} onChange */
  constructor(panels, onChange) {
    this.#usualWarming = panels.light.max_warming_c;
    if (this.#usualWarming) inputOf(this.#box, "max_warming_c").placeholder = String(this.#usualWarming);
    this.#summarise({});
    this.panels = panels;
    this.onChange = onChange;
    this.#box.addEventListener("change", onChange);
    this.#box.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || !(event.target instanceof HTMLInputElement)) return;
      event.preventDefault(); // which would start a verification
      onChange();
    });
    this.#box.addEventListener("invalid", () => (this.#box.open = true), true); // or the browser cannot point at it
    this.#box.addEventListener("toggle", () => this.#startMarking());
    for (const [name] of MASKS) {
      const button = byId(`mark-${name}`);
      button.onclick = () => this.#startMarking(button.ariaPressed === "true" ? undefined : name);
    }
  }

  /** As the API takes them. */
  get value() {
    /** @type {Api.Limits} */
    const limits = {};
    for (const name of NUMBERS) if (inputOf(this.#box, name).value) limits[name] = inputOf(this.#box, name).valueAsNumber;
    for (const [name] of MASKS) {
      const boxes = parse(inputOf(this.#box, name).value, name === "region" ? "the region" : "dead LEDs");
      if (boxes.length) limits[name] = boxes;
    }
    this.#summarise(limits);
    return limits;
  }

  set value(limits) {
    for (const name of NUMBERS) inputOf(this.#box, name).value = String(limits[name] ?? "");
    for (const [name] of MASKS) inputOf(this.#box, name).value = (limits[name] ?? []).map((box) => box.join(", ")).join("; ");
    this.#summarise(limits);
    this.#startMarking();
  }

  /** @param {Api.Limits} limits */
  #summarise(limits) {
    byId("limits-summary").textContent = describeLimits({ max_warming_c: this.#usualWarming, ...limits }) || "none";
  }

  /** @param {string} [chosen] */
  #startMarking(chosen) {
    for (const [name, map] of MASKS) {
      const field = inputOf(this.#box, name);
      /** @param {number[]} box */
      const add = (box) => {
        field.value = [field.value.trim(), box.join(", ")].filter(Boolean).join("; ");
        this.onChange();
      };
      byId(`mark-${name}`).ariaPressed = String(name === chosen);
      this.panels[map].marker.listen(name === chosen ? add : undefined);
    }
  }
}
