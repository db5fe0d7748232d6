// The account page: the lab's members, and one's own tokens and password.

import { get, patch, post, remove } from "../../shared/core/api.js";
import { badge, element, go, onClick, onSubmit, say, when } from "../../shared/core/dom.js";
import { around, byId, find, findAll, formById, inputById } from "../../shared/core/find.js";
import { onlyChanges, pause } from "../../shared/core/live.js";
import { reporter } from "../../shared/parts/heading.js";

/** @param {string} label @param {string} ariaLabel @param {() => Promise<unknown>} act */
const button = (label, ariaLabel, act) => onClick(element("button", { type: "button", ariaLabel }, label), () => act().then(refresh));

/** @param {string} id @param {string} secret */
function reveal(id, secret) {
  const field = inputById(id);
  field.value = secret;
  around(field, "label").hidden = false;
  field.select();
}

/** @param {Api.Member} member @param {Api.Member} me */
function memberRow({ id, username, administrator, active }, me) {
  /** @param {Partial<Api.Member>} fields */
  const change = (fields) => patch(`members/${id}/`, fields).then(() => id === me.id && go(location.href));
  const reset = async () => {
    const { link } = await post(`members/${id}/reset/`);
    find(around(byId("new-reset"), "label"), "span").textContent = `Send this link to ${username}. It works once, within a day, and ends their logins and tokens.`;
    reveal("new-reset", link);
  };
  const deactivate = async () => confirm(`End all of ${username}'s logins and tokens? Their work stays.`) && change({ active: false });
  /** @type {Record<string, () => Promise<unknown>>} */
  const actions = active
    ? { "Reset link": reset, [administrator ? "Demote" : "Promote"]: () => change({ administrator: !administrator }), Deactivate: deactivate }
    : { Reactivate: () => change({ active: true }) };
  const buttons = me.administrator ? Object.entries(actions).flatMap(([label, act]) => [" ", button(label, `${label}: ${username}`, act)]) : [];
  const marks = [administrator && badge("administrator"), !active && badge("deactivated")].flatMap((mark) => (mark ? [" ", mark] : []));
  return element("tr", {}, element("th", { scope: "row" }, username, ...marks), element("td", {}, ...buttons));
}

/** @param {string} path @param {string} name @param {string} created */
const revocable = (path, name, created) =>
  element("div", { className: "row" },
    element("span", { className: "grow" }, `${name} `, element("span", { className: "muted small" }, when(created))),
    button("Revoke", `Revoke ${name}`, () => remove(path)));

/** @param {{ me: Api.Member, members: Api.Member[], tokens: Api.Token[], invitations: Api.Invitation[] }} lab */
function showLab({ me, members, tokens, invitations }) {
  byId("members").replaceChildren(...members.map((each) => memberRow(each, me)));
  byId("tokens").replaceChildren(...tokens.map(({ id, name, created }) => revocable(`tokens/${id}/`, name, created)));
  byId("invitations").replaceChildren(...invitations.map(({ id, created }) => revocable(`invitations/${id}/`, "Open invitation", created)));
}
const show = onlyChanges(showLab);

async function refresh() {
  const [me, members, tokens] = await Promise.all([get("members/me/"), get("members/?limit=1000"), get("tokens/?limit=1000")]);
  const invitations = me.administrator ? (await get("invitations/?limit=1000")).results : [];
  show({ me, members: members.results, tokens: tokens.results, invitations });
}

for (const invite of findAll(document, "#invite", HTMLButtonElement)) {
  onClick(invite, async () => {
    reveal("new-invitation", (await post("invitations/")).link);
    await refresh();
  });
}
onSubmit(formById("make-token"), async (data) => {
  const { token } = await post("tokens/", { name: String(data.get("name")).trim() || "Unnamed" });
  formById("make-token").reset();
  reveal("new-token", token);
  await refresh();
});
onSubmit(formById("password"), async (data) => {
  say(byId("changed"));
  if (data.get("new_password") !== data.get("again")) throw new Error("The two new passwords differ.");
  await post("members/me/password/", data);
  formById("password").reset();
  say(byId("changed"), "Your password has been changed.");
});

const report = reporter();
for (; ; await pause()) await refresh().then(() => report(), report);
