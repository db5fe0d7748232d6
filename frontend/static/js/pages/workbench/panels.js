// The four maps: target, pattern, evoked and their difference.

import { byId, embedded } from "../../shared/core/find.js";
import { outlinesOf, showForecast } from "../../shared/plots/forecast.js";
import { mean, subtract } from "../../shared/plots/grids.js";
import { chosenScale, differenceScale, HeatMap, lightScale, rateScale, roundTop, topRate, View } from "../../shared/plots/heatmap.js";
import { Warming } from "./warming.js";

/**
 * @typedef {object} Shown
 * @property {Record<Api.Scale, GappyRows> & { kind: Api.TargetKind, notes: string[] }} [target]
 * @property {boolean} [hasTarget] False if none is to come.
 * @property {string} [note]
 * @property {Rows} [pattern]
 * @property {number} [patternId] If the pattern is a stored one.
 * @property {Api.Rates} [evoked]
 * @property {Api.Prediction} [forecast]
 * @property {Api.Limits} [limits]
 * @property {Api.Rates[]} [peers]
 * @property {{ pattern?: string, evoked?: string }} [captions]
 * @property {{ target?: string, pattern?: string, evoked?: string }} [waiting] What stands in the place of a map that is missing.
 */

export class Panels {
  /** @type {Shown} */
  #shown = {};
  /** @type {{ evoked: Rows, target: GappyRows, rows: GappyRows } | undefined} */
  #difference;
  /** @type {Record<Api.TargetKind, string>} */
  #kinds = embedded("target-kinds");

  /** @param {Api.Setup} setup */
  constructor(setup) {
    this.settings = setup.settings;
    this.light = setup.light;
    this.view = View.of(setup.settings);
    this.warming = new Warming(setup, this.view);
    this.target = new HeatMap("target", this.view);
    this.pattern = new HeatMap("pattern", this.view);
    this.evoked = new HeatMap("evoked", this.view);
    this.difference = new HeatMap("difference", this.view);
    byId("scale").addEventListener("change", () => this.show(this.#shown));
  }

  /**
   * The colour scale suits the target and the typical one of `peers`, so it holds still between them.
   * @param {Shown} shown
   */
  show(shown) {
    this.#shown = shown;
    const { target, hasTarget = true, note, pattern, evoked, forecast, limits = {}, peers = [], captions = {}, waiting = {} } = shown;
    const [scale, { bin_um: binUm, led_pitch_um: pitchUm }] = [chosenScale(), this.settings];
    const trialTops = peers.map((trial) => topRate(trial[scale]));
    const top = roundTop([target ? topRate(target[scale]) : 0, trialTops.length ? mean(trialTops) : 0]);

    this.target.figure.hidden = this.difference.figure.hidden = !hasTarget;
    if (target) this.target.show(target[scale], binUm, rateScale(top), "", { boxes: limits.region, boxColour: "#fff", outlines: outlinesOf(forecast) });
    else this.target.clear(waiting.target ?? "…");
    if (pattern) this.pattern.show(pattern, pitchUm, lightScale(pattern), captions.pattern, { boxes: limits.dead_leds, boxColour: "#ff4d5e" });
    else this.pattern.clear(waiting.pattern ?? "…");
    if (evoked && (target || !hasTarget)) this.evoked.show(evoked[scale], binUm, rateScale(top), captions.evoked);
    else this.evoked.clear(waiting.evoked ?? "…");
    if (evoked && target) this.difference.show(this.#subtract(evoked[scale], target[scale]), binUm, differenceScale(top), forecast && "predicted");
    else this.difference.clear("Red is too much activity, and blue too little.");
    showForecast(forecast);
    void this.warming.show(shown.patternId);
    byId("notes").textContent = [note, ...(target ? [`The target's kind: ${this.#kinds[target.kind].toLowerCase()}.`, ...target.notes] : [])].filter(Boolean).join(" ");
  }

  /** @param {Rows} evoked @param {GappyRows} target */
  #subtract(evoked, target) {
    if (this.#difference?.evoked !== evoked || this.#difference.target !== target) {
      this.#difference = { evoked, target, rows: subtract(evoked, target) };
    }
    return this.#difference.rows;
  }
}
