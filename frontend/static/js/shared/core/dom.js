// Building and formatting. Text only ever enters the page as text nodes.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

/** Show a message in an alert, or hide the alert if there is none. */
export function say(alert, message) {
  alert.textContent = message ?? "";
  alert.hidden = !message;
}

export const plural = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

export function timeLeft(seconds) {
  if (seconds == null) return "";
  return seconds < 90 ? `${Math.ceil(seconds)} s left` : `${Math.round(seconds / 60)} min left`;
}

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** Leave for another page. It never resolves, so what led here cannot be done again meanwhile. */
export function go(address) {
  location.assign(address);
  return new Promise(() => {});
}

/** Run `work` with its button held, unless that is held already. */
async function holding(button, work) {
  if (button.ariaBusy === "true") return;
  button.ariaBusy = button.disabled = true;
  try {
    await work();
  } finally {
    button.ariaBusy = button.disabled = false;
    if (document.activeElement === document.body) button.focus({ preventScroll: true }); // it lost that while disabled
  }
}

/** Run `act` for a button, one at a time, and show any failure in the page's alert. */
export function onClick(button, act, alert = byId("problem")) {
  button.onclick = () => holding(button, () => (say(alert), act())).catch((error) => say(alert, error.message));
  return button;
}

/** Run `submit` for a form, one at a time, and show any failure in the form's alert. */
export function onSubmit(form, submit) {
  const [alert, button] = [form.querySelector(".error"), form.querySelector(".primary")];
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    holding(button, () => (say(alert), submit(new FormData(form)))).catch((error) => say(alert, error.message));
  });
}

/** Save a checkbox or a list as soon as it changes. If that fails, it goes back. */
export function onChange(field, save, alert = byId("problem")) {
  const key = field.type === "checkbox" ? "checked" : "value";
  let saved = field[key];
  field.onchange = async () => {
    const wanted = field[key];
    say(alert);
    try {
      await save(wanted);
      saved = wanted;
    } catch (error) {
      field[key] = saved;
      say(alert, error.message);
    }
  };
}

export const badge = (text, title = "") => element("span", { className: "badge", title }, text);

export const when = (time) => new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

/** Fill a description list. A fact without a value is left out. */
export function showFacts(list, facts) {
  const known = Object.entries(facts).filter(([, value]) => value);
  list.replaceChildren(...known.flatMap(([name, value]) => [element("dt", {}, name), element("dd", {}, value)]));
}

/** Wire a dialog to the button `open-ID`, and to its own close button. */
export function offerDialog(id, onOpen) {
  const dialog = byId(id);
  dialog.querySelector("[data-close]").onclick = () => dialog.close();
  byId(`open-${id}`).onclick = () => {
    dialog.showModal();
    onOpen?.();
  };
}
