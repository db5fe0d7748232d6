// An experiment as films on one time line: its light, the evoked activity, and how that differs from the target.

import { ApiError } from "../../../shared/core/api.js";
import { messageOf, say } from "../../../shared/core/dom.js";
import { buttonById, byId, find, inputById, selectById } from "../../../shared/core/find.js";
import { isFilm } from "../../../shared/parts/labels.js";
import { chosenScale, differenceScale, HeatMap, lightScale, rateScale, roundTop } from "../../../shared/plots/heatmap.js";
import { Reel } from "./reel.js";
import { frameAt, Timeline } from "./timeline.js";

/** A film starts at the highest speed that shows each frame for this long. */
const SHOWN_MS = 100;

/** @param {number} ms */
const written = (ms) => ms.toLocaleString("en", { maximumFractionDigits: 1 });

export class Player {
  #section = byId("film");
  #play = buttonById("play");
  #speed = selectById("speed");
  #timeline;
  /** @type {{ state: Api.Experiment, reel: Reel, trial: number | undefined, news: string } | undefined} */
  #source;
  #experiment = 0;
  #frame = 0;
  #timeMs = 0;
  /** Until the user seeks or plays, the player chooses the frame. */
  #isUntouched = true;
  #hasSpeed = false;
  #animation = 0;

  /** @param {import("../panels.js").Panels} panels */
  constructor({ settings, light, view }) {
    this.settings = settings;
    this.#timeline = new Timeline((frame) => this.#seek(frame), light.colours);
    this.light = new HeatMap("film-light", view);
    this.secondLight = new HeatMap("film-second-light", view);
    this.labels = light.colours.map((colour) => (light.colours.length > 1 ? `${colour.wavelength_nm} nm` : ""));
    this.evoked = new HeatMap("film-evoked", view);
    this.difference = new HeatMap("film-difference", view);
    this.#play.onclick = () => (this.#animation ? this.#pause() : this.#start());
    inputById("frame").onkeydown = (event) => {
      if (event.key !== " ") return;
      event.preventDefault();
      this.#play.click();
    };
  }

