import { post } from "../core/api.js";
import { complain } from "./heading.js";

/**
 * The button's value is an experiment's id.
 * @param {HTMLButtonElement} button
 */
export function offerStar(button) {
  button.onclick = () =>
    post(`experiments/${Number(button.value)}/${button.ariaPressed === "true" ? "unstar" : "star"}/`).then(
      ({ starred }) => (button.ariaPressed = String(starred)),
      complain,
    );
}
