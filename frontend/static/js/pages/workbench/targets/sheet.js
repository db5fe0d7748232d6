// The edges of an uploaded table, on which the user picks its data and its columns' roles.

import { element } from "../../../shared/core/dom.js";
import { byId, find } from "../../../shared/core/find.js";

/**
 * With a null wherever lines are not shown.
 * @template Line
 * @param {Line[]} lines
 * @param {(line: Line) => number} numberOf
 */
const spaced = (lines, numberOf) => lines.flatMap((line, place) => (place && numberOf(line) > numberOf(lines[place - 1]) + 1 ? [null, line] : [line]));

export class SheetView {
  #box = byId("sheet");
  /** @type {string | undefined} */
  #corner;

  /**
   * `choose` is told each choice that is made here, by its name and value.
   * @param {(name: string, value: string) => void} choose
   */
  constructor(choose) {
    this.choose = choose;
    this.#box.onclick = ({ target }) => {
      if (target instanceof HTMLElement && target.dataset.name) this.#pick(target);
    };
  }

  /** @param {HTMLElement} cell */
  #pick(cell) {
    if (this.#corner) this.choose("range", `${this.#corner}:${cell.dataset.name}`);
    else cell.classList.add("corner");
    this.#corner = this.#corner ? undefined : cell.dataset.name;
  }

  /** @param {Api.TableColumn} column @param {string[]} roles */
  #roleMenu({ index, name, role }, roles) {
    const options = (this.#box.dataset.roles ?? "").split(",").map((each) => element("option", {}, each));
    const menu = element("select", { ariaLabel: `Role of column ${name}` }, ...options);
    menu.value = role ?? "";
    menu.onchange = (event) => {
      event.stopPropagation();
      // A role that moves here leaves its old column ignored.
      const others = roles.map((each) => (each === menu.value ? "ignored" : each));
      this.choose("roles", others.with(index, menu.value).join());
    };
    return menu;
  }

  /** @param {Api.Table | null | undefined} table @param {string} [roles] */
  show(table, roles = "") {
    this.#box.hidden = !table;
    this.#corner = undefined;
    if (!table) return;
    const [columns, listed] = [spaced(table.columns, ({ index }) => index), roles.split(",")];
    const heads = columns.map((column) =>
      (column ? element("th", { scope: "col" }, column.name, column.role !== null && column.index < listed.length ? this.#roleMenu(column, listed) : "") : element("th", {}, "…")));
    /** @param {Api.TableRow | null} row @param {Api.TableColumn | null} column */
    const cell = (row, column) => {
      if (!row || !column) return element("td", {}, "…");
      const made = element("td", { className: row.is_data && column.is_data ? "data" : "" }, row.cells[table.columns.indexOf(column)]);
      made.dataset.name = `${column.name}${row.line}`;
      return made;
    };
    const lines = spaced(table.rows, ({ line }) => line).map((row) =>
      element("tr", {}, element("th", { scope: "row" }, row?.line ?? "…"), ...columns.map((column) => cell(row, column))));
    find(this.#box, "table").replaceChildren(element("tr", {}, element("td"), ...heads), ...lines);
  }
}
