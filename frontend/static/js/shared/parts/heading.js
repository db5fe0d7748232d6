// What stands around the maps: the title, the job's progress, downloads and problems.

import { isFinished } from "../core/api.js";
import { byId, element, say, timeLeft } from "../core/dom.js";

export const complain = (error) => say(byId("problem"), error?.message ?? error);

/** For a poll. It takes back its own complaint, and leaves any other in place. */
export function reporter() {
  let said;
  return (error) => {
    const message = error?.message ?? error;
    if ((message || undefined) !== said && (message || byId("problem").textContent === said)) complain(message);
    said = message || undefined;
  };
}

export function showTitle(title, subtitle, isPrivate = false) {
  byId("private-mark").hidden = !isPrivate;
  byId("title").textContent = title;
  byId("subtitle").textContent = subtitle;
  document.title = `${title} · Optoscribe`;
}

export function showJob(job, mayControl) {
  byId("job").hidden = !job;
  if (!job) return;
  const busy = !isFinished(job);
  byId("status").textContent = job.status;
  byId("status").className = `badge ${job.status}`;
  byId("stage").textContent = job.stage;
  byId("remaining").textContent = timeLeft(job.remaining_s);
  byId("progress").value = job.progress;
  byId("progress").hidden = !busy;
  byId("cancel").hidden = !(busy && mayControl);
  byId("resume").hidden = !(mayControl && ["failed", "cancelled"].includes(job.status));
}

/** `links` maps a label to an address, or to nothing while it is unavailable. */
export function showDownloads(links) {
  const offered = Object.entries(links).filter(([, href]) => href);
  const holder = byId("downloads");
  if (holder.dataset.links === String(offered)) return;
  holder.dataset.links = offered;
  holder.replaceChildren(...offered.map(([label, href]) => element("a", { href, download: "" }, label)));
  holder.parentElement.hidden = !offered.length;
}
