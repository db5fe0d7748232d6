// The page of setups.

import { post } from "../../shared/core/api.js";
import { byId, go, onClick, onSubmit, say, showFacts } from "../../shared/core/dom.js";
import { moveToBin } from "../../shared/parts/binning.js";
import { watchSetup } from "../../shared/parts/preparation.js";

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
  for (const card of [...byId("setups").children].filter((each) => !watched.has(each))) {
    watched.add(card);
    watchSetup(card.dataset.setup, card.querySelector(".preparation"), (setup) => {
      const { id, name, warnings, may_control: mayControl } = setup;
      showFacts(card.querySelector("dl"), facts(setup));
      say(card.querySelector(".notice"), warnings.join(" "));
      const button = onClick(card.querySelector("[data-part=bin]"), () => moveToBin(`setups/${name}/`, { type: "setup", id, name }, "/setups/"));
      button.hidden = !mayControl || !(setup.owner || setup.preparation || setup.fingerprint);
    });
  }
}
watchCards();
addEventListener("refreshed", watchCards);

const form = byId("new-setup");
onSubmit(form, async (data) => {
  const settings = { emitter: data.get("emitter"), opsin_populations: data.getAll("opsin_populations") };
  for (const input of form.querySelectorAll("[type=number]")) settings[input.name] = input.valueAsNumber;
  const body = new FormData();
  body.set("name", data.get("name"));
  body.set("settings", JSON.stringify(settings));
  if (data.get("light_table").name) body.set("light_table", data.get("light_table"));
  await post("setups/", body);
  await go("/setups/");
});
