// What all plots share.

/** @type {Partial<import("plotly.js-dist-min").Config>} */
export const CONFIG = { displayModeBar: false, responsive: true, doubleClick: "autosize", showTips: false };

/** @param {string[]} colours @returns {[number, string][]} */
export const ramp = (colours) => colours.map((colour, index) => [index / (colours.length - 1), colour]);

export const LIGHT_COLOUR = "#ffb02e";
const POPULATIONS = ["#e8590c", "#3b8fe0", "#b0852a", "#8f7ae5", "#868e96", "#5c636a"];
/** @param {number} index */
export const populationColour = (index) => POPULATIONS[index % POPULATIONS.length];

/** @param {() => void} redraw */
export const onThemeChange = (redraw) => matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);

const DIVERGING = ramp(["#17478f", "#5c9bd1", "#f5f5f3", "#e8825c", "#9c1127"]);
/** @param {number} top */
export const differenceColours = (top) => ({ colorscale: DIVERGING, zmin: -top, zmax: top });

/** @returns {{ layout: PlotLayout, axis: PlotAxis }} */
export function theme() {
  const style = getComputedStyle(document.body);
  const [line, color] = ["--line", "--muted"].map((name) => style.getPropertyValue(name));
  return {
    layout: { paper_bgcolor: "#0000", plot_bgcolor: "#0000", font: { family: style.fontFamily, size: 10, color } },
    axis: { showgrid: false, zeroline: false, ticks: "outside", ticklen: 3, tickcolor: color, linecolor: line },
  };
}
