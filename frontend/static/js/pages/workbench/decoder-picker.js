// Choosing among a setup's prepared decoders, and the others that it has.

import { element } from "../../shared/core/dom.js";
import { around, byId, find, findAll, selectById } from "../../shared/core/find.js";
import { decoderLabel } from "../../shared/parts/labels.js";

export class DecoderPicker {
  #radios = findAll(byId("controls"), "[name=decoder]", HTMLInputElement);
  #stored = selectById("stored-decoder");
  /** @type {Api.Setup["default_decoders"]} */
  #byKind = {};
  /** Whether none is to be selected until the user picks one. */
  #isWaiting = false;

  /** @param {() => void} onPick */
  constructor(onPick) {
    for (const radio of this.#radios) radio.onchange = onPick;
    this.#stored.onchange = () => {
      this.#check("stored");
      onPick();
    };
  }

  /** @param {string} [value] */
  #check(value) {
    for (const radio of this.#radios) radio.checked = radio.value === value;
  }

  /** What the API takes, or undefined while there is no decoder. */
  get value() {
    const checked = this.#radios.find((radio) => radio.checked)?.value;
    return (checked === "stored" ? this.#stored.value : checked) || undefined;
  }

  /**
   * `name` is a stored decoder's, or a kind.
   * @param {string} name
   */
  select(name) {
    const kind = Object.keys(this.#byKind).find((each) => [each, this.#byKind[each]].includes(name));
    if (!kind) this.#stored.value = name;
    this.#check(kind ?? "stored");
  }

  /** For a decoder that is gone. No other silently takes its place. */
  clear() {
    this.#check();
    this.#isWaiting = true;
  }

  /**
   * Enable those that are ready. Returns whether that changed the one selected.
   * @param {Api.Setup} setup
   */
  offer(setup) {
    const [before, other] = [this.value, this.#stored.value];
    this.#byKind = Object.fromEntries(Object.entries(setup.default_decoders).filter(([kind]) => this.#radios.some(({ value }) => value === kind)));
    const others = setup.decoders.filter(({ name }) => !Object.values(this.#byKind).includes(name)).reverse();
    if (String(others.map(({ name }) => name)) !== String([...this.#stored.options].map(({ value }) => value))) {
      this.#stored.replaceChildren(...others.map((each) => element("option", { value: each.name }, decoderLabel(each))));
      if (other) this.#stored.value = other;
    }
    around(this.#stored, ".choice").hidden = !others.length;
    const prepared = this.#radios.filter((radio) => radio.value !== "stored");
    for (const radio of prepared) {
      radio.disabled = !this.#byKind[radio.value];
      find(around(radio, ".choice"), ".badge").hidden = !radio.disabled;
    }
    if (before && !this.value) this.clear();
    if (!before && !this.#isWaiting) this.#check(prepared.find((radio) => !radio.disabled)?.value);
    return this.value !== before;
  }
}
