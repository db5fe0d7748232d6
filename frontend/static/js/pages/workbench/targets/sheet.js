// The edges of an uploaded table, on which the user picks its data and its columns' roles.

import { byId, element } from "../../../shared/core/dom.js";

const GAP = { isGap: true };

/** With a gap wherever lines are not shown. */
const spaced = (lines, key) => lines.flatMap((line, place) => (place && line[key] > lines[place - 1][key] + 1 ? [GAP, line] : [line]));

export class SheetView {
  #box = byId("sheet");
  #corner;

  /** `choose` is told each choice that is made here, by its name and value. */
  constructor(choose) {
    this.choose = choose;
    this.#box.onclick = ({ target }) => target.dataset.name && this.#pick(target);
  }

  #pick(cell) {
    if (this.#corner) this.choose("range", `${this.#corner}:${cell.dataset.name}`);
    else cell.classList.add("corner");
    this.#corner = this.#corner ? undefined : cell.dataset.name;
  }

  #roleMenu({ index, name, role }, roles) {
    const options = this.#box.dataset.roles.split(",").map((each) => element("option", {}, each));
    const menu = element("select", { ariaLabel: `Role of column ${name}` }, ...options);
    menu.value = role;
    menu.onchange = (event) => {
      event.stopPropagation();
      // A role that moves here leaves its old column ignored.
      const others = roles.map((each) => (each === menu.value ? "ignored" : each));
      this.choose("roles", others.with(index, menu.value).join());
    };
    return menu;
  }

  show(table, roles = "") {
    this.#box.hidden = !table;
    this.#corner = undefined;
    if (!table) return;
    const [columns, listed] = [spaced(table.columns.map((column, place) => ({ ...column, place })), "index"), roles.split(",")];
    const head = (column) => (column.isGap ? element("th", {}, "…") : element("th", { scope: "col" }, column.name, column.role !== null && column.index < listed.length ? this.#roleMenu(column, listed) : ""));
    const cell = (row, column) => {
      if (row.isGap || column.isGap) return element("td", {}, "…");
      const made = element("td", { className: row.is_data && column.is_data ? "data" : "" }, row.cells[column.place]);
      made.dataset.name = `${column.name}${row.line}`;
      return made;
    };
    const line = (row) => element("tr", {}, element("th", { scope: "row" }, row.isGap ? "…" : String(row.line)), ...columns.map((column) => cell(row, column)));
    this.#box.querySelector("table").replaceChildren(element("tr", {}, element("td"), ...columns.map(head)), ...spaced(table.rows, "line").map(line));
  }
}
