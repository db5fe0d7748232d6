// Small signed pictures, such as filters and barcodes: red above 0, and blue below.

import { element } from "../core/dom.js";

const [PLAIN, ABOVE, BELOW] = [[245, 245, 243], [178, 24, 43], [23, 71, 143]];

/** @param {number[] | Rows | Rows[]} values */
export const extent = (values) => values.flat(2).reduce((top, value) => Math.max(top, Math.abs(value)), 1e-9);

/** @param {Rows} rows @param {string} label @param {number} [top] */
export function tile(rows, label, top = extent(rows)) {
  const [height, width] = [rows.length, rows[0].length];
  const canvas = element("canvas", { width, height, className: height > 1 ? "tile" : "tile strip", role: "img", ariaLabel: label });
  /** @param {number} value */
  const colour = (value) => PLAIN.map((plain, index) => plain + ((value > 0 ? ABOVE : BELOW)[index] - plain) * Math.abs(value / top));
  const pixels = Uint8ClampedArray.from(rows.flat().flatMap((value) => [...colour(value), 255]));
  canvas.getContext("2d")?.putImageData(new ImageData(pixels, width), 0, 0);
  return canvas;
}

/** @param {number[]} values @param {string} label */
export function sparkline(values, label) {
  /** @param {string} tag @param {Record<string, string>} attributes */
  const shape = (tag, attributes) => {
    const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
    return node;
  };
  const top = extent(values);
  const points = values.map((value, index) => [(100 * index) / (values.length - 1), (-45 * value) / top]).join(" ");
  const picture = shape("svg", { viewBox: "0 -50 100 100", role: "img", "aria-label": label });
  picture.append(shape("line", { x2: "100" }), shape("polyline", { points }));
  return picture;
}
