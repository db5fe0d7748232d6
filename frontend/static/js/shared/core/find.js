// Finding what a template holds. Anything that is missing, or of another kind, fails at once and by its name.

/** @typedef {HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement} Field */

/**
 * @template {Element} [Kind=HTMLElement]
 * @param {ParentNode} root
 * @param {string} selector
 * @param {new () => Kind} [kind]
 * @returns {NoInfer<Kind>}
 */
export function find(root, selector, kind) {
  const found = root.querySelector(selector);
  if (!(found instanceof (kind ?? HTMLElement))) throw new Error(`The page has no ${kind?.name ?? "element"} at ${selector}.`);
  return /** @type {Kind} */ (found);
}

/**
 * @template {Element} Kind
 * @param {ParentNode} root
 * @param {string} selector
 * @param {new () => Kind} kind
 * @returns {Kind[]}
 */
export const findAll = (root, selector, kind) => [...root.querySelectorAll(selector)].flatMap((each) => (each instanceof kind ? [each] : []));

/** @param {string} id */
export const byId = (id) => find(document, `#${id}`);
/** @param {string} id */
export const buttonById = (id) => find(document, `#${id}`, HTMLButtonElement);
/** @param {string} id */
export const formById = (id) => find(document, `#${id}`, HTMLFormElement);
/** @param {string} id */
export const inputById = (id) => find(document, `#${id}`, HTMLInputElement);
/** @param {string} id */
export const selectById = (id) => find(document, `#${id}`, HTMLSelectElement);

/** @param {ParentNode} form @param {string} name */
export const inputOf = (form, name) => find(form, `[name=${name}]`, HTMLInputElement);
/** @param {ParentNode} form @param {string} name */
export const selectOf = (form, name) => find(form, `[name=${name}]`, HTMLSelectElement);
/** @param {ParentNode} form */
export const fieldsOf = (form) => /** @type {Field[]} */ ([...form.querySelectorAll(":is(input, select, textarea)[name]")]);

/** @param {Element} node @param {string} selector */
export function around(node, selector) {
  const found = node.parentElement?.closest(selector);
  if (!(found instanceof HTMLElement)) throw new Error(`The page has no ${selector} around its ${node.localName}.`);
  return found;
}

/**
 * The value of the radio button that is on, in the switch with this id.
 * @param {string} id
 */
export const chosenIn = (id) => find(byId(id), ":checked", HTMLInputElement).value;

/**
 * The JSON that the server put into the page. Whoever reads it declares its type.
 * @param {string} id
 */
export const embedded = (id) => JSON.parse(byId(id).textContent);
