// The upload dialog. The server reads the file again after each change, and says how it did.

import { inOwnWords, post } from "../../../shared/core/api.js";
import { element, offerDialog, onSubmit, say } from "../../../shared/core/dom.js";
import { around, byId, fieldsOf, find, inputOf, selectOf } from "../../../shared/core/find.js";
import { blanked } from "../../../shared/plots/grids.js";
import { HeatMap, LIGHT, lightScale, rateScale, roundTop, topRate, View } from "../../../shared/plots/heatmap.js";
import { HeldFiles } from "./held.js";
import { SheetView } from "./sheet.js";

const VIEW_PIXEL_UM = 25; // of cortex, for one pixel of the eye's field
/**
 * A change to the first of each of these makes the others stale.
 * @type {Record<string, string[] | undefined>}
 */
const DEPENDENTS = { layout: ["roles", "range"], range: ["labels", "gaps"], labels: ["range"] };
const WAITING = "Choose a file to see how it is read. Nothing is stored until you upload it.";

export class UploadDialog {
  #form = find(byId("upload"), "form", HTMLFormElement);
  #file = inputOf(this.#form, "file");
  #positions = inputOf(this.#form, "positions");
  /**
   * What the user has chosen. The other fields only show what the server settled on.
   * @type {Record<string, string>}
   */
  #asked = {};
  /** The names among those that came with an option, and were not typed. */
  #offered = new Set();
  #held = { upload: new HeldFiles(this.#file), positions_upload: new HeldFiles(this.#positions) };
  #sheet = new SheetView((name, value) => this.#choose(name, value));
  #turn = 0;
  /** Closing the dialog stops what it has sent, and the server then stores nothing. */
  #sending = new AbortController();

