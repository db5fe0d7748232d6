// An experiment, live or finished. All it knows comes from its socket, so a reload loses nothing.

import { API, follow, get, isFinished, isGone, post } from "../../../shared/core/api.js";
import { element, onClick, plural, when } from "../../../shared/core/dom.js";
import { buttonById, byId, chosenIn, inputById, selectById } from "../../../shared/core/find.js";
import { pause } from "../../../shared/core/live.js";
import { complain, reporter, showDownloads, showJob, showTitle } from "../../../shared/parts/heading.js";
import { describeLimits, isFilm, lightLabel, patternCaption } from "../../../shared/parts/labels.js";
import { CONTROLS, showScores } from "../../../shared/parts/scores.js";
import { blanked, meanOf } from "../../../shared/plots/grids.js";
import { chosenScale } from "../../../shared/plots/heatmap.js";
import { showTuning } from "./tuning.js";

/**
 * @typedef {object} Parts
 * @property {import("../panels.js").Panels} panels
 * @property {import("./player.js").Player} player
 * @property {import("./spikes.js").Spikes} spikes
 * @property {import("./confirmation.js").Confirmation} confirmation
 * @property {import("./about.js").About} about
 * @property {Start} start
 */
/**
 * What has come so far for the target that is shown.
 * @typedef {object} Received
 * @property {number} index
 * @property {Api.Outcome[]} trials
 * @property {Record<string, Api.Outcome | undefined>} controls
 * @property {Record<string, Api.AnyScores>} scores
 * @property {Set<string>} fetched
 * @property {Set<string>} damaged
 * @property {Record<Api.Scale, GappyRows> & { notes: string[] }} [target]
 * @property {Rows} [pattern]
 * @property {number} [patternId]
 */

const OWN_PARTS = ["shown-target", "trial-picker", "scores", "tuning", "job"];

/** @param {Api.Experiment} state */
function noteOn(state) {
  const parts = [state.light?.description, isFilm(state) && "The evoked map is the mean over all that time.", !state.targets.length && "It has no target, so it has no scores."];
  return parts.filter(Boolean).join(" ");
}

/** @param {number} index @returns {Received} */
const nothingYet = (index) => ({ index, trials: [], controls: {}, scores: {}, fetched: new Set(), damaged: new Set() });

export class ExperimentView {
  #isOpen = true;
  #shown = nothingYet(0);
  #parts;
  /** @type {Api.Experiment | null} */
  #state = null;
  #condition = "decoded";
  /** @type {number | null} */
  #trial = null; // null follows the newest
  #stop = () => {};
  #frame = 0;
  #told = "";