  /**
   * Call it with each new state of the experiment on the stage.
   * @param {Api.Experiment} state
   * @param {number} targetIndex
   * @param {number | undefined} trial Without one, the mean of those that have run.
   */
  show(state, targetIndex, trial) {
    if (state.id !== this.#experiment) this.#introduce(state);
    const query = `target_index=${targetIndex}&blurred=${chosenScale() === "blurred_hz"}${trial === undefined ? "" : `&trial=${trial}`}`;
    const path = /** @type {const} */ (`experiments/${state.id}/film/?${query}`);
    const [before, news] = [this.#source, trial === undefined ? `${state.status}/${state.stage}/${state.progress}` : ""];
    const reel = before?.reel.path === path ? before.reel : new Reel(path, () => this.#draw());
    this.#source = { state, reel, trial, news };
    this.#section.hidden = false;
    if (reel !== before?.reel) before?.reel.close();
    else if (news !== before.news) reel.expire();
    this.#draw();
  }

  hide() {
    this.#pause();
    this.#source?.reel.close();
    this.#source = undefined;
    this.#section.hidden = true;
  }

  /** @param {Api.Experiment} state */
  #introduce(state) {
    this.hide();
    [this.#experiment, this.#frame, this.#isUntouched, this.#hasSpeed] = [state.id, 0, true, false];
    this.difference.figure.hidden = !state.targets.length;
    this.secondLight.figure.hidden = (state.light?.colours ?? 1) < 2;
    byId(isFilm(state) ? "engines" : "spikes").before(this.#section); // for a flash, the scores say more
    this.#clear("Loading…");
  }

  /** @param {string} reason */
  #clear(reason) {
    for (const map of [this.light, this.secondLight, this.evoked, this.difference]) map.clear(reason);
    byId("timeline").classList.add("waiting");
    byId("film-about").textContent = "";
    this.#play.disabled = true;
  }

  /** @param {Api.Film} film @param {Api.Experiment} state */
  #chooseFrame(film, state) {
    if (!film.trials) return Math.max(film.ready - 1, 0);
    return isFilm(state) ? this.#frame : Math.max(film.mean_drive.findLastIndex((drive) => drive > 0), 0);
  }

  #draw() {
    if (!this.#source) return;
    const { state, reel, trial } = this.#source;
    const film = reel.latest;
    if (film && this.#isUntouched) this.#frame = this.#chooseFrame(film, state);
    reel.want(this.#frame, Boolean(this.#animation));
    const isEarly = reel.problem instanceof ApiError && reel.problem.status === 409;
    const waiting = ["failed", "cancelled"].includes(state.status) ? "Not reached." : "Waiting for the run…";
    say(find(this.#section, ".error"), isEarly ? "" : messageOf(reel.problem));
    if (!film) return reel.problem ? this.#clear(isEarly ? waiting : "It cannot be shown.") : undefined;

    const [startMs, stopMs] = film.edges_ms.slice(this.#frame);
    const time = `${written(startMs)}–${written(stopMs)} ms`;
    if (!this.#hasSpeed) this.#speed.selectedIndex = Math.max([...this.#speed.options].findLastIndex(({ value }) => (stopMs - startMs) / Number(value) >= SHOWN_MS), 0);
    this.#hasSpeed = true;
    this.#play.disabled = !film.ready;
    byId("timeline").classList.remove("waiting");
    this.#timeline.show(film, this.#frame, time);
    const frame = reel.frame(this.#frame);
    if (!frame) return;
    const [top, { bin_um: binUm, led_pitch_um: pitchUm }] = [roundTop([film.top_hz]), this.settings];
    const which = trial === undefined && frame.trials > 1 ? `The mean of ${frame.trials} trials` : `Trial ${(trial ?? 0) + 1}`;
    byId("film-about").textContent = `${film.ready ? which : "The light alone"}, averaged over frames of ${written(film.edges_ms[1])} ms.`;
    this.light.show(frame.light, pitchUm, lightScale([[film.top_drive]]), [this.labels[0], time].filter(Boolean).join(", "));
    if (frame.secondLight) this.secondLight.show(frame.secondLight, pitchUm, lightScale([[film.top_drive]]), this.labels[1]);
    if (frame.rates) this.evoked.show(frame.rates, binUm, rateScale(top), time);
    else this.evoked.clear(waiting);
    if (frame.difference) this.difference.show(frame.difference, binUm, differenceScale(top));
    else this.difference.clear(waiting);
  }

  /** @param {number} frame */
  #seek(frame) {
    this.#pause();
    [this.#frame, this.#isUntouched] = [frame, false];
    this.#draw();
  }

  #start() {
    this.#isUntouched = false;
    this.#timeMs = this.#source?.reel.latest?.edges_ms[this.#frame] ?? 0;
    this.#play.textContent = "Pause";
    let last = performance.now();
    const tick = () => {
      const now = performance.now();
      this.#animation = requestAnimationFrame(tick);
      this.#advance(Math.min(now - last, 500) * Number(this.#speed.value)); // a tab in the background gets no ticks
      last = now;
    };
    this.#animation = requestAnimationFrame(tick);
  }

  /**
   * It skips frames to keep time, but waits for those that have not come.
   * @param {number} byMs
   */
  #advance(byMs) {
    const [reel, film] = [this.#source?.reel, this.#source?.reel.latest];
    if (!film || !reel?.frame(this.#frame)) return;
    const [edges, isGrowing] = [film.edges_ms, film.ready < film.mean_drive.length && this.#source?.state.status === "running"];
    this.#timeMs += byMs;
    if (this.#timeMs >= edges[film.ready]) this.#timeMs = isGrowing ? edges[Math.max(film.ready - 1, 0)] : 0;
    const frame = frameAt(edges, this.#timeMs);
    if (frame === this.#frame) return;
    this.#frame = frame;
    this.#draw();
  }

  #pause() {
    cancelAnimationFrame(this.#animation);
    this.#animation = 0;
    this.#play.textContent = "Play";
  }
}
