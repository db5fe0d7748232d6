// The files of a form's field, sent once and then named by the id under which the server holds them.

import { API, csrfHeader, post } from "../../../shared/core/api.js";

export class HeldFiles {
  /** @type {Promise<string> | undefined} */
  #id;

  /** @param {HTMLInputElement} field */
  constructor(field) {
    this.field = field;
    addEventListener("pagehide", () => this.release());
  }

  /**
   * Undefined if the field is empty.
   * @param {AbortSignal} signal
   */
  async id(signal) {
    if (!this.field.files?.length) return undefined;
    const data = new FormData();
    for (const file of this.field.files) data.append("file", file);
    const sending = (this.#id ??= post("uploads/", data, signal).then(({ id }) => id));
    return sending.catch((error) => {
      if (this.#id === sending) this.#id = undefined;
      throw error;
    });
  }

  release() {
    this.#id?.then((id) => fetch(`${API}uploads/${id}/`, { method: "DELETE", headers: csrfHeader(), keepalive: true })).catch(() => {});
    this.#id = undefined;
  }
}
