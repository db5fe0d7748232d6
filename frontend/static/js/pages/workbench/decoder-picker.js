// Choosing among a setup's prepared decoders, and those that the lab trained or uploaded.

import { byId, element } from "../../shared/core/dom.js";

export const decoderLabel = ({ name, transfer }) => (transfer ? `${name} (transfer)` : name);

export class DecoderPicker {
  #radios = byId("controls").elements.decoder;
  #stored = byId("stored-decoder");
  #byKind = {};
  /** Whether none is to be selected until the user picks one. */
  #isWaiting = false;

  constructor(onPick) {
    for (const radio of this.#radios) radio.onchange = onPick;
    this.#stored.onchange = () => {
      this.#radios.value = "stored";
      onPick();
    };
  }

  /** What the API takes, or undefined while there is no decoder. */
  get value() {
    return (this.#radios.value === "stored" ? this.#stored.value : this.#radios.value) || undefined;
  }

  /** `name` is a stored decoder's, or a kind. */
  set value(name) {
    const kind = Object.keys(this.#byKind).find((each) => [each, this.#byKind[each]].includes(name));
    if (!kind) this.#stored.value = name;
    this.#radios.value = kind ?? "stored";
  }

  /** For a decoder that is gone. No other silently takes its place. */
  clear() {
    for (const radio of this.#radios) radio.checked = false;
    this.#isWaiting = true;
  }

  /** Enable those that are ready. Returns whether that changed the one selected. */
  offer(setup) {
    const [before, stored] = [this.value, this.#stored.value];
    this.#byKind = setup.default_decoders;
    const others = setup.decoders.filter(({ name }) => !Object.values(this.#byKind).includes(name)).reverse();
    if (String(others.map(({ name }) => name)) !== String([...this.#stored.options].map(({ value }) => value))) {
      this.#stored.replaceChildren(...others.map((each) => element("option", { value: each.name }, decoderLabel(each))));
      if (stored) this.#stored.value = stored;
    }
    this.#stored.closest(".choice").hidden = !others.length;
    const prepared = [...this.#radios].filter((radio) => radio.value !== "stored");
    for (const radio of prepared) {
      radio.disabled = !this.#byKind[radio.value];
      radio.parentElement.querySelector(".badge").hidden = !radio.disabled;
    }
    if (before && !this.value) this.clear();
    if (!before && !this.#isWaiting) this.#radios.value = prepared.find((radio) => !radio.disabled)?.value;
    return this.value !== before;
  }
}
