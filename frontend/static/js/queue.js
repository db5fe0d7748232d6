// Who runs what.

import { get, isFinished, post } from "./api.js";
import { element, sleep, timeLeft } from "./dom.js";
import { complain } from "./heading.js";
import { action, keyed, showRows } from "./listing.js";

const KINDS = { verify: "Verification", dataset: "Dataset", train: "Training", prepare: "Preparation", "prepare-full": "Full preparation", doctor: "Check-up",
  record: "Recording", encoder: "Encoder", pathway: "Pathway", see: "Natural vision" };
let shown, isPressed;

function row(job) {
  const title = job.page ? keyed(element("a", { href: job.page, className: "clip" }, job.title), job.id) : job.title;
  const progress = job.status === "running" ? [element("progress", { value: job.progress, ariaLabel: "Progress" })] : [];
  const [label, route] = isFinished(job) ? ["Retry", "retry"] : ["Cancel", "cancel"];
  return element("tr", {},
    element("th", { scope: "row" }, title, element("small", {}, KINDS[job.kind])),
    element("td", {}, job.owner ?? "–"),
    element("td", {}, job.lane),
    element("td", {}, element("span", { className: `badge ${job.status}` }, job.position ? `queued, no. ${job.position}` : job.status)),
    element("td", { className: "story" }, [job.error || job.stage, timeLeft(job.remaining_s)].filter(Boolean).join(" · "), ...progress),
    element("td", {}, job.may_control ? action(label, job.id, () => post(`queue/${job.id}/${route}/`).then(refresh)) : ""));
}

async function refresh() {
  const jobs = await get("queue/");
  // Replacing a button between its press and its release would swallow the click.
  if (!isPressed && shown !== (shown = JSON.stringify(jobs))) showRows(jobs.map(row));
}

addEventListener("pointerdown", () => (isPressed = true));
for (const name of ["pointerup", "pointercancel"]) addEventListener(name, () => (isPressed = false));
for (;;) {
  await refresh().catch(complain);
  await sleep(1000);
}
