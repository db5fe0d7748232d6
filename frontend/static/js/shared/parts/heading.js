// What stands around the maps: the title, the job's progress, downloads and problems.

import { isFinished } from "../core/api.js";
import { element, messageOf, say, timeLeft } from "../core/dom.js";
import { around, byId, find } from "../core/find.js";

/** @param {unknown} [error] */
export const complain = (error) => say(byId("problem"), messageOf(error));

/** For a poll. It takes back its own complaint, and leaves any other in place. */
export function reporter() {
  let said = "";
  /** @param {unknown} [error] */
  return (error) => {
    const message = messageOf(error);
    if (message !== said && (message || byId("problem").textContent === said)) complain(message);
    said = message;
  };
}

/** @param {string} title @param {string} subtitle @param {boolean} [isPrivate] */
export function showTitle(title, subtitle, isPrivate = false) {
  byId("private-mark").hidden = !isPrivate;
  byId("title").textContent = title;
  byId("subtitle").textContent = subtitle;
  document.title = `${title} · Optoscribe`;
}

/** @param {Api.Job} job @param {boolean} mayControl */
export function showJob(job, mayControl) {
  byId("job").hidden = false;
  const busy = !isFinished(job);
  byId("status").textContent = job.status;
  byId("status").className = `badge ${job.status}`;
  byId("stage").textContent = job.stage;
  byId("remaining").textContent = timeLeft(job.remaining_s);
  Object.assign(find(byId("job"), "progress", HTMLProgressElement), { value: job.progress, hidden: !busy });
  byId("cancel").hidden = !(busy && mayControl);
  byId("resume").hidden = !(mayControl && ["failed", "cancelled"].includes(job.status));
}

/**
 * `links` maps a label to an address, or to nothing while it is unavailable.
 * @param {Record<string, string | false | null | undefined>} links
 */
export function showDownloads(links) {
  const offered = Object.entries(links).flatMap(([label, href]) => (href ? [[label, href]] : []));
  const holder = byId("downloads");
  if (holder.dataset.links === String(offered)) return;
  holder.dataset.links = String(offered);
  holder.replaceChildren(...offered.map(([label, href]) => element("a", { href, download: "" }, label)));
  around(holder, "details").hidden = !offered.length;
}
