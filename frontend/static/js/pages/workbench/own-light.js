// The dialog that runs a member's own light: a pattern, a film or a pulse train.

import { ApiError, post } from "../../shared/core/api.js";
import { element, offerDialog, onSubmit, say } from "../../shared/core/dom.js";
import { around, byId, find, findAll, inputOf, selectOf } from "../../shared/core/find.js";

export class OwnLightDialog {
  #dialog = find(document, "#own-light", HTMLDialogElement);
  #form = find(this.#dialog, "form", HTMLFormElement);
  #file = inputOf(this.#form, "file");
  #timing = selectOf(this.#form, "timing");
  /**
   * How to read the file, where the server has had to ask.
   * @type {Record<string, string>}
   */
  #choices = {};
  #sending = new AbortController();

  /**
   * @param {Api.Setup} setup
   * @param {() => Api.Named | undefined} selectedTarget
   * @param {(experiment: Api.Experiment) => void} onStarted
   */
  constructor(setup, selectedTarget, onStarted) {
    inputOf(this.#form, "drive").valueAsNumber = setup.light.white_drive;
    offerDialog("own-light", () => this.#open(selectedTarget()));
    this.#dialog.onclose = () => this.#sending.abort();
    this.#form.onchange = ({ target }) => {
      if (target === this.#file || target === this.#timing) this.#forget();
      this.#showFields();
    };
    onSubmit(this.#form, async (data) => {
      const experiment = await this.#send(data);
      this.#dialog.close();
      onStarted(experiment);
    });
  }

  /**
   * It starts from the workbench's choices, and otherwise stays as it was left.
   * @param {Api.Named | undefined} target
   */
  #open(target) {
    const [controls, scored] = [byId("controls"), inputOf(this.#form, "target")];
    this.#sending = new AbortController();
    selectOf(this.#form, "engine").value = selectOf(controls, "engine").value;
    inputOf(this.#form, "trials").value = inputOf(controls, "trials").value;
    inputOf(this.#form, "private").checked = inputOf(controls, "private").checked;
    scored.value = String(target?.id ?? "");
    scored.disabled = around(scored, "label").hidden = !target;
    find(around(scored, "label"), "b").textContent = target?.name ?? "";
    this.#forget();
    this.#showFields();
  }

  #forget() {
    this.#choices = {};
    byId("light-options").replaceChildren();
    say(find(this.#form, ".error"));
  }

  #showFields() {
    const [timing, hasFile] = [this.#timing.value, Boolean(this.#file.files?.length)];
    const { needs = "", help = "" } = this.#timing.selectedOptions[0].dataset;
    for (const input of findAll(this.#form, "[data-timing] input", HTMLInputElement)) {
      input.disabled = around(input, "label").hidden = !needs.split(" ").includes(input.name) || (input.name === "drive" && hasFile);
    }
    this.#file.required = !["held", "pulses"].includes(timing);
    byId("timing-help").textContent = help;
  }

  /** @param {FormData} data */
  async #send(data) {
    data.delete("timing");
    for (const [name, value] of [...data]) if (!(value instanceof File ? value.name : value)) data.delete(name);
    for (const [name, value] of Object.entries(this.#choices)) data.set(name, value);
    byId("light-options").replaceChildren();
    try {
      return await post("experiments/play/", data, this.#sending.signal);
    } catch (error) {
      if (error instanceof ApiError) byId("light-options").replaceChildren(...error.options.map((option) => this.#button(option)));
      throw error;
    }
  }

  /** @param {Api.Option} option */
  #button({ label, choices }) {
    const onclick = () => {
      Object.assign(this.#choices, choices);
      find(this.#form, ".primary").focus();
      this.#form.requestSubmit();
    };
    return element("button", { type: "button", onclick }, label);
  }
}
