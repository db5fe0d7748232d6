// The dialog that runs the workbench's targets against several decoders and limits on light.

import { post } from "../../shared/core/api.js";
import { element, go, offerDialog, onSubmit } from "../../shared/core/dom.js";
import { byId, find } from "../../shared/core/find.js";
import { decoderLabel } from "../../shared/parts/labels.js";

/**
 * Where any has a decimal point, commas stand between them. Otherwise a comma may be decimal.
 * @param {string} text
 */
const numbersIn = (text) => text.split(text.includes(".") ? /[\s,;]+/ : /,?\s+|;/).filter(Boolean).map((each) => Number(each.replace(",", ".")));

/**
 * `setup` gives the setup as it is now, and `request` what Verify would send.
 * @param {() => Api.Setup} setup
 * @param {() => object} request
 */
export function offerBatch(setup, request) {
  offerDialog("new-batch", () => {
    const { decoders, default_decoders: prepared } = setup();
    const usual = Object.values(prepared).filter((name) => name !== prepared.antolik); // which suits only gratings
    const boxes = decoders.map((decoder) => {
      const box = element("input", { type: "checkbox", name: "decoders", value: decoder.name, checked: usual.includes(decoder.name) });
      return element("label", { className: "row" }, box, decoderLabel(decoder));
    });
    byId("batch-decoders").replaceChildren(...boxes);
  });
  onSubmit(find(byId("new-batch"), "form", HTMLFormElement), async (data) => {
    const drives = numbersIn(String(data.get("drives")));
    if (drives.some(Number.isNaN)) throw new Error("Write the limits as numbers, with spaces between them.");
    if (!data.has("decoders")) throw new Error("Tick at least one decoder.");
    const { id } = await post("batches/", { ...request(), decoders: data.getAll("decoders"), max_mean_drives: drives });
    await go(`/batches/${id}/`);
  });
}
