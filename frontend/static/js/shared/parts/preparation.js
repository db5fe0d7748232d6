// The banner that shows a setup being prepared.

import { get, isFinished, post } from "../core/api.js";
import { onClick, timeLeft } from "../core/dom.js";
import { find } from "../core/find.js";
import { IDLE_MS, onlyChanges, pause } from "../core/live.js";

/** @param {Api.Setup} setup */
function stageOf({ name, damage, preparation: job, in_bin: inBin }) {
  if (inBin) return `${name} is in the bin. Its experiments stay as they are.`;
  if (job && !isFinished(job)) return `Preparing ${name}. ${job.stage || "Waiting for a worker"}…`;
  if (job?.error) return `${name} could not be prepared. ${job.error}`;
  if (damage) return `${name} has to be mended. ${damage}`;
  return job?.status === "cancelled" ? `The preparation of ${name} was cancelled.` : `${name} has not been prepared. That takes some minutes.`;
}

/** @param {HTMLElement} banner @param {Api.Setup} setup */
function show(banner, setup) {
  const job = setup.preparation;
  const busy = Boolean(job && !isFinished(job));
  /** @param {string} name */
  const part = (name) => find(banner, `[data-part=${name}]`);
  const [start, stop] = ["start", "stop"].map((name) => find(banner, `[data-part=${name}]`, HTMLButtonElement));
  banner.hidden = setup.prepared && !busy && !setup.in_bin && !(job?.error && !setup.fully_prepared);
  part("stage").textContent = stageOf(setup);
  part("remaining").textContent = job && busy ? timeLeft(job.remaining_s) : "";
  Object.assign(find(banner, "progress"), { hidden: !busy, value: job?.progress ?? 0 });
  Object.assign(start, { hidden: busy || setup.in_bin, textContent: job?.error ? "Try again" : setup.damage ? "Mend" : "Prepare" });
  stop.hidden = !(busy && setup.may_cancel);
  // A setup that is prepared can only have failed in going on to the full decoders.
  const name = encodeURIComponent(setup.name);
  onClick(start, async () => show(banner, await post(`setups/${name}/prepare/`, { full: setup.prepared })), find(banner, ".error"));
  onClick(stop, async () => show(banner, await post(`setups/${name}/cancel/`)), find(banner, ".error"));
}

/**
 * Call `onChange` with the setup now, and whenever it changes.
 * @param {string} name
 * @param {HTMLElement} banner
 * @param {(setup: Api.Setup) => unknown} onChange
 */
export async function watchSetup(name, banner, onChange) {
  const tell = onlyChanges(onChange);
  for (let setup; ; await pause(setup && banner.hidden ? IDLE_MS : 1000)) {
    if (!banner.isConnected) return;
    setup = await get(`setups/${encodeURIComponent(name)}/`).catch(() => null);
    if (!setup) continue;
    show(banner, setup);
    await tell(setup);
  }
}
