// An experiment, live or finished. All it knows comes from its socket, so a reload loses nothing.

import { API, follow, get, isFinished, post } from "../../../shared/core/api.js";
import { byId, element, onClick, plural, when } from "../../../shared/core/dom.js";
import { pause } from "../../../shared/core/live.js";
import { complain, reporter, showDownloads, showJob, showTitle } from "../../../shared/parts/heading.js";
import { CONTROLS, showScores } from "../../../shared/parts/scores.js";
import { blanked, meanOf } from "../../../shared/plots/grids.js";
import { decoderLabel } from "../decoder-picker.js";
import { describeLimits } from "../limits.js";
import { chosenScale } from "../panels.js";

const OWN_PARTS = ["shown-target", "trial-picker", "scores", "job"];
const nameOf = (state) => decoderLabel({ name: state.decoder_name ?? state.decoder, transfer: state.transfer });

export class ExperimentView {
  #state = null;
  #condition = "decoded";
  #trial = null; // null follows the newest
  #stop = () => {};
  #frame = 0;
  #told = "";

  /** `onLoad` gets the experiment's state once it is known. */
  constructor(id, { panels, spikes, confirmation, about, start }, onLoad) {
    Object.assign(this, { id, panels, spikes, confirmation, about, start, onLoad });
    byId("mean").checked = false;
    about.onState = (state) => this.#update(state);
    onClick(byId("cancel"), () => post(`experiments/${id}/cancel/`));
    onClick(byId("resume"), async () => this.#update(await post(`experiments/${id}/resume/`)));
    byId("shown-target").onchange = (event) => this.#watch(event.target.selectedIndex);
    byId("scale").onchange = byId("scope").onchange = () => this.#schedule();
    byId("mean").onchange = () => this.#showCondition("decoded");
    byId("trial").oninput = (event) => {
      this.#trial = event.target.valueAsNumber - 1;
      byId("mean").checked = false;
      this.#showCondition("decoded");
    };
    this.#watch(0);
    this.#followEnded();
  }

  /** Its socket closes when it ends, but it can still be resumed, changed or hidden elsewhere. */
  async #followEnded() {
    const report = reporter();
    while ((await pause(), this.shown)) {
      const before = this.#state;
      if (!before || !isFinished(before)) continue;
      try {
        const state = await get(`experiments/${this.id}/`);
        report();
        if (this.shown && before === this.#state) this.#update(state);
      } catch (error) {
        if (this.shown) report(error);
        if (error.status === 404) return;
      }
    }
  }

  /** With a state that came from the API. */
  #update(state) {
    if (state.id !== this.id || !this.shown || JSON.stringify(state) === this.#told) return;
    this.#told = JSON.stringify(state);
    const before = this.#state;
    const isStale = isFinished(before) && (state.status !== before.status || state.progress !== before.progress || state.damaged !== before.damaged);
    if (isStale) this.#watch(this.shown.index);
    this.#receive({ ...state, type: "state" });
  }

  close() {
    this.#stop();
    this.shown = null;
    cancelAnimationFrame(this.#frame);
    for (const id of OWN_PARTS) byId(id).hidden = true;
    this.spikes.hide();
    this.confirmation.hide();
    this.about.hide();
  }

  #watch(index) {
    this.#stop();
    this.shown = { index, trials: [], controls: {}, scores: {}, fetched: {}, damaged: new Set() };
    this.#stop = follow(this.id, index, (message) => this.#receive(message), complain);
  }

  #showCondition(condition) {
    this.#condition = condition;
    this.#schedule();
  }

  #receive(message) {
    const { shown } = this;
    if (message.type === "state") {
      if (!this.#state) this.#introduce(message);
      this.#state = message;
      const { id, pattern } = message.targets[shown.index];
      this.#fetchOnce("target", `targets/${id}/`);
      if (pattern) this.#fetchOnce("pattern", `patterns/${pattern}/`);
    } else {
      if (message.damaged) shown.damaged.add(message.type === "trial" ? `trial ${message.trial + 1}` : CONTROLS[message.condition].toLowerCase());
      if (message.type === "trial") shown.trials[message.trial] = message;
      else if (!message.damaged) shown.controls[message.condition] = message;
      shown.scores[message.condition] = message.target_scores;
    }
    this.#schedule();
  }

