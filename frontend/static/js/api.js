// The REST API, with its failures as readable errors.

export const API = "/api/v1/";

function explain(body) {
  if (body.detail) return body.detail;
  const problems = Object.entries(body);
  return problems.map(([field, said]) => `${field}: ${Object.values(said).flat().join(" ")}`).join(" ");
}

async function request(path, options) {
  const response = await fetch(API + path, options).catch(() => {
    throw new Error("The server cannot be reached.");
  });
  if (response.status === 401) location.assign(`/accounts/login/?next=${location.pathname}`);
  if (response.status === 413) throw new Error("The file is over the upload limit: 1 GB for a target, and 16 GB for a dataset, a recording, a decoder or a bundle.");
  if (response.status >= 500 && response.status !== 507) throw new Error("Something went wrong. The server's log has the details.");
  if (response.status === 204) return undefined;
  const body = await response.json();
  if (!response.ok) throw new Error(explain(body));
  return body;
}

export const get = (path) => request(path);

export const csrfHeader = () => ({ "X-CSRFToken": document.querySelector("[name=csrfmiddlewaretoken]").value });

function send(method, path, body = {}) {
  if (body instanceof FormData) return request(path, { method, headers: csrfHeader(), body });
  return request(path, { method, headers: { ...csrfHeader(), "Content-Type": "application/json" }, body: JSON.stringify(body) });
}

export const post = (path, body) => send("POST", path, body);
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
    socket.onclose = (event) => {
      if (event.code === 1000) return;
      if (event.code === 4401) return onTrouble("You have been logged out.");
      if (event.code === 4404) return onTrouble("This experiment has been deleted, or made private.");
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
