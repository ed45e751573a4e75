// One player's stored profile, and their ban.
import { actionButton, ask, form, jsonButton, toast, writeButton } from "../lib/actions.js";
import { download, find, send, url } from "../lib/api.js";
import { h, patch } from "../lib/dom.js";
import { brief, relative } from "../lib/format.js";
import { badge, button, card, empty, field, foreign, heading, input, select, table } from "../lib/widgets.js";
import { ban, lift } from "./bans.js";
import { askImport } from "./saves.js";

/** @import { Page } from "../lib/page.js" */
/** @import { Ban } from "./bans.js" */
/** @typedef {{rows: {table: string, key: string, value: unknown}[], mail: {id: string, body: unknown}[], stale?: boolean}} Profile */

/** @param {Page} page */
export function profiles(page) {
  const user = page.query.get("user") ?? "";
  const who = input({ id: "profile-user", required: true, value: user });
  const group = select({ name: "group" }, [...new Set(page.kinds.map((k) => k.profile))], page.query.get("group"));
  const lookUp = form(async () => location.assign(url`#/profiles?user=${who.value}&group=${group.value}`),
    [field("User id", who), field("Profile group", group)], h("button", { type: "submit", class: "primary" }, "Look up"));
  lookUp.className = "inline";
  return [heading("Profiles"), card("", "", lookUp), user && profile(page, group.value, user)];
}

/**
 * @param {Page} page
 * @param {string} group
 * @param {string} user
 */
function profile(page, group, user) {
  const element = h("div", { id: "profile" });
  const path = (action = "") => url`v1/profiles/${group}/-` + action + url`?user=${user}`;
  // Reading a profile makes its world save, so it is read on arrival and after a write, and not on a timer.
  let due = true;
  addEventListener("wrote", () => (due = true), { signal: page.signal });
  const refresh = page.poll(2000, async () => {
    if (!due) return;
    /** @type {[Profile | undefined, Ban | undefined]} */
    const [stored, banned] = await Promise.all([find(path()), find(url`v1/bans/-?user=${user}`)]);
    due = false;
    patch(element, card([foreign(user), " ", banned && badge("banned")], [
      button("Refresh", () => ((due = true), refresh())),
      stored && actionButton("Export", () => download(path("/export"), `${group}-${user}.profile.json`)),
      writeButton("Import", () => askImport(["Import a profile for ", foreign(user)], [], (overwrite) => `${path("/import")}&overwrite=${overwrite}`)),
      banned ? writeButton("Lift ban", () => lift(user)) : writeButton("Ban", () => ban(user), "danger"),
      stored && writeButton("Delete", () => remove(user, path()), "danger"),
    ], banned && h("p", { class: "notice warn" }, `Banned by ${banned.by}`, banned.expires && [", ending ", relative(banned.expires)], ". ", foreign(banned.reason)),
    stored ? contents(stored) : empty(`Nothing is stored for this user in the group ${group}.`)));
  });
  return element;
}

/** @param {Profile} stored */
function contents({ rows, mail, stale }) {
  return [
    stale && h("p", { class: "notice warn" }, "A world that may hold newer data could not be saved."),
    table(rows.slice(0, 1000), (r) => `${r.table} ${r.key}`, "The profile has no rows.", [
      ["Table", (r) => r.table],
      ["Key", (r) => foreign(r.key)],
      ["Value", (r) => jsonButton(foreign(brief(r.value)), r.table, r), "code wrap"],
    ]),
    mail.length > 0 && table(mail.slice(0, 1000), (m) => m.id, "", [
      ["Waiting message", (m) => m.id],
      ["Body", (m) => jsonButton(foreign(brief(m.body)), m.id, m.body), "code wrap"],
    ]),
    Math.max(rows.length, mail.length) > 1000 && empty("The first 1,000 are shown. The export has them all."),
  ];
}

/**
 * @param {string} user
 * @param {string} path
 */
function remove(user, path) {
  ask({
    title: ["Delete the profile of ", foreign(user), "?"],
    text: "Its rows and waiting messages go for good. Export it first to keep a copy.",
    verb: "Delete", danger: true,
    run: () => send("DELETE", path).then(() => toast("Deleted the profile.")),
  });
}
