// The light's power and heat, and the map of how much it would warm the cortex.

import { get } from "../../shared/core/api.js";
import { say, showFacts } from "../../shared/core/dom.js";
import { byId, find } from "../../shared/core/find.js";
import { milliwatts, percent } from "../../shared/parts/labels.js";
import { HeatMap } from "../../shared/plots/heatmap.js";
import { ramp } from "../../shared/plots/theme.js";

const COLOURS = ramp(["#fff7ec", "#fdd49e", "#fc8d59", "#d7301f", "#7f0000"]);

export class Warming {
  #section = byId("warming");
  /** @type {number | undefined} */
  #pattern;

  /** @param {Api.Setup} setup @param {import("../../shared/plots/heatmap.js").View} view */
  constructor(setup, view) {
    this.setup = setup;
    this.map = new HeatMap("warming-map", view);
  }

  /** @param {number | undefined} pattern Its id. Without one, the section is hidden. */
  async show(pattern) {
    if (pattern === this.#pattern) return;
    this.#pattern = pattern;
    if (!pattern) return void (this.#section.hidden = true);
    const warming = await get(`patterns/${pattern}/warming/`).catch(() => undefined);
    if (pattern !== this.#pattern) return;
    this.#section.hidden = !warming;
    if (warming) this.#draw(warming);
    else this.#pattern = undefined; // its cortex is not built yet, or the page has said what is wrong
  }

  /** @param {Api.Warming} warming */
  #draw({ emitted_mw: emitted, heat_mw: heat, warming_c: most, warming_map_c: rows }) {
    const { light: { max_warming_c: limit }, settings } = this.setup;
    showFacts(find(this.#section, "dl"), {
      "Emitted light": `${milliwatts(emitted)} mW, while the LEDs are on`,
      Heat: `${milliwatts(heat)} mW, with LEDs that are ${percent(settings.efficiency)} efficient`,
      Warming: `${most.toFixed(2)} °C at the hottest point, if this light went on for good`,
      "Default limit": limit ? `${limit} °C` : "none, since this setup's light is a convention",
    });
    say(find(this.#section, ".error"), limit && most > limit ? `This light is over the limit of ${limit} °C. It is simulated all the same, but an implant should not show it.` : "");
    this.map.show(rows, settings.led_pitch_um, { colorscale: COLOURS, zmin: 0, zmax: Math.max(Math.ceil(most * 10) / 10, 0.1), unit: "°C" });
  }
}
