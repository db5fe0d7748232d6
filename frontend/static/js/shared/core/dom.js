// Building and formatting. Text only ever enters the page as text nodes.

import { byId, find } from "./find.js";

/** @typedef {Node | string | number} Child */
/** @typedef {Record<string, Child | false | null | undefined>} Facts */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} [properties]
 * @param {...Child} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.map((child) => (typeof child === "number" ? String(child) : child)));
  return node;
}

/**
 * Show a message in an alert, or hide the alert if there is none.
 * @param {HTMLElement} alert
 * @param {string | null} [message]
 */
export function say(alert, message) {
  alert.textContent = message ?? "";
  alert.hidden = !message;
}

/** @param {unknown} problem An error, a message, or nothing. */
export const messageOf = (problem) => (problem instanceof Error ? problem.message : String(problem ?? ""));

/** @param {number} count @param {string} noun */
export const plural = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** @param {number | null} seconds */
export function timeLeft(seconds) {
  if (seconds === null) return "";
  return seconds < 90 ? `${Math.ceil(seconds)} s left` : `${Math.round(seconds / 60)} min left`;
}

/** @param {number} ms */
export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/**
 * Leave for another page. It never resolves, so what led here cannot be done again meanwhile.
 * @param {string} address
 * @returns {Promise<never>}
 */
export function go(address) {
  location.assign(address);
  return new Promise(() => {});
}

/**
 * Run `work` with its button held, unless that is held already.
 * @param {HTMLButtonElement} button
 * @param {HTMLElement} alert It shows any failure.
 * @param {() => unknown} work
 */
async function holding(button, alert, work) {
  if (button.ariaBusy === "true") return;
  Object.assign(button, { ariaBusy: "true", disabled: true });
  say(alert);
  try {
    await work();
  } catch (error) {
    say(alert, messageOf(error));
  } finally {
    Object.assign(button, { ariaBusy: "false", disabled: false });
    if (document.activeElement === document.body) button.focus({ preventScroll: true }); // it lost that while disabled
  }
}

/**
 * Run `act` for a button, one at a time, and show any failure in the page's alert.
 * @param {HTMLButtonElement} button
 * @param {() => unknown} act
 * @param {HTMLElement} [alert]
 */
export function onClick(button, act, alert = byId("problem")) {
  button.onclick = () => holding(button, alert, act);
  return button;
}

/**
 * Run `submit` for a form, one at a time, and show any failure in the form's alert.
 * @param {HTMLFormElement} form
 * @param {(data: FormData) => unknown} submit
 */
export function onSubmit(form, submit) {
  const [alert, button] = [find(form, ".error"), find(form, ".primary", HTMLButtonElement)];
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    void holding(button, alert, () => submit(new FormData(form)));
  });
}

/**
 * Save a checkbox or a list as soon as it changes. If that fails, it goes back.
 * @param {HTMLInputElement | HTMLSelectElement} field
 * @param {() => Promise<unknown>} save
 * @param {HTMLElement} [alert]
 */
export function onChange(field, save, alert = byId("problem")) {
  const read = () => (field instanceof HTMLInputElement ? { checked: field.checked } : { value: field.value });
  let saved = read();
  field.onchange = async () => {
    const wanted = read();
    say(alert);
    try {
      await save();
      saved = wanted;
    } catch (error) {
      Object.assign(field, saved);
      say(alert, messageOf(error));
    }
  };
}

/** @param {string} text @param {string} [title] */
export const badge = (text, title = "") => element("span", { className: "badge", title }, text);

/** @param {string} time */
export const when = (time) => new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

/**
 * Fill a description list. A fact without a value is left out.
 * @param {HTMLElement} list
 * @param {Facts} facts
 */
export function showFacts(list, facts) {
  list.replaceChildren(...Object.entries(facts).flatMap(([name, value]) => (value ? [element("dt", {}, name), element("dd", {}, value)] : [])));
}

/**
 * Wire a dialog to the button `open-ID`, and to its own close button.
 * @param {string} id
 * @param {() => unknown} [onOpen]
 */
export function offerDialog(id, onOpen) {
  const dialog = find(document, `#${id}`, HTMLDialogElement);
  find(dialog, "[data-close]").onclick = () => dialog.close();
  byId(`open-${id}`).onclick = () => {
    dialog.showModal();
    onOpen?.();
  };
}
