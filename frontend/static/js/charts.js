// Curves and histograms.

import { CONFIG, theme } from "./theme.js";

export function chart(holder, traces, xaxis, yaxis) {
  const { layout, axis } = theme();
  const style = getComputedStyle(document.body);
  const colorway = ["--fill", "--good"].map((name) => style.getPropertyValue(name));
  const titled = ({ title, ...rest }) => ({ ...axis, showline: true, title: { text: title }, ...rest });
  const frame = { margin: { l: 60, r: 10, t: 24, b: 40 }, legend: { orientation: "h", y: 1.12 }, bargap: 0.1, uirevision: 1 };
  Plotly.react(holder, traces, { ...layout, ...frame, colorway, xaxis: titled(xaxis), yaxis: titled(yaxis) }, CONFIG);
}
