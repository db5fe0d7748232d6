// A setup's settings, in words.

import { percent } from "../../shared/parts/labels.js";

/** @param {Api.Setup} setup */
export function setupFacts({ settings: s, light, ...setup }) {
  const isPhysical = s.emitter === "physical";
  const colours = light.colours.map((each) => `${each.opsin} (${each.wavelength_nm} nm, ${each.irradiance_mw_per_mm2.toPrecision(2)} mW/mm²)`);
  const flaws = [
    s.expressing < 1 && `${percent(s.expressing)} of cells express`,
    s.expression_spread && `expression spreads by σ = ${s.expression_spread}`,
    s.shift_um.some(Boolean) && `shifted by (${s.shift_um.join(", ")}) µm`,
    s.gap_um && `a gap of ${s.gap_um} µm`,
  ];
  const pairs = setup.datasets.reduce((sum, dataset) => sum + dataset.pairs, 0);
  return {
    By: setup.owner,
    Cortex: `${s.sheet_um / 1000} mm, ${s.density_per_mm2} cells/mm², ${setup.mozaik_model ? `the Mozaik model ${setup.mozaik_model}` : `seed ${s.seed}`}`,
    LEDs: `${s.led_count} × ${s.led_count} at ${s.led_pitch_um} µm${isPhysical ? `, each ${s.led_size_um ?? s.led_pitch_um} µm wide` : ""}, ${percent(s.efficiency)} efficient`,
    Light: `${light.convention}, at intensity ${s.max_intensity}${setup.has_own_light ? ", by its own table" : ""}`,
    [colours.length > 1 ? "Opsins" : "Opsin"]: `${colours.join(" and ")}, in ${s.opsin_populations.join(" and ")}`,
    Flaws: flaws.filter(Boolean).join(", "),
    Warming: light.max_warming_c && `decoders keep it within ${light.max_warming_c} °C`,
    Trial: `${s.blank_ms} + ${s.trial_ms} ms, lit from ${s.light_on_ms} to ${s.light_off_ms}`,
    Map: `${s.map_bins} × ${s.map_bins} bins of ${s.bin_um} µm`,
    Decoders: setup.decoders.map((decoder) => decoder.name).join(", ") || "none yet",
    Datasets: pairs ? `${setup.datasets.length}, with ${pairs} pairs` : "none yet",
    Fingerprint: setup.fingerprint || "not built",
  };
}
