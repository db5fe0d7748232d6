// One setup: its orientation map, its cells and its array.

import { ApiError, get } from "../../shared/core/api.js";
import { element, say, showFacts } from "../../shared/core/dom.js";
import { byId, embedded, find } from "../../shared/core/find.js";
import { pause } from "../../shared/core/live.js";
import { reporter } from "../../shared/parts/heading.js";
import { setupPage } from "../../shared/parts/labels.js";
import { watchSetup } from "../../shared/parts/preparation.js";
import { chart } from "../../shared/plots/charts.js";
import { HeatMap, View } from "../../shared/plots/heatmap.js";
import { LIGHT_COLOUR, onThemeChange, populationColour, ramp } from "../../shared/plots/theme.js";
import { setupFacts } from "./setup-facts.js";

/** @type {{ setup: string }} */
const { setup: name } = embedded("start");
const path = /** @type {const} */ (`setups/${encodeURIComponent(name)}/anatomy/`);
const ORIENTATIONS = {
  colorscale: ramp(["#e2606c", "#c98a2b", "#6fa83f", "#17ad9c", "#4a97e0", "#b574d6", "#e2606c"]), zmin: 0, zmax: 180, unit: "degrees", dtick: 45,
};

/** @param {Api.Grid} grid */
const sideOf = ({ count, pitch_um: pitchUm }) => count * pitchUm;

/** @param {Api.SetupAnatomy} anatomy */
function showCharts({ sheet_um: sheetUm, populations, leds, shift_um: shift }) {
  const half = Math.max(sheetUm / 2, ...shift.map((um) => sideOf(leds) / 2 + Math.abs(um)));
  /** @type {import("../../shared/plots/charts.js").Axis} */
  const across = { title: "x, µm", range: [-half, half], constrain: "domain" };
  /** @type {import("../../shared/plots/charts.js").Axis} */
  const fromAbove = { ...across, title: "y, µm", range: [-half, half], scaleanchor: "x" };
  /** @param {"y_um" | "depth_um"} upright @returns {Trace[]} */
  const cells = (upright) => populations.flatMap((population, index) => (population[upright].some((um) => um !== null) ? [{
    name: population.name, x: population.x_um, y: population[upright], mode: "markers", showlegend: true,
    marker: { size: 2.5, color: populationColour(index) }, hovertemplate: "%{x:.0f} µm, %{y:.0f} µm",
  }] : []));
  void chart(byId("cells"), cells("y_um"), across, fromAbove);
  void chart(byId("depths"), cells("depth_um"), across, { title: "depth, µm", autorange: "reversed", rangemode: "tozero" });
  const places = Array.from({ length: leds.count }, (_, index) => (index - (leds.count - 1) / 2) * leds.pitch_um);
  void chart(byId("array"), [{
    name: "LEDs", x: places.flatMap(() => places.map((x) => x + shift[0])), y: places.flatMap((y) => places.map(() => y + shift[1])), mode: "markers",
    marker: { symbol: "square", size: Math.max(1.5, (100 * leds.pitch_um) / half), color: LIGHT_COLOUR }, hovertemplate: "%{x:.0f} µm, %{y:.0f} µm",
  }], across, fromAbove);
}

/** @param {Api.SetupAnatomy} anatomy */
function showAnatomy(anatomy) {
  const { sheet_um: sheetUm, orientation_deg: rows, populations, leds, map } = anatomy;
  byId("anatomy").hidden = byId("download").hidden = byId("populations").hidden = false;
  const squares = [{ sideUm: sideOf(leds), centreUm: anatomy.shift_um, colour: "#fff" }, { sideUm: sideOf(map), colour: "#000", isDashed: true }];
  new HeatMap("orientation", new View(Math.max(sheetUm, sideOf(leds), sideOf(map)))).show(rows, sheetUm / rows.length, ORIENTATIONS, "", { squares });
  byId("array-about").textContent = `${leds.count} × ${leds.count} LEDs, ${leds.pitch_um} µm apart`;
  find(byId("populations"), "tbody").replaceChildren(...populations.map(({ name: population, count, expressing }) =>
    element("tr", {}, element("th", { scope: "row" }, population), element("td", {}, count.toLocaleString("en")), element("td", {}, expressing.toLocaleString("en")))));
  const others = anatomy.shared_with.flatMap((other, index) => [index ? ", " : "", element("a", { href: setupPage(other) }, other)]);
  byId("shared").replaceChildren(...(others.length ? ["It shares this cortex with ", ...others, "."] : ["No other setup shares this cortex."]));
  showCharts(anatomy);
  onThemeChange(() => showCharts(anatomy));
}

void watchSetup(name, find(document, ".preparation"), (setup) => {
  showFacts(byId("settings"), setupFacts(setup));
  say(byId("warnings"), setup.warnings.join(" "));
});

// A cortex never changes, so it is asked for only until it is there.
for (const report = reporter(); byId("anatomy").hidden; await pause(2000)) {
  try {
    const anatomy = await get(path);
    report();
    byId("unbuilt").hidden = true;
    showAnatomy(anatomy);
  } catch (error) {
    const isUnbuilt = error instanceof ApiError && error.status === 409;
    byId("unbuilt").hidden = !isUnbuilt;
    report(isUnbuilt ? "" : error);
  }
}
