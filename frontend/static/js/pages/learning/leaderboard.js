// Every decoder of a setup, scored on the same targets.

import { API, get, isFinished, post } from "../../shared/core/api.js";
import { element, onClick, plural } from "../../shared/core/dom.js";
import { buttonById, byId, find } from "../../shared/core/find.js";
import { IDLE_MS, onlyChanges, pause } from "../../shared/core/live.js";
import { moveToBin } from "../../shared/parts/binning.js";
import { CONTROLS, scoreCells } from "../../shared/parts/scores.js";

const alert = find(byId("leaderboard"), ".error");
/** @param {Api.Standing} standing */
const isBusy = ({ job }) => job && !isFinished(job);

/** @param {Api.Standing} standing @param {(() => unknown) | false} onDelete */
function decoderRow({ id, name, kind, transfer, experiment, job, scores }, onDelete) {
  const heading = element("th", { scope: "row" }, experiment ? element("a", { href: `/experiments/${experiment}/` }, name) : name);
  if (!name.includes(kind)) heading.append(element("small", {}, kind));
  if (transfer) heading.append(" ", element("span", { className: "badge", title: "Trained on another cortex" }, "transfer"));
  const waiting = job ? job.error || job.stage || job.status : "not scored yet";
  const file = element("a", { href: `${API}decoders/${id}/file/`, download: "", ariaLabel: `Download ${name}` }, "↓ File");
  const record = element("a", { href: `${API}decoders/${id}/`, title: "Its datasets, settings, seed and setup" }, "Record");
  const bin = onDelete ? [" · ", onClick(element("button", { type: "button", className: "plain", ariaLabel: `Move ${name} to the bin` }, "Delete"), onDelete, alert)] : [];
  return element("tr", {}, heading, ...scoreCells(scores, waiting), element("td", {}, record, " · ", file, ...bin));
}

export class Leaderboard {
  #turn = 0;
  #draw = onlyChanges((/** @type {Api.Leaderboard} */ board) => this.#show(board));

  /** @param {Start & { setup: string }} start */
  constructor({ setup, user, administrator }) {
    /** @param {Api.Standing} standing */
    this.mayDelete = ({ owner, built_in: builtIn }) => !builtIn && (administrator || owner === user);
    this.path = /** @type {const} */ (`leaderboards/${encodeURIComponent(setup)}/`);
    onClick(buttonById("score"), async () => {
      this.#draw(await post(`${this.path}update/`));
      void this.refresh();
    }, alert);
  }

  /** Show it now, and keep it true. */
  async refresh() {
    const turn = ++this.#turn;
    while (turn === this.#turn) {
      const board = await get(this.path).catch(() => null);
      if (board && turn === this.#turn) this.#draw(board);
      await pause(board?.decoders.some(isBusy) ? 1000 : IDLE_MS);
    }
  }

  /** @param {Api.Leaderboard} board */
  #show({ decoders, controls, targets, trials }) {
    const unscored = decoders.filter((row) => !row.scores && !isBusy(row)).length;
    /** @param {Api.Named} decoder */
    const discard = ({ id, name }) => moveToBin(`decoders/${id}/`, { type: "decoder", id, name }).then(() => void this.refresh());
    const rows = decoders.map((row) => decoderRow(row, this.mayDelete(row) && (() => discard(row))));
    const controlRows = Object.entries(CONTROLS).filter(([name]) => controls[name]).map(([name, label]) =>
      element("tr", { className: "muted" }, element("th", { scope: "row" }, label), ...scoreCells(controls[name]), element("td")));
    find(byId("leaderboard"), "tbody").replaceChildren(...rows, ...controlRows);
    byId("board-about").textContent = decoders.length
      ? `The same ${targets} single-trial targets for all, ${trials} trials each, with 95% intervals over targets.`
      : "This setup has no decoders yet.";
    byId("score").hidden = !unscored;
    byId("score").textContent = `Score ${plural(unscored, "decoder")}`;
  }
}