  #fetchOnce(name, path) {
    const { shown } = this;
    shown.fetched[name] ??= get(path).then(
      (body) => {
        shown[name] = blanked(body);
        if (shown === this.shown) this.#schedule();
      },
      (error) => {
        delete shown.fetched[name];
        complain(error);
      },
    );
  }

  #showHeading(state) {
    const size = `${plural(state.targets.length, "target")} × ${plural(state.trials, "trial")}`;
    const caveats = [state.transfer && "a transfer: the decoder was trained on another cortex", describeLimits(state.limits)];
    const facts = [`Experiment ${state.id}`, `${size} in ${state.engine}`, ...caveats, state.imported && "imported", state.owner, when(state.created)];
    showTitle(state.title, facts.filter(Boolean).join(" · "), state.private);
  }

  #introduce(state) {
    byId("shown-target").replaceChildren(...state.targets.map(({ name }) => element("option", {}, name)));
    byId("shown-target").hidden = byId("scope").hidden = state.targets.length < 2;
    this.onLoad(state);
  }

  // Messages can come faster than maps can be drawn.
  #schedule() {
    cancelAnimationFrame(this.#frame);
    this.#frame = requestAnimationFrame(() => this.#state && this.#draw());
  }

  #draw() {
    const [state, { shown, start }] = [this.#state, this];
    const trial = Math.min(this.#trial ?? Infinity, shown.trials.length - 1);
    const control = shown.controls[this.#condition];
    const mayControl = start.administrator || start.user === state.owner;
    showJob(state, mayControl);
    this.#showHeading(state);
    this.about.show(state, mayControl);
    if (state.error) complain(state.error);
    else if (shown.damaged.size) complain(`The stored file is damaged for: ${[...shown.damaged].join(", ")}. The scores are from when it was whole. Reproduce runs it all again.`);
    this.#drawMaps(trial, control);
    this.confirmation.show(state, shown.index);
    this.#drawScores(control ? this.#condition : "decoded");

    byId("trial-picker").hidden = shown.trials.length < 2;
    Object.assign(byId("trial"), { max: shown.trials.length, value: trial + 1 });
    const own = `${API}experiments/${state.id}/`;
    const figure = (kind) => trial >= 0 && `${own}figure/${kind}/?target_index=${shown.index}&blurred=${chosenScale() === "blurred_hz"}`;
    showDownloads({
      "Figure (PNG)": figure("png"),
      "Figure (SVG)": figure("svg"),
      "Scores (CSV)": state.scores && `${own}scores/`,
      Pattern: shown.pattern && `${API}patterns/${shown.pattern.id}/array/`,
      "For Mozaik": shown.pattern && `${own}mozaik-images/`,
      "All arrays": state.scores && state.arrays.all,
      "Spikes (NWB)": trial >= 0 && `${own}nwb/?target_index=${shown.index}`,
      Bundle: state.status === "done" && `${own}bundle/`,
    });
    // While trials stream in, the spikes wait: fetching each trial's would slow the run.
    if (trial < 0 || control || shown.trials[trial]?.damaged) this.spikes.hide();
    else if (this.#trial !== null || isFinished(state)) this.spikes.show(state.id, shown.index, trial).catch(complain);
  }

  #drawMaps(trial, control) {
    const [state, { shown }] = [this.#state, this];
    const pattern = control?.pattern ?? shown.pattern?.pattern;
    const whole = shown.trials.filter((each) => !each.damaged);
    let [evoked, caption] = [whole.find((each) => each.trial === trial), `trial ${trial + 1} of ${state.trials}`];
    if (control) [evoked, caption] = [control, `mean of ${control.target_scores.trials}`];
    else if (whole.length && byId("mean").checked) [evoked, caption] = [meanOf(whole), `mean of ${whole.length}`];
    const nothing = state.status === "done" ? "Loading…" : isFinished(state) ? "Not reached." : "Waiting for its turn…";
    this.panels.show({
      target: shown.target && { ...shown.target, kind: state.targets[shown.index].kind },
      pattern,
      evoked,
      limits: state.limits,
      peers: whole,
      captions: { evoked: caption, pattern: control ? CONTROLS[this.#condition].toLowerCase() : nameOf(state) },
      waiting: { pattern: nothing, evoked: shown.trials[trial]?.damaged ? "This trial's file is damaged." : nothing },
    });
  }

  #drawScores(condition) {
    const [state, { shown }] = [this.#state, this];
    const wholeSet = state.targets.length > 1 && byId("scope").querySelector(":checked").value === "set";
    showScores({
      experiment: state,
      targets: wholeSet ? state.targets : [state.targets[shown.index]],
      scores: wholeSet ? { ...(state.scores && { decoded: state.scores }), ...state.scores?.controls } : shown.scores,
      decoder: nameOf(state),
      shown: condition,
      viewable: ["decoded", ...Object.keys(shown.controls)],
      onShow: (chosen) => this.#showCondition(chosen),
    });
  }
}
