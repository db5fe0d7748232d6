// The page of setups.

import { post } from "../../shared/core/api.js";
import { go, onClick, onSubmit, say, showFacts } from "../../shared/core/dom.js";
import { byId, find, findAll, formById, inputOf } from "../../shared/core/find.js";
import { moveToBin } from "../../shared/parts/binning.js";
import { watchSetup } from "../../shared/parts/preparation.js";

/** @param {Api.Setup} setup */
function facts({ settings: s, ...setup }) {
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

const watched = new WeakSet();

function watchCards() {
  for (const card of findAll(byId("setups"), "[data-setup]", HTMLElement).filter((each) => !watched.has(each))) {
    watched.add(card);
    void watchSetup(card.dataset.setup ?? "", find(card, ".preparation"), (setup) => {
      const { id, name, warnings, may_control: mayControl } = setup;
      showFacts(find(card, "dl"), facts(setup));
      say(find(card, ".notice"), warnings.join(" "));
      const button = onClick(find(card, "[data-part=bin]", HTMLButtonElement), () => moveToBin(`setups/${name}/`, { type: "setup", id, name }, "/setups/"));
      button.hidden = !mayControl || !(setup.owner || setup.preparation || setup.fingerprint);
    });
  }
}
watchCards();
addEventListener("refreshed", watchCards);

const form = formById("new-setup");
onSubmit(form, async (data) => {
  /** @type {Record<string, unknown>} */
  const settings = { emitter: data.get("emitter"), opsin_populations: data.getAll("opsin_populations") };
  for (const input of findAll(form, "[type=number]", HTMLInputElement)) settings[input.name] = input.valueAsNumber;
  const body = new FormData();
  body.set("name", inputOf(form, "name").value);
  body.set("settings", JSON.stringify(settings));
  for (const file of inputOf(form, "light_table").files ?? []) body.set("light_table", file);
  await post("setups/", body);
  await go("/setups/");
});
