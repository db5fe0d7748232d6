// Who runs what.

import { get, isFinished, post } from "../../shared/core/api.js";
import { badge, element, timeLeft } from "../../shared/core/dom.js";
import { action, followList, keyed } from "../../shared/parts/listing.js";

/** @type {Record<string, string>} */
const KINDS = { verify: "Verification", dataset: "Dataset", train: "Training", prepare: "Preparation", "prepare-full": "Full preparation", doctor: "Check-up",
  record: "Recording", encoder: "Encoder", pathway: "Pathway", see: "Natural vision" };

/** @param {Api.Queued} job @returns {HTMLElement} */
function row(job) {
  const title = job.page ? keyed(element("a", { href: job.page, className: "clip" }, job.title), job.id) : job.title;
  const progress = job.status === "running" ? [element("progress", { value: job.progress, ariaLabel: "Progress" })] : [];
  const [label, route] = isFinished(job) ? /** @type {const} */ (["Retry", "retry"]) : /** @type {const} */ (["Cancel", "cancel"]);
  return element("tr", {},
    element("th", { scope: "row" }, title, element("small", {}, KINDS[job.kind]), ...(job.private && job.page ? [" ", badge("private")] : [])),
    element("td", {}, job.owner ?? "–"),
    element("td", {}, job.lane),
    element("td", {}, element("span", { className: `badge ${job.status}` }, job.position ? `queued, no. ${job.position}` : job.status)),
    element("td", { className: "story" }, [job.error || job.stage, timeLeft(job.remaining_s)].filter(Boolean).join(" · "), ...progress),
    element("td", {}, job.may_control ? action(label, job.id, () => post(`queue/${job.id}/${route}/`).then(refresh)) : ""));
}

const refresh = followList(() => get("queue/"), row, 1000);
