// The progress of a dataset or a training, with its Cancel and Resume.

import { get, isFinished, post } from "./api.js";
import { byId, sleep } from "./dom.js";
import { complain, showJob } from "./heading.js";

/** Call `onState` now, and every second until the work is done. */
export async function watchWork(path, mayControl, onState) {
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
    await sleep(1000);
  }
}
