// The account page: the lab's members, and one's own tokens and password.

import { get, patch, post, remove } from "../../shared/core/api.js";
import { badge, byId, element, go, onClick, onSubmit, say, when } from "../../shared/core/dom.js";
import { onlyChanges, pause } from "../../shared/core/live.js";
import { reporter } from "../../shared/parts/heading.js";

const all = async (path) => (await get(`${path}?limit=1000`)).results;
const button = (label, ariaLabel, act) => onClick(element("button", { type: "button", ariaLabel }, label), () => act().then(refresh));

function reveal(id, secret) {
  byId(id).value = secret;
  byId(id).parentElement.hidden = false;
  byId(id).select();
}

function memberRow({ id, username, administrator, active }, me) {
  const change = (fields) => patch(`members/${id}/`, fields).then(() => id === me.id && go(location.href));
  const reset = async () => {
    const { link } = await post(`members/${id}/reset/`);
    byId("new-reset").previousElementSibling.textContent = `Send this link to ${username}. It works once, within a day, and ends their logins and tokens.`;
    reveal("new-reset", link);
  };
  const deactivate = async () => confirm(`End all of ${username}'s logins and tokens? Their work stays.`) && change({ active: false });
  const actions = active
    ? { "Reset link": reset, [administrator ? "Demote" : "Promote"]: () => change({ administrator: !administrator }), Deactivate: deactivate }
    : { Reactivate: () => change({ active: true }) };
  const buttons = me.administrator ? Object.entries(actions).flatMap(([label, act]) => [" ", button(label, `${label}: ${username}`, act)]) : [];
  const marks = [administrator && badge("administrator"), !active && badge("deactivated")].filter(Boolean).flatMap((mark) => [" ", mark]);
  return element("tr", {}, element("th", { scope: "row" }, username, ...marks), element("td", {}, ...buttons));
}

const revocable = (path, name, created) =>
  element("div", { className: "row" },
    element("span", { className: "grow" }, `${name} `, element("span", { className: "muted small" }, when(created))),
    button("Revoke", `Revoke ${name}`, () => remove(path)));

const show = onlyChanges(({ me, members, tokens, invitations }) => {
  byId("members").replaceChildren(...members.map((each) => memberRow(each, me)));
  byId("tokens").replaceChildren(...tokens.map(({ id, name, created }) => revocable(`tokens/${id}/`, name, created)));
  byId("invitations").replaceChildren(...invitations.map(({ id, created }) => revocable(`invitations/${id}/`, "Open invitation", created)));
});

async function refresh() {
  const [me, members, tokens] = await Promise.all([get("members/me/"), all("members/"), all("tokens/")]);
  show({ me, members, tokens, invitations: me.administrator ? await all("invitations/") : [] });
}

if (byId("invite")) onClick(byId("invite"), async () => (reveal("new-invitation", (await post("invitations/")).link), refresh()));
onSubmit(byId("make-token"), async (data) => {
  const { token } = await post("tokens/", { name: data.get("name").trim() || "Unnamed" });
  byId("make-token").reset();
  reveal("new-token", token);
  await refresh();
});
onSubmit(byId("password"), async (data) => {
  say(byId("changed"));
  if (data.get("new_password") !== data.get("again")) throw new Error("The two new passwords differ.");
  await post("members/me/password/", data);
  byId("password").reset();
  say(byId("changed"), "Your password has been changed.");
});

const report = reporter();
for (; ; await pause()) await refresh().then(() => report(), report);