  /**
   * `onLoad` gets the experiment's state once it is known.
   * @param {number} id
   * @param {Parts} parts
   * @param {(state: Api.Experiment) => void} onLoad
   */
  constructor(id, parts, onLoad) {
    this.id = id;
    this.#parts = parts;
    this.onLoad = onLoad;
    inputById("mean").checked = false;
    parts.about.onState = (state) => this.#update(state);
    onClick(buttonById("cancel"), () => post(`experiments/${id}/cancel/`));
    onClick(buttonById("resume"), async () => this.#update(await post(`experiments/${id}/resume/`)));
    byId("shown-target").onchange = () => this.#watch(selectById("shown-target").selectedIndex);
    byId("scale").onchange = byId("scope").onchange = () => this.#schedule();
    inputById("mean").onchange = () => this.#showCondition("decoded");
    byId("trial").oninput = () => {
      this.#trial = inputById("trial").valueAsNumber - 1;
      inputById("mean").checked = false;
      this.#showCondition("decoded");
    };
    this.#watch(0);
    void this.#followEnded();
  }

  /** Its socket closes when it ends, but it can still be resumed, changed or hidden elsewhere. */
  async #followEnded() {
    const report = reporter();
    for (await pause(); this.#isOpen; await pause()) {
      const before = this.#state;
      if (!before || !isFinished(before)) continue;
      try {
        const state = await get(`experiments/${this.id}/`);
        report();
        if (before === this.#state) this.#update(state);
      } catch (error) {
        if (this.#isOpen) report(error);
        if (isGone(error)) return;
      }
    }
  }

  /**
   * With a state that came from the API.
   * @param {Api.Experiment} state
   */
  #update(state) {
    if (state.id !== this.id || !this.#isOpen || JSON.stringify(state) === this.#told) return;
    this.#told = JSON.stringify(state);
    const before = this.#state;
    const isStale = before && isFinished(before) && (state.status !== before.status || state.progress !== before.progress || state.damaged !== before.damaged);
    if (isStale) this.#watch(this.#shown.index);
    this.#receive({ ...state, type: "state" });
  }

  close() {
    this.#stop();
    this.#isOpen = false;
    cancelAnimationFrame(this.#frame);
    for (const id of OWN_PARTS) byId(id).hidden = true;
    this.#parts.player.hide();
    this.#parts.spikes.hide();
    this.#parts.confirmation.hide();
    this.#parts.about.hide();
  }

  /** @param {number} index */
  #watch(index) {
    this.#stop();
    this.#shown = nothingYet(index);
    this.#stop = follow(this.id, index, (message) => this.#receive(message), complain);
  }

  /** @param {string} condition */
  #showCondition(condition) {
    this.#condition = condition;
    this.#schedule();
  }

  /** @param {Api.Message} message */
  #receive(message) {
    const shown = this.#shown;
    if (message.type === "state") {
      if (!this.#state) this.#introduce(message);
      this.#state = message;
      this.#fetchMaps(message);
    } else {
      if (message.damaged) shown.damaged.add(message.type === "trial" ? `trial ${message.trial + 1}` : CONTROLS[message.condition].toLowerCase());
      if (message.type === "trial") shown.trials[message.trial] = message;
      else if (!message.damaged) shown.controls[message.condition] = message;
      if (message.target_scores) shown.scores[message.condition] = message.target_scores;
    }
    this.#schedule();
  }

  /** @param {Api.Experiment} state */
  #fetchMaps({ id, targets, light }) {
    const [shown, entry] = [this.#shown, targets.at(this.#shown.index)];
    /** @param {Rows | null} pattern @param {number | null} patternId */
    const keep = (pattern, patternId) => (pattern ? Object.assign(shown, { pattern, patternId }) : shown.fetched.delete("pattern"));
    if (entry) this.#fetchOnce("target", () => get(`targets/${entry.id}/`).then((target) => (shown.target = { ...blanked(target), notes: target.notes })));
    const pattern = entry?.pattern;
    if (light) this.#fetchOnce("pattern", () => get(`experiments/${id}/maps/`).then((maps) => keep(maps.pattern, maps.pattern_id)));
    else if (pattern) this.#fetchOnce("pattern", () => get(`patterns/${pattern}/`).then((found) => keep(found.pattern, found.id)));
  }

  /** @param {string} name @param {() => Promise<unknown>} load */
  #fetchOnce(name, load) {
    const { fetched } = this.#shown;
    if (fetched.has(name)) return;
    fetched.add(name);
    load().then(
      () => this.#schedule(),
      (error) => {
        fetched.delete(name);
        if (this.#isOpen) complain(error);
      },
    );
  }

  /** @param {Api.Experiment} state */
  #showHeading(state) {
    const size = `${state.targets.length ? `${plural(state.targets.length, "target")} × ` : ""}${plural(state.trials, "trial")}`;
    const caveats = [state.transfer && "a transfer: the decoder was trained on another cortex", describeLimits(state.limits), state.overheats && "too warm for an implant"];
    const facts = [`Experiment ${state.id}`, `${size} in ${state.engine}`, ...caveats, state.imported && "imported", state.owner, when(state.created)];
    showTitle(state.title, facts.filter(Boolean).join(" · "), state.private);
  }

