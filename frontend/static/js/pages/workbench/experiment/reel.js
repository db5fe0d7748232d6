// An experiment's film, fetched a window at a time around the frame that is wanted.

import { ApiError, get } from "../../../shared/core/api.js";
import { sleep } from "../../../shared/core/dom.js";
import { pause } from "../../../shared/core/live.js";

const WINDOW = 25;
/** Making a window takes the server's time from the run, so news of the run is followed no faster than this. */
const REFRESH_MS = 1000;

/** @param {number} frame */
const windowOf = (frame) => frame - (frame % WINDOW);

export class Reel {
  /**
   * The last answer, which describes the whole film.
   * @type {Api.Film | undefined}
   */
  latest;
  /** @type {unknown} */
  problem;
  /** @type {Map<number, Api.Film>} */
  #windows = new Map();
  #wanted = [0];
  #fetchedAt = -Infinity;
  #isOld = false;
  #isBusy = false;
  #isOpen = true;

  /**
   * @param {`${Api.One<"experiments">}film/?${string}`} path
   * @param {() => void} onChange It is called after each answer or failure.
   */
  constructor(path, onChange) {
    this.path = path;
    this.onChange = onChange;
  }

  /**
   * Undefined until its window has come. One that the run has not reached has only its light.
   * @param {number} index
   */
  frame(index) {
    const [film, place] = [this.#windows.get(windowOf(index)), index % WINDOW];
    return film && { light: film.light[place], secondLight: film.second_light?.[place], rates: film.rates_hz.at(place), difference: film.difference_hz?.at(place), trials: film.trials };
  }

  /** @param {number} index @param {boolean} isMoving Whether the frames after it will be wanted too. */
  want(index, isMoving) {
    const here = windowOf(index);
    const next = here + WINDOW < (this.latest?.ready ?? 0) ? here + WINDOW : 0;
    if (here !== this.#wanted[0]) this.problem = undefined;
    this.#wanted = isMoving ? [here, next] : [here];
    // A whole film can take hundreds of megabytes.
    for (const start of this.#windows.keys()) if (![here - WINDOW, here, next].includes(start)) this.#windows.delete(start);
    void this.#fetch();
  }

  /** The run has gone on. What is here stays until it is replaced. */
  expire() {
    [this.#isOld, this.problem] = [true, undefined];
    void this.#fetch();
  }

  close() {
    this.#isOpen = false;
  }

  /** @param {number} start */
  #lacks(start) {
    const film = this.#windows.get(start);
    if (!film || !this.latest) return true;
    return film.trials !== this.latest.trials || film.rates_hz.length < Math.min(this.latest.ready - start, film.light.length);
  }

  /** One request at a time, and always for what is wanted now. */
  async #fetch() {
    if (this.#isBusy) return;
    this.#isBusy = true;
    while (this.#isOpen && !(this.problem instanceof ApiError)) {
      const lacking = this.#wanted.find((start) => this.#lacks(start));
      if (lacking !== undefined) await this.#load(lacking);
      else if (!this.#isOld) break;
      else if (document.hidden || performance.now() < this.#fetchedAt + REFRESH_MS) await sleep(100);
      else await this.#load(this.#wanted[0]);
    }
    this.#isBusy = false;
  }

  /** @param {number} start */
  async #load(start) {
    this.#isOld = false;
    try {
      this.latest = await get(`${this.path}&start=${start}&count=${WINDOW}`);
      this.#windows.set(start, this.latest);
      this.problem = undefined;
    } catch (error) {
      // A refusal stands until there is news, which may have come meanwhile. Anything else is tried again.
      if (error instanceof ApiError && this.#isOld) return;
      this.problem = error;
      this.#isOld = true;
    }
    this.#fetchedAt = performance.now();
    if (this.#isOpen) this.onChange();
    if (this.problem && !(this.problem instanceof ApiError)) await pause();
  }
}
