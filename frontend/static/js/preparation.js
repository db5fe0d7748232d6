// The banner that shows a setup being prepared.

import { get, isFinished, post } from "./api.js";
import { sleep, timeLeft } from "./dom.js";

function show(banner, setup) {
  const job = setup.preparation;
  const busy = Boolean(job && !isFinished(job));
  const [progress, button] = [banner.querySelector("progress"), banner.querySelector("button")];
  let stage = `${setup.name} has not been prepared. That takes some minutes.`;
  if (busy) stage = `Preparing ${setup.name}. ${job.stage || "Waiting for a worker"}…`;
  else if (job?.error) stage = `${setup.name} could not be prepared. ${job.error}`;
  banner.hidden = setup.prepared && !busy && !(job?.error && !setup.fully_prepared);
  banner.querySelector("[data-part=stage]").textContent = stage;
  banner.querySelector("[data-part=remaining]").textContent = busy ? timeLeft(job.remaining_s) : "";
  progress.hidden = !busy;
  progress.value = job?.progress ?? 0;
  button.hidden = busy;
  button.textContent = job?.error ? "Try again" : "Prepare";
}

/** Call `onChange` with the setup now, and again for as long as the banner has something to say. */
export async function watchSetup(name, banner, onChange) {
  const path = `setups/${encodeURIComponent(name)}/`;
  for (;;) {
    const setup = await get(path).catch(() => null);
    if (setup) {
      // A setup that is prepared can only have failed in going on to the full decoders.
      banner.querySelector("button").onclick = async () => show(banner, await post(`${path}prepare/`, { full: setup.prepared }));
      show(banner, setup);
      await onChange(setup);
      if (banner.hidden) return;
    }
    await sleep(1000);
  }
}
