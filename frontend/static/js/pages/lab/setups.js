// The page of setups.

import { onClick, say, showFacts } from "../../shared/core/dom.js";
import { byId, find, findAll } from "../../shared/core/find.js";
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
