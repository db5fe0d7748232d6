// A setup's settings, in words.

/** @param {Api.Setup} setup */
export function setupFacts({ settings: s, ...setup }) {
  const pairs = setup.datasets.reduce((sum, dataset) => sum + dataset.pairs, 0);
  return {
    By: setup.owner,
    Cortex: `${s.sheet_um / 1000} mm, ${s.density_per_mm2} cells/mm², ${setup.mozaik_model ? `the Mozaik model ${setup.mozaik_model}` : `seed ${s.seed}`}`,
    LEDs: `${s.led_count} × ${s.led_count} at ${s.led_pitch_um} µm, ${s.emitter} emitters`,
    Light: `intensity ${s.max_intensity} on ${s.opsin_populations.join(" and ")}${setup.has_own_light ? ", own table" : ""}`,
    Trial: `${s.blank_ms} + ${s.trial_ms} ms, lit from ${s.light_on_ms} to ${s.light_off_ms}`,
    Map: `${s.map_bins} × ${s.map_bins} bins of ${s.bin_um} µm`,
    Decoders: setup.decoders.map((decoder) => decoder.name).join(", ") || "none yet",
    Datasets: pairs ? `${setup.datasets.length}, with ${pairs} pairs` : "none yet",
    Fingerprint: setup.fingerprint || "not built",
  };
}
