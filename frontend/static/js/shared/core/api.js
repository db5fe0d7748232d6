// The REST API, with its failures as readable errors.

import { go } from "./dom.js";

export const API = "/api/v1/";
const GONE = "This has been deleted, or made private.";

/** What the page calls a field of the API. */
function labelOf(name) {
  const labels = [...document.querySelectorAll(`label:has([name="${CSS.escape(name)}"])`)];
  const label = labels.find((each) => each.closest("dialog[open]")) ?? labels[0];
  return (label?.firstChild.nodeType === Node.TEXT_NODE && label.firstChild.textContent.trim()) || name.replaceAll("_", " ");
}

export const inOwnWords = (message) => message.replace(/`([a-z_]+)`/g, (_, name) => `“${labelOf(name)}”`).replaceAll("`", "");

function explain(said, field) {
  if (typeof said === "string") return (field && field !== "detail" ? `${labelOf(field)}: ` : "") + inOwnWords(said);
  const isOwn = (key) => !Array.isArray(said) && Number.isNaN(Number(key)) && key !== "non_field_errors";
  return Object.entries(said).map(([key, inner]) => explain(inner, isOwn(key) ? key : field)).join(" ");
}

async function request(path, options) {
  const response = await fetch(API + path, options).catch(() => {
    throw new Error("The server cannot be reached.");
  });
  if (response.status === 401) await go(`/accounts/login/?${new URLSearchParams({ next: location.pathname + location.search })}`);
  if (response.status === 413) throw new Error("The file is over the upload limit: 1 GB for a target, 16 GB for a dataset, a recording, a decoder or a bundle, and otherwise 64 MB.");
  if (response.status >= 500 && response.status !== 507) throw new Error("Something went wrong. The server's log has the details.");
  if (response.status === 204) return undefined;
  const body = await response.json();
  if (response.ok) return body;
  const message = /^No \w+ matches the given query/.test(body.detail) ? GONE : explain(body.detail ?? body);
  throw Object.assign(new Error(message), { status: response.status, choices: body.options });
}

export const get = (path) => request(path);

/** From the cookie, which a login in another tab replaces. */
export const csrfHeader = () => ({ "X-CSRFToken": document.cookie.match(/optoscribe_csrf=(\w+)/)?.[1] ?? "" });

function send(method, path, body = {}, signal = undefined) {
  if (body instanceof FormData) return request(path, { method, headers: csrfHeader(), body, signal });
  return request(path, { method, headers: { ...csrfHeader(), "Content-Type": "application/json" }, body: JSON.stringify(body) });
}

export const post = (path, body, signal) => send("POST", path, body, signal);
export const patch = (path, body) => send("PATCH", path, body);
export const remove = (path) => send("DELETE", path);

export const isFinished = (job) => !["queued", "running"].includes(job.status);

/** Pass on an experiment's messages, reconnecting until it ends. Returns a function that stops. */
export function follow(id, targetIndex, onMessage, onTrouble) {
  let socket, retry;
  const connect = () => {
    const scheme = location.protocol === "https:" ? "wss" : "ws";
    socket = new WebSocket(`${scheme}://${location.host}/ws/experiments/${id}/?target_index=${targetIndex}`);
    socket.onopen = () => onTrouble();
    socket.onmessage = (event) => onMessage(JSON.parse(event.data));
    socket.onclose = async (event) => {
      if (event.code === 1000) return;
      if (event.code === 4401) return onTrouble("You have been logged out.");
      if (event.code === 4404) return onTrouble(GONE);
      // A socket that is refused does not say why.
      const refusal = await get(`experiments/${id}/`).then(() => null, (error) => error);
      if (!socket.onclose) return;
      if (refusal?.status === 404) return onTrouble(GONE);
      onTrouble("The connection to the server is lost. Trying again…");
      retry = setTimeout(connect, 1000);
    };
  };
  connect();
  return () => {
    clearTimeout(retry);
    socket.onopen = socket.onmessage = socket.onclose = null;
    socket.close();
  };
}
