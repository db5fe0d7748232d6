// The progress of long work, with its Cancel, Resume and Move to the bin.

import { get, isFinished, post, remove } from "./api.js";
import { byId, sleep } from "./dom.js";
import { complain, showJob } from "./heading.js";

/** Call `onState` now, and again until the work is done. */
export async function watchWork(path, mayControl, onState, everyMs = 1000) {
  byId("delete")?.addEventListener("click", () => remove(path).then(() => location.assign(byId("delete").dataset.then), complain));
  for (const action of ["cancel", "resume"]) byId(action).onclick = () => post(`${path}${action}/`).catch(complain);
  for (;;) {
    try {
      const state = await get(path);
      showJob(state, mayControl);
      byId("resume").hidden = !(mayControl && isFinished(state) && state.status !== "done");
      complain(state.error);
      await onState(state);
      if (state.status === "done") return;
    } catch (error) {
      complain(error);
    }
    await sleep(everyMs);
  }
}

/** For a page that the server fills: it is loaded again once the work is done. */
export function followWork(onState) {
  const { path, may_control: mayControl, done } = JSON.parse(byId("start").textContent);
  watchWork(path, mayControl, (state) => (state.status === "done" && !done ? location.reload() : onState?.(state)));
}
