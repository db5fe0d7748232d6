// The progress of long work, with its Cancel and Resume.

import { get, post } from "../core/api.js";
import { byId, onClick } from "../core/dom.js";
import { IDLE_MS, onlyChanges, pause } from "../core/live.js";
import { reporter, showJob } from "./heading.js";

/** Call `onState` now, and again whenever the work's state changes. */
export async function watchWork(path, mayControl, onState, everyMs = 1000) {
  const [report, show] = [reporter(), onlyChanges(onState)];
  for (const action of ["cancel", "resume"]) onClick(byId(action), async () => showJob(await post(`${path}${action}/`), mayControl));
  for (let state; ; await pause(state?.status === "done" ? 3 * IDLE_MS : everyMs)) {
    try {
      state = await get(path);
      showJob(state, mayControl);
      report(state.error);
      await show(state);
    } catch (error) {
      report(error);
      if (error.status === 404) return;
    }
  }
}

/** For a page that the server fills: it is loaded again once the work is done. */
export function followWork(onState) {
  const { path, may_control: mayControl, done } = JSON.parse(byId("start").textContent);
  watchWork(path, mayControl, (state) => (state.status === "done" && !done ? location.reload() : onState?.(state)));
}
