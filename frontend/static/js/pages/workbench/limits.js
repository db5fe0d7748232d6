// The limits of a decode: mean light, dead LEDs and a region of interest.
// The text fields hold the truth. Dragging on a map only adds to them.

import { byId, plural } from "../../shared/core/dom.js";

const MASKS = { dead_leds: "pattern", region: "target" }; // and the map that each is marked on

function parse(text, what) {
  const items = text.split(";").filter((item) => item.trim());
  const boxes = items.map((item) => item.trim().split(/[\s,]+/).map(Number));
  if (boxes.flat().some((value) => !Number.isInteger(value) || value < 0)) {
    throw new Error(`Write ${what} as "row, column" or "top, left, bottom, right", with semicolons between them.`);
  }
  return boxes;
}

export function describeLimits({ max_mean_drive: most, dead_leds: dead, region }) {
  const parts = [most && `mean drive ≤ ${most}`, dead && plural(dead.length, "dead area"), region && "a region of interest"];
  return parts.filter(Boolean).join(", ");
}

export class LimitsForm {
  #fields = byId("controls").elements;

  constructor(panels, onChange) {
    this.panels = panels;
    this.onChange = onChange;
    byId("limits").addEventListener("change", onChange);
    byId("limits").addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || event.target.tagName !== "INPUT") return;
      event.preventDefault(); // which would start a verification
      onChange();
    });
    byId("limits").addEventListener("invalid", () => (byId("limits").open = true), true); // or the browser cannot point at it
    byId("limits").addEventListener("toggle", () => this.#startMarking());
    for (const name in MASKS) {
      const button = byId(`mark-${name}`);
      button.onclick = () => this.#startMarking(button.ariaPressed === "true" ? undefined : name);
    }
  }

  /** As the API takes them. */
  get value() {
    const limits = {};
    if (this.#fields.max_mean_drive.value) limits.max_mean_drive = this.#fields.max_mean_drive.valueAsNumber;
    for (const name in MASKS) {
      const boxes = parse(this.#fields[name].value, name === "region" ? "the region" : "dead LEDs");
      if (boxes.length) limits[name] = boxes;
    }
    byId("limits-summary").textContent = describeLimits(limits) || "none";
    return limits;
  }

  set value(limits) {
    this.#fields.max_mean_drive.value = limits.max_mean_drive ?? "";
    for (const name in MASKS) this.#fields[name].value = (limits[name] ?? []).map((box) => box.join(", ")).join("; ");
    byId("limits-summary").textContent = describeLimits(limits) || "none";
    this.#startMarking();
  }

  #startMarking(chosen) {
    for (const [name, map] of Object.entries(MASKS)) {
      const field = this.#fields[name];
      const add = (box) => {
        field.value = [field.value.trim(), box.join(", ")].filter(Boolean).join("; ");
        this.onChange();
      };
      byId(`mark-${name}`).ariaPressed = String(name === chosen);
      this.panels[map].marker.listen(name === chosen ? add : undefined);
    }
  }
}
