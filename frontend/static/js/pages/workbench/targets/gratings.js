// The dialog that makes a series of gratings into targets.

import { post } from "../../../shared/core/api.js";
import { offerDialog, onSubmit, say } from "../../../shared/core/dom.js";
import { byId, find, inputOf } from "../../../shared/core/find.js";

/**
 * Closing the dialog stops the series, and keeps those that are made.
 * @param {string} setup
 * @param {(ids: number[]) => unknown} onMade
 */
export function offerGratings(setup, onMade) {
  const dialog = find(document, "#gratings", HTMLDialogElement);
  const form = find(dialog, "form", HTMLFormElement);
  let opening = 0;
  offerDialog("gratings", () => {
    opening += 1;
    say(find(form, ".error"));
  });
  onSubmit(form, async () => {
    /** @param {string} name */
    const number = (name) => inputOf(form, name).valueAsNumber;
    const shared = Object.fromEntries(["cycles_per_degree", "drift_hz", "contrast", "trials"].map((name) => [name, number(name)]));
    const [count, first, isPrivate, own] = [number("count"), number("orientation_deg"), inputOf(form, "private").checked, opening];
    /** @type {number[]} */
    const ids = [];
    try {
      while (ids.length < count && dialog.open && own === opening) {
        say(byId("gratings-progress"), `Showing grating ${ids.length + 1} of ${count} to the eye…`);
        const orientation = Number(((first + (180 * ids.length) / count) % 180).toFixed(2));
        ids.push((await post("targets/grating/", { ...shared, setup, orientation_deg: orientation, private: isPrivate })).id);
      }
      if (own === opening) dialog.close();
    } finally {
      say(byId("gratings-progress"));
      if (ids.length) await onMade(ids);
    }
  });
}
