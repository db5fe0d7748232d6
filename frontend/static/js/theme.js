// What all plots share.

export const CONFIG = { displayModeBar: false, responsive: true, doubleClick: "autosize", showTips: false };

export const ramp = (colours) => colours.map((colour, index) => [index / (colours.length - 1), colour]);

export function theme() {
  const style = getComputedStyle(document.body);
  const [line, color] = ["--line", "--muted"].map((name) => style.getPropertyValue(name));
  return {
    layout: { paper_bgcolor: "#0000", plot_bgcolor: "#0000", font: { family: style.fontFamily, size: 10, color } },
    axis: { showgrid: false, zeroline: false, ticks: "outside", ticklen: 3, tickcolor: color, linecolor: line },
  };
}
