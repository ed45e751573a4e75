// One player's stored profile, and their ban.
import { actionButton, ask, form, jsonButton, toast, writeButton } from "../lib/actions.js";
import { find, send, url } from "../lib/api.js";
import { h, patch } from "../lib/dom.js";
import { brief, relative } from "../lib/format.js";
import { badge, button, card, empty, field, foreign, heading, input, muted, select, table } from "../lib/widgets.js";
import { ban, lift } from "./bans.js";
import { askImport, exportTo } from "./saves.js";

/** @import { Page } from "../lib/page.js" */
/** @import { Ban } from "./bans.js" */
/** @typedef {{rows: {table: string, key: string, value: unknown}[], mail: {id: string, body: unknown}[], stale?: boolean}} Profile */

/** @param {Page} page */
export function profiles(page) {
  const user = page.query.get("user") ?? "";
  const groups = [...new Set(page.kinds.map((k) => k.profile))];
  const who = input({ id: "profile-user", required: true, value: user });
  const group = select({ name: "group" }, [["", "All groups"], ...groups], page.query.get("group"));
  const found = user ? profile(page, group.value ? [group.value] : groups, user) : undefined;
  const lookUp = form(async () => {
    const id = who.value === user ? user : who.value.trim(); // one from a link is exact
    location.assign(url`#/profiles?user=${id}&group=${group.value}`);
    found?.reread(); // the address may be the same
  }, [field("User id", who), field("Profile group", group)], h("button", { type: "submit", class: "primary" }, "Look up"));
  lookUp.className = "inline";
  return [heading("Profiles"), card("", "", lookUp), found?.element];
}

/**
 * @param {string} group
 * @param {string} user
 */
const pathOf = (group, user, action = "") => url`v1/profiles/${group}/-` + action + url`?user=${user}`;

/**
 * Shows the groups that have something of a user's or, if none has, all of them.
 * @param {Page} page
 * @param {string[]} groups
 * @param {string} user
 */
function profile(page, groups, user) {
  const element = h("div", { id: "profile", class: "view" });
  // Reading a profile makes its world save, so it is read on arrival and after a write, and not on a timer.
  let due = true;
  addEventListener("wrote", () => (due = true), { signal: page.signal });
  const refresh = page.poll(2000, async () => {
    if (!due) return;
    due = false;
    const [banned, ...stored] = await Promise.all([url`v1/bans/-?user=${user}`, ...groups.map((group) => pathOf(group, user))].map(find))
      .catch((error) => ((due = true), Promise.reject(error)));
    patch(element, groups.map((group, i) => (stored[i] || !stored.some(Boolean)) && groupCard(group, user, stored[i], banned, reread)));
  });
  function reread() {
    due = true;
    refresh();
  }
  return { element, reread };
}

/**
 * @param {string} group
 * @param {string} user
 * @param {Profile | undefined} stored
 * @param {Ban | undefined} banned
 * @param {() => void} reread
 */
function groupCard(group, user, stored, banned, reread) {
  return card([foreign(user), muted(` in ${group} `), banned && badge("banned")], [
    h("a", { href: url`#/mail?user=${user}` }, "Refused mail"),
    button("Refresh", reread),
    stored && actionButton("Export", () => exportTo(pathOf(group, user, "/export"), `${group}-${user}.profile.json`)),
    writeButton("Import", () => askImport(["Import a profile for ", foreign(user), ` in ${group}`], [], (overwrite) => `${pathOf(group, user, "/import")}&overwrite=${overwrite}`)),
    banned ? writeButton("Lift ban", () => lift(user)) : writeButton("Ban", () => ban(user), "danger"),
    stored && writeButton("Delete", () => remove(user, pathOf(group, user)), "danger"),
  ], banned && h("p", { class: "notice warn" }, `Banned by ${banned.by}`, banned.expires && [", ending ", relative(banned.expires)], ". ", foreign(banned.reason)),
  stored ? contents(stored) : empty(`Nothing is stored for this user in the group ${group}.`));
}

/** @param {Profile} stored */
function contents({ rows, mail, stale }) {
  return [
    stale && h("p", { class: "notice warn" }, "A world that may hold newer data could not be saved."),
    table(rows.slice(0, 1000), (r) => `${r.table} ${r.key}`, "The profile has no rows.", [
      ["Table", (r) => [r.table, r.table.startsWith("host.") && muted(" (the server's own)")]],
      ["Key", (r) => foreign(r.key), "wrap"],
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
    text: "Its rows, waiting messages and refused mail go for good, and the player is kicked. An export keeps the rows and waiting messages.",
    verb: "Delete", danger: true,
    run: () => send("DELETE", path).then(() => toast("Deleted the profile.")),
  });
}