  /** @param {Api.Experiment} state */
  #introduce(state) {
    byId("shown-target").replaceChildren(...state.targets.map(({ name }) => element("option", {}, name)));
    byId("shown-target").hidden = byId("scope").hidden = state.targets.length < 2;
    this.onLoad(state);
  }

  // Messages can come faster than maps can be drawn.
  #schedule() {
    cancelAnimationFrame(this.#frame);
    this.#frame = requestAnimationFrame(() => this.#isOpen && this.#state && this.#draw(this.#state));
  }

  /** @param {Api.Experiment} state */
  #draw(state) {
    const [shown, { start }] = [this.#shown, this.#parts];
    const trial = Math.min(this.#trial ?? Infinity, shown.trials.length - 1);
    const control = shown.controls[this.#condition];
    const mayControl = start.administrator || start.user === state.owner;
    showJob(state, mayControl);
    this.#showHeading(state);
    this.#parts.about.show(state, mayControl);
    if (state.error) complain(state.error);
    else if (shown.damaged.size) complain(`The stored file is damaged for: ${[...shown.damaged].join(", ")}. The scores are from when it was whole. Reproduce runs it all again.`);
    this.#drawMaps(state, trial, control);
    this.#parts.confirmation.show(state, shown.index);
    this.#drawScores(state, control ? this.#condition : "decoded");

    byId("trial-picker").hidden = shown.trials.length < 2;
    Object.assign(byId("trial"), { max: shown.trials.length, value: trial + 1 });
    this.#offerDownloads(state, trial);
    this.#drawTime(state, trial, Boolean(control));
  }

  /** @param {Api.Experiment} state @param {number} trial */
  #offerDownloads(state, trial) {
    const shown = this.#shown;
    const pattern = !state.light && state.targets[shown.index].pattern;
    const own = `${API}experiments/${state.id}/`;
    /** @param {string} kind */
    const figure = (kind) => trial >= 0 && `${own}figure/${kind}/?target_index=${shown.index}&blurred=${chosenScale() === "blurred_hz"}`;
    showDownloads({
      "Figure (PNG)": figure("png"),
      "Figure (SVG)": figure("svg"),
      "Scores (CSV)": state.scores && `${own}scores/`,
      Pattern: pattern ? `${API}patterns/${pattern}/array/` : "",
      Light: state.light && `${own}arrays/light/`,
      "For Mozaik": shown.pattern && !isFilm(state) && !this.#parts.panels.light.mozaik_misfit && `${own}mozaik-images/`,
      "All arrays": (state.scores || trial >= 0) && state.arrays.all,
      "Spikes (NWB)": trial >= 0 && `${own}nwb/?target_index=${shown.index}`,
      Bundle: state.status === "done" && `${own}bundle/`,
    });
  }

  /** @param {Api.Experiment} state @param {number} trial @param {boolean} showsControl */
  #drawTime(state, trial, showsControl) {
    const [{ index, trials }, { player, spikes }] = [this.#shown, this.#parts];
    // While trials stream in, the spikes wait and the film shows their mean: fetching each trial's would slow the run.
    const isSettled = trial >= 0 && (this.#trial !== null || isFinished(state));
    const [isDamaged, isMean] = [trials[trial]?.damaged, inputById("mean").checked];
    if (showsControl || (isDamaged && !isMean)) player.hide();
    else player.show(state, index, isSettled && !isMean ? trial : undefined);
    if (trial < 0 || showsControl || isDamaged) spikes.hide();
    else if (isSettled) spikes.show(state, index, trial).catch(complain);
  }

  /** @param {Api.Experiment} state @param {number} trial @param {Api.Outcome | undefined} control */
  #drawMaps(state, trial, control) {
    const shown = this.#shown;
    const pattern = control?.pattern ?? shown.pattern;
    const whole = shown.trials.filter((each) => !each.damaged);
    /** @type {Api.Rates | undefined} */
    let evoked = whole.find((each) => each.trial === trial);
    let caption = `trial ${trial + 1} of ${state.trials}`;
    if (control) [evoked, caption] = [control, `mean of ${control.target_scores?.trials}`];
    else if (whole.length && inputById("mean").checked) [evoked, caption] = [meanOf(whole), `mean of ${whole.length}`];
    const nothing = state.status === "done" ? "Loading…" : isFinished(state) ? "Not reached." : state.status === "running" && isFilm(state) ? "The first trial is running." : "Waiting for its turn…";
    this.#parts.panels.show({
      target: shown.target && { ...shown.target, kind: state.targets[shown.index].kind },
      hasTarget: state.targets.length > 0,
      note: noteOn(state),
      pattern,
      patternId: control ? undefined : shown.patternId,
      evoked,
      limits: state.limits,
      peers: whole,
      captions: { evoked: caption, pattern: control ? CONTROLS[this.#condition].toLowerCase() : patternCaption(state) || lightLabel(state) },
      waiting: { pattern: nothing, evoked: shown.trials[trial]?.damaged ? "This trial's file is damaged." : nothing },
    });
  }

  /** @param {Api.Experiment} state @param {string} condition */
  #drawScores(state, condition) {
    const shown = this.#shown;
    if (!state.targets.length) return;
    const wholeSet = state.targets.length > 1 && chosenIn("scope") === "set";
    const scores = wholeSet ? { ...(state.scores && { decoded: state.scores }), ...state.scores?.controls } : shown.scores;
    const label = state.light ? "Own light" : `Decoder: ${lightLabel(state)}`;
    showTuning(scores, label);
    showScores({
      experiment: state,
      targets: wholeSet ? state.targets : [state.targets[shown.index]],
      scores,
      label,
      shown: condition,
      viewable: ["decoded", ...Object.keys(shown.controls)],
      onShow: (chosen) => this.#showCondition(chosen),
    });
  }
}
