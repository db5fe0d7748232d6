// A map to paint on, by pointer or by keyboard.

import { byId, embedded, find } from "../../shared/core/find.js";

const REST_HZ = 3;
const MOST_UNDOS = 50;
/** @type {Record<string, number[] | undefined>} */
const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };
/** @type {Start} */
const start = embedded("start");
const STOPS = start.rate_colours.map((hex) => [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16)));

/** @param {number} share */
function colour(share) {
  const place = Math.min(share, 0.999) * (STOPS.length - 1);
  const [below, above] = STOPS.slice(Math.floor(place));
  return below.map((value, channel) => value + (place % 1) * (above[channel] - value));
}

export class Easel {
  #canvas = find(document, "#canvas", HTMLCanvasElement);
  /** @type {Float32Array<ArrayBuffer>[]} */
  #earlier = [];
  #isDown = false;

  /**
   * `brush` gives its `radius` in bins, and its `rate` in Hz, or none to erase.
   * @param {number} bins
   * @param {number} topHz
   * @param {() => { radius: number, rate?: number }} brush
   * @param {() => void} onChange
   */
  constructor(bins, topHz, brush, onChange) {
    this.bins = bins;
    this.topHz = topHz;
    this.brush = brush;
    this.onChange = onChange;
    this.at = [bins / 2, bins / 2];
    const canvas = Object.assign(this.#canvas, { width: bins, height: bins });
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      this.at = this.#place(event);
      this.#putDown();
    };
    canvas.onpointermove = (event) => this.#moveTo(this.#place(event));
    canvas.onpointerup = canvas.onpointercancel = canvas.onblur = () => (this.#isDown = false);
    canvas.onkeydown = (event) => {
      const arrow = ARROWS[event.key];
      if (arrow) this.#moveTo(this.at.map((value, axis) => Math.min(Math.max(value + arrow[axis], 0), bins)));
      else if (event.key !== " ") return;
      else if (this.#isDown) this.#isDown = false;
      else this.#putDown();
      event.preventDefault();
    };
    this.rates = new Float32Array(bins * bins).fill(REST_HZ);
    this.#moveTo(this.at);
    this.#render();
  }

  get rows() {
    /** @param {number} index */
    const row = (index) => Array.from(this.rates.subarray(index * this.bins, (index + 1) * this.bins), (rate) => Number(rate.toFixed(2)));
    return Array.from({ length: this.bins }, (_, index) => row(index));
  }

  set rows(rows) {
    this.rates.set(rows.flat());
    this.#render();
  }

  undo() {
    this.rates = this.#earlier.pop() ?? this.rates;
    this.#changed();
  }

  clear() {
    this.#remember();
    this.rates.fill(REST_HZ);
    this.#changed();
  }

  #remember() {
    this.#earlier = [...this.#earlier.slice(1 - MOST_UNDOS), this.rates.slice()];
  }

  /** @param {PointerEvent} event */
  #place({ clientX, clientY }) {
    const { left, top, width, height } = this.#canvas.getBoundingClientRect();
    return [(clientY - top) / height, (clientX - left) / width].map((share) => share * this.bins);
  }

  #putDown() {
    this.#remember();
    this.#isDown = true;
    this.#moveTo(this.at);
  }

  /** @param {number[]} place */
  #moveTo(place) {
    const { radius, rate = REST_HZ } = this.brush();
    const [top, left, width] = [...place, 2 * radius].map((value) => `${(100 * value) / this.bins}%`);
    Object.assign(byId("cursor").style, { top, left, width });
    if (this.#isDown) this.#stroke(this.at, place, radius, rate);
    this.at = place;
  }

  /**
   * Paint every bin within `radius` of the line, with an edge that is one bin soft.
   * @param {number[]} from
   * @param {number[]} to
   * @param {number} radius
   * @param {number} rate
   */
  #stroke([y0, x0], [y1, x1], radius, rate) {
    const [dy, dx] = [y1 - y0, x1 - x0];
    this.rates.forEach((old, index) => {
      const [y, x] = [Math.floor(index / this.bins) + 0.5 - y0, (index % this.bins) + 0.5 - x0];
      const along = Math.min(Math.max((y * dy + x * dx) / (dy * dy + dx * dx || 1), 0), 1);
      const cover = Math.min(Math.max(radius + 0.5 - Math.hypot(y - along * dy, x - along * dx), 0), 1);
      this.rates[index] = Number((old + cover * (rate - old)).toFixed(2));
    });
    this.#changed();
  }

  #changed() {
    this.#render();
    this.onChange();
  }

  #render() {
    const image = new ImageData(this.bins, this.bins);
    for (const [index, rate] of this.rates.entries()) image.data.set([...colour(rate / this.topHz), 255], 4 * index);
    this.#canvas.getContext("2d")?.putImageData(image, 0, 0);
  }
}
