// The progress of long work, with its Cancel and Resume.

import { get, isGone, post } from "../core/api.js";
import { onClick } from "../core/dom.js";
import { buttonById, embedded } from "../core/find.js";
import { IDLE_MS, onlyChanges, pause } from "../core/live.js";
import { reporter, showJob } from "./heading.js";

/**
 * Call `onState` now, and again whenever the work's state changes.
 * @template {Api.Work[0]} Path
 * @param {Path} path
 * @param {boolean} mayControl
 * @param {(state: Api.Job & Api.Answer<Api.Work, Path>) => unknown} onState
 * @param {number} [everyMs]
 */
export async function watchWork(path, mayControl, onState, everyMs = 1000) {
  const [report, show] = [reporter(), onlyChanges(onState)];
  /** @type {Api.Work[0]} */
  const work = path;
  for (const action of /** @type {const} */ (["cancel", "resume"])) onClick(buttonById(action), async () => showJob(await post(`${work}${action}/`), mayControl));
  for (let isDone = false; ; await pause(isDone ? 3 * IDLE_MS : everyMs)) {
    try {
      const state = /** @type {Api.Job & Api.Answer<Api.Work, Path>} */ (await get(work));
      isDone = state.status === "done";
      showJob(state, mayControl);
      report(state.error);
      await show(state);
    } catch (error) {
      report(error);
      if (isGone(error)) return;
    }
  }
}

/**
 * For a page that the server fills: it is loaded again once the work is done.
 * @template {Api.Work[0]} Path
 * @param {Path} path
 * @param {(state: Api.Job & Api.Answer<Api.Work, Path>) => unknown} [onState]
 */
export function followWork(path, onState) {
  /** @type {{ may_control: boolean, done: boolean }} */
  const { may_control: mayControl, done } = embedded("start");
  return watchWork(path, mayControl, (state) => (state.status === "done" && !done ? location.reload() : onState?.(state)));
}