  /** @param {Api.Setup} setup @param {(target: Api.Target) => unknown} onStored */
  constructor(setup, onStored) {
    this.setup = setup;
    this.map = new HeatMap("reading", View.of(setup.settings));
    offerDialog("upload", () => this.#reset());
    const dialog = find(document, "#upload", HTMLDialogElement);
    dialog.onclose = () => {
      this.#sending.abort();
      this.#release();
    };
    this.#form.onchange = ({ target }) => {
      if (target instanceof HTMLInputElement || target instanceof HTMLSelectElement) this.#choose(target.name, target.value);
    };
    this.#form.onkeydown = (event) => {
      const { key, target } = event;
      if (key !== "Enter" || !(target instanceof HTMLInputElement) || !target.closest("#choices")) return;
      event.preventDefault(); // which would store the file unseen
      this.#choose(target.name, target.value);
    };
    onSubmit(this.#form, async () => {
      await onStored(await this.#send("targets/"));
      dialog.close();
    });
  }

  /** @param {string} name @param {string} value */
  #choose(name, value) {
    if (["name", "private", "target_kind"].includes(name) || this.#asked[name] === value) return;
    if (["file", "variable", "kind"].includes(name)) this.#asked = {};
    if (name === "file") {
      this.#positions.value = "";
      this.#release();
    }
    if (name === "positions") this.#held.positions_upload.release();
    if (name === "index" && this.#offered.has("last_index")) delete this.#asked.last_index;
    for (const stale of DEPENDENTS[name] ?? []) delete this.#asked[stale];
    this.#offered.delete(name);
    if (byId("choices").querySelector(`[name=${name}]`)) this.#asked[name] = value;
    void this.#preview();
  }

  #reset() {
    this.#form.reset();
    this.#sending = new AbortController();
    this.#asked = {};
    this.#turn++;
    this.#show({});
  }

  #release() {
    for (const files of Object.values(this.#held)) files.release();
  }

  /**
   * @template {"targets/" | "targets/preview/"} Path
   * @param {Path} path
   * @param {boolean} [mayRetry]
   * @returns {Promise<Api.Answer<Api.Posts, Path>>}
   */
  async #send(path, mayRetry = true) {
    const data = new FormData(this.#form);
    for (const { name } of fieldsOf(byId("choices"))) data.set(name, this.#asked[name] ?? "");
    for (const name of ["file", "positions"]) data.delete(name);
    for (const [name, files] of Object.entries(this.#held)) data.set(name, (await files.id(this.#sending.signal)) ?? "");
    data.set("setup", this.setup.name);
    return post(path, data, this.#sending.signal).catch((error) => {
      if (!mayRetry || !error.message.includes("no longer held")) throw error;
      this.#release();
      return this.#send(path, false);
    });
  }

  async #preview() {
    const turn = ++this.#turn;
    if (!this.#file.files?.length) return this.#show({});
    this.#form.ariaBusy = "true";
    if (!byId("reading-notes").textContent) this.map.clear("Reading…");
    const choices = Object.fromEntries(Object.entries(this.#asked).filter(([, value]) => value !== ""));
    const answer = await this.#send("targets/preview/").catch((error) => ({ problem: error.message, choices }));
    if (turn === this.#turn) this.#show(answer);
  }

  /** @param {Partial<Api.Preview>} preview */
  #show({ variables = {}, choices = {}, notes = [], problem, options = [], table, map, pattern }) {
    const [variable, mask] = [selectOf(this.#form, "variable"), selectOf(this.#form, "mask")];
    this.#form.ariaBusy = "false";
    const listed = Object.entries(variables);
    variable.replaceChildren(...listed.map(([value, about]) => element("option", { value }, value ? `${value}: ${about}` : about)));
    mask.replaceChildren(element("option", { value: "" }, "None"), ...listed.map(([value]) => element("option", { value }, value)));
    this.#sheet.show(table, String(choices.roles ?? ""));
    for (const field of [this.#positions, ...fieldsOf(byId("choices"))]) {
      const [asked, settled] = [this.#asked[field.name] ?? "", choices[field.name] ?? ""];
      around(field, "label").hidden = field.name === "roles" ? Boolean(table) || !("roles" in choices) : !(field.name in choices) && asked === "";
      if (field instanceof HTMLSelectElement) field.value = asked || String(settled);
      else if (field.type !== "file") {
        // What is being typed must survive an answer that comes meanwhile.
        if (field !== document.activeElement) field.value = asked;
        field.placeholder = typeof settled === "number" ? String(Number(settled.toPrecision(7))) : settled;
      }
    }
    around(variable, "label").hidden = !listed.some(([name]) => name);
    say(find(this.#form, ".error"), problem && inOwnWords(problem));
    byId("options").replaceChildren(...options.map((option) => this.#button(option)));
    this.#draw(map && blanked(map), pattern, problem);
    const peak = map && `Its peak is ${Math.max(...map.rates_hz.map((row) => Math.max(...row))).toPrecision(3)} Hz per bin.`;
    byId("reading-notes").textContent = inOwnWords([...notes, peak].filter(Boolean).join("\n"));
  }

  /** @param {Api.Option} option */
  #button({ label, choices }) {
    const onclick = () => {
      Object.assign(this.#asked, choices);
      for (const name of Object.keys(choices)) this.#offered.add(name);
      find(this.#form, ".primary").focus();
      void this.#preview();
    };
    return element("button", { type: "button", onclick }, label);
  }

  /**
   * @param {Record<Api.Scale, GappyRows> | null | undefined} map
   * @param {Rows | null | undefined} pattern
   * @param {string | undefined} problem
   */
  #draw(map, pattern, problem) {
    const { bin_um: binUm, led_pitch_um: pitchUm, led_count: leds } = this.setup.settings;
    const outline = { squares: [{ sideUm: leds * pitchUm, colour: "#4cc9ff" }] };
    if (map) this.map.show(map.rates_hz, binUm, rateScale(roundTop([topRate(map.rates_hz)])), "under the array's outline", outline);
    else if (pattern && new FormData(this.#form).get("kind") !== "picture") this.map.show(pattern, VIEW_PIXEL_UM, { ...LIGHT, unit: "brightness" }, "the part over the map");
    else if (pattern) this.map.show(pattern, pitchUm, lightScale(pattern), "on the LEDs");
    else this.map.clear(problem ? "It cannot be read yet." : WAITING);
  }
}
