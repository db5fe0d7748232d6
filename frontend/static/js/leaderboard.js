// Every decoder of a setup, scored on the same targets.

import { API, get, isFinished, post, remove } from "./api.js";
import { byId, element, plural, say, sleep } from "./dom.js";
import { CONTROLS, scoreCells } from "./scores.js";

const complain = (error) => say(byId("leaderboard").querySelector(".error"), error?.message);

function decoderRow({ id, name, kind, transfer, experiment, job, scores }, onDelete) {
  const heading = element("th", { scope: "row" }, experiment ? element("a", { href: `/experiments/${experiment}/` }, name) : name);
  if (!name.includes(kind)) heading.append(element("small", {}, kind));
  if (transfer) heading.append(" ", element("span", { className: "badge", title: "Trained on another cortex" }, "transfer"));
  const waiting = job ? job.error || job.stage || job.status : "not scored yet";
  const file = element("a", { href: `${API}decoders/${id}/file/`, download: "", ariaLabel: `Download ${name}` }, "↓ File");
  const record = element("a", { href: `${API}decoders/${id}/`, title: "Its datasets, settings, seed and setup" }, "Record");
  const bin = onDelete ? [" · ", element("button", { type: "button", className: "plain", ariaLabel: `Move ${name} to the bin`, onclick: onDelete }, "Delete")] : [];
  return element("tr", {}, heading, ...scoreCells(scores, waiting), element("td", {}, record, " · ", file, ...bin));
}

export class Leaderboard {
  #turn = 0;

  constructor({ setup, user, administrator }) {
    this.mayDelete = ({ owner, built_in: builtIn }) => !builtIn && (administrator || owner === user);
    this.path = `leaderboards/${encodeURIComponent(setup)}/`;
    byId("score").onclick = () => post(`${this.path}update/`).then(() => complain() ?? this.refresh(), complain);
  }

  /** Show it, and again for as long as a decoder is being scored. */
  async refresh() {
    const turn = ++this.#turn;
    while (turn === this.#turn) {
      const board = await get(this.path).catch(() => null);
      if (board && !this.#show(board)) return;
      await sleep(1000);
    }
  }

  #show({ decoders, controls, targets, trials }) {
    const isBusy = ({ job }) => job && !isFinished(job);
    const unscored = decoders.filter((row) => !row.scores && !isBusy(row)).length;
    const discard = ({ id }) => remove(`decoders/${id}/`).then(() => this.refresh(), complain);
    const rows = decoders.map((row) => decoderRow(row, this.mayDelete(row) && (() => discard(row))));
    const controlRows = Object.entries(CONTROLS).filter(([name]) => controls[name]).map(([name, label]) =>
      element("tr", { className: "muted" }, element("th", { scope: "row" }, label), ...scoreCells(controls[name]), element("td")));
    byId("leaderboard").querySelector("tbody").replaceChildren(...rows, ...controlRows);
    byId("board-about").textContent = decoders.length
      ? `The same ${targets} targets for all, ${trials} trials each, with 95% intervals over targets.`
      : "This setup has no decoders yet.";
    byId("score").hidden = !unscored;
    byId("score").textContent = `Score ${plural(unscored, "decoder")}`;
    return decoders.some(isBusy);
  }
}
