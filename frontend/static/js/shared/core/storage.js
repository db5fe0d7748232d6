// What the browser keeps for us between pages.

/**
 * Null if there is none. Whoever reads it declares its type.
 * @param {Storage} storage
 * @param {string} key
 */
export const stored = (storage, key) => JSON.parse(storage.getItem(key) ?? "null");
