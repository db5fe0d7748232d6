// The REST API, with its failures as readable errors.

import { go } from "./dom.js";

export const API = "/api/v1/";
const GONE = "This has been deleted, or made private.";

/** An answer that refuses a request. */
export class ApiError extends Error {
  /** @param {string} message @param {number} status @param {Api.Option[]} [options] */
  constructor(message, status, options = []) {
    super(message);
    this.status = status;
    this.options = options;
  }
}

/** @param {unknown} error */
export const isGone = (error) => error instanceof ApiError && error.status === 404;

/**
 * What the page calls a field of the API.
 * @param {string} name
 */
function labelOf(name) {
  const labels = [...document.querySelectorAll(`label:has([name="${CSS.escape(name)}"])`)];
  const label = labels.find((each) => each.closest("dialog[open]")) ?? labels[0];
  return (label?.firstChild instanceof Text && label.firstChild.data.trim()) || name.replaceAll("_", " ");
}

/** @param {string} message */
export const inOwnWords = (message) => message.replace(/`([a-z_]+)`/g, (_, name) => `“${labelOf(name)}”`).replaceAll("`", "");

/** @param {string | object} said @param {string} [field] @returns {string} */
function explain(said, field) {
  if (typeof said === "string") return (field && field !== "detail" ? `${labelOf(field)}: ` : "") + inOwnWords(said);
  /** @param {string} key */
  const isOwn = (key) => !Array.isArray(said) && Number.isNaN(Number(key)) && key !== "non_field_errors";
  return Object.entries(said).map(([key, inner]) => explain(inner, isOwn(key) ? key : field)).join(" ");
}

/** @param {string} path @param {RequestInit} [options] */
async function request(path, options) {
  const response = await fetch(API + path, options).catch(() => {
    throw new Error("The server cannot be reached.");
  });
  if (response.status === 401) await go(`/accounts/login/?${new URLSearchParams({ next: location.pathname + location.search })}`);
  if (response.status === 413) throw new Error("The file is over the upload limit: 1 GB for a target, 16 GB for a dataset, a recording, a decoder or a bundle, and otherwise 64 MB.");
  if (response.status >= 500 && response.status !== 507) throw new Error("Something went wrong. The server's log has the details.");
  if (response.status === 204) return undefined;
  // A proxy in front of the server answers in its own way.
  const body = await response.json().catch(() => {
    throw new ApiError(`The server's answer cannot be read (status ${response.status}).`, response.status);
  });
  if (response.ok) return body;
  const message = /^No \w+ matches the given query/.test(body.detail) ? GONE : explain(body.detail ?? body);
  throw new ApiError(message, response.status, body.options);
}

/**
 * @template {Api.Gets[0]} Path
 * @param {Path} path
 * @returns {Promise<Api.Got<Path>>}
 */
export const get = (path) => request(path);

/** From the cookie, which a login in another tab replaces. */
export const csrfHeader = () => ({ "X-CSRFToken": document.cookie.match(/optoscribe_csrf=(\w+)/)?.[1] ?? "" });

/** @param {string} method @param {string} path @param {object} [body] @param {AbortSignal} [signal] */
function send(method, path, body = {}, signal = undefined) {
  if (body instanceof FormData) return request(path, { method, headers: csrfHeader(), body, signal });
  return request(path, { method, headers: { ...csrfHeader(), "Content-Type": "application/json" }, body: JSON.stringify(body), signal });
}

/**
 * @template {Api.Posts[0]} Path
 * @param {Path} path
 * @param {object} [body]
 * @param {AbortSignal} [signal]
 * @returns {Promise<Api.Answer<Api.Posts, Path>>}
 */
export const post = (path, body, signal) => send("POST", path, body, signal);

/**
 * @template {Api.Patches[0]} Path
 * @param {Path} path
 * @param {object} body
 * @returns {Promise<Api.Answer<Api.Patches, Path>>}
 */
export const patch = (path, body) => send("PATCH", path, body);

/** @param {string} path @returns {Promise<void>} */
export const remove = (path) => send("DELETE", path);

/** @param {Api.Job} job */
export const isFinished = (job) => !["queued", "running"].includes(job.status);

/**
 * Pass on an experiment's messages, reconnecting until it ends. Returns a function that stops.
 * @param {number} id
 * @param {number} targetIndex
 * @param {(message: Api.Message) => void} onMessage
 * @param {(trouble?: string) => void} onTrouble
 */
export function follow(id, targetIndex, onMessage, onTrouble) {
  /** @type {WebSocket} */
  let socket;
  let retry = 0;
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
      if (isGone(refusal)) return onTrouble(GONE);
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
