// The page of setups.

import { post } from "../../shared/core/api.js";
import { go, onClick, onSubmit, say, showFacts } from "../../shared/core/dom.js";
import { byId, find, findAll, formById, inputOf } from "../../shared/core/find.js";
import { moveToBin } from "../../shared/parts/binning.js";
import { watchSetup } from "../../shared/parts/preparation.js";
import { setupFacts } from "./setup-facts.js";

const watched = new WeakSet();

function watchCards() {
  for (const card of findAll(byId("setups"), "[data-setup]", HTMLElement).filter((each) => !watched.has(each))) {
    watched.add(card);
    void watchSetup(card.dataset.setup ?? "", find(card, ".preparation"), (setup) => {
      const { id, name, warnings, may_control: mayControl } = setup;
      showFacts(find(card, "dl"), setupFacts(setup));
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
