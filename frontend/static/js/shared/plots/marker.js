// Marking a bin, or dragging out a box of them, on a heat map.

import { element } from "../core/dom.js";

/** @typedef {(box: number[]) => void} OnBox */

export class Marker {
  /** @type {OnBox | undefined} */
  #onBox;
  #box = element("div");
  surface = element("div", { className: "marker", hidden: true }, this.#box);

  /**
   * `binAt` turns shares of the plot's width and height into [row, column].
   * @param {(across: number, down: number) => number[]} binAt
   */
  constructor(binAt) {
    /** @type {number[] | undefined} */
    let from;
    this.surface.onpointerdown = (event) => {
      this.surface.setPointerCapture(event.pointerId);
      from = this.#place(event);
    };
    this.surface.onpointermove = (event) => from && this.#outline(from, this.#place(event));
    this.surface.onpointerup = (event) => {
      if (!from) return;
      const [a, b] = [from, this.#place(event)].map(([across, down]) => binAt(across, down));
      const box = [Math.min, Math.max].flatMap((end) => [end(a[0], b[0]), end(a[1], b[1])]);
      from = undefined;
      this.#box.removeAttribute("style");
      this.#onBox?.(String(a) === String(b) ? a : box);
    };
  }

  /**
   * Without `onBox`, dragging zooms again.
   * @param {OnBox} [onBox]
   */
  listen(onBox) {
    this.#onBox = onBox;
    this.surface.hidden = !onBox;
  }

  /** @param {PointerEvent} event */
  #place({ clientX, clientY }) {
    const { left, top, width, height } = this.surface.getBoundingClientRect();
    return [(clientX - left) / width, (clientY - top) / height].map((share) => Math.min(Math.max(share, 0), 1));
  }

  /** @param {number[]} from @param {number[]} to */
  #outline([x0, y0], [x1, y1]) {
    const inset = [Math.min(y0, y1), 1 - Math.max(x0, x1), 1 - Math.max(y0, y1), Math.min(x0, x1)];
    Object.assign(this.#box.style, { display: "block", inset: inset.map((share) => `${100 * share}%`).join(" ") });
  }
}
