// The letters to worlds: those that were refused with nobody to tell, and those that wait.
import { ask, jsonButton, toast, writeButton } from "../lib/actions.js";
import { get, send, url } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { brief, clock } from "../lib/format.js";
import { actions, card, foreign, input, muted, pagedList, table, worldLink } from "../lib/widgets.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { Page } from "../lib/page.js" */
/**
 * @typedef {{kind: string, name: string, id: string, command: string, reply?: boolean, input?: unknown, from: string, at: string,
 *   expires?: string, error?: {code: string, message: string}}} Letter
 * @typedef {{letters: Letter[], next?: string}} Letters
 */

/** @param {Page} page */
export function worldMail(page) {
  let world = page.query.get("world") ?? "";
  const which = input({ type: "search", placeholder: "kind or kind/name", "aria-label": "World", value: world, maxlength: 129 });
  const refused = pagedList(page, (after) => get(url`v1/world-mail/refused?world=${world}&after=${after}`), (/** @type {Letters} */ answer) =>
    letterTable(answer.letters, "No world has refused a letter.", [
      ["Refusal", (l) => [foreign(l.error?.message), " ", muted(l.error?.code)], "wrap"],
      ["At", (l) => clock(l.at)],
      ["", (l) => actions(writeButton("Retry", () => retry(l)), writeButton("Discard", () => discard(l), "danger"))],
    ]));
  const waiting = pagedList(page, (after) => get(url`v1/world-mail?world=${world}&after=${after}`), (/** @type {Letters} */ answer) =>
    letterTable(answer.letters, "No letter waits for a world.", [["Since", (l) => [clock(l.at), " ", l.error && foreign(l.error.message)], "wrap"]]));
  which.oninput = () => {
    page.remember("world", (world = which.value.trim()));
    refused.restart();
    waiting.restart();
  };
  return [
    card("Mail that worlds refused", which, h("div", { id: "refused-by-worlds" }, refused.element)),
    card("Mail that waits for worlds", muted("If a letter stays here, the server's log says why."), h("div", { id: "waiting-for-worlds" }, waiting.element)),
  ];
}

/** @param {string} id kind/name, or empty if its entry cannot be read */
export function linkTo(id) {
  const [kind, name] = id.split("/");
  return id && worldLink(kind, name);
}

/**
 * @param {Letter[]} letters
 * @param {string} ifNone
 * @param {[string, (letter: Letter) => Child, string?][]} more
 */
function letterTable(letters, ifNone, more) {
  return table(letters, pathOf, ifNone, [
    ["To", (l) => worldLink(l.kind, l.name)],
    ["Letter", (l) => jsonButton([l.reply && "the reply to ", foreign(l.command), " ", foreign(brief(l.input ?? null))], foreign(l.command), l), "code wrap"],
    ["From", (l) => linkTo(l.from)],
    ...more,
  ]);
}

/** @param {Letter} letter */
const pathOf = ({ kind, name, id }) => url`v1/world-mail/refused/${kind}/${name}/${id}`;

/** @param {Letter} letter */
function retry(letter) {
  const expired = letter.error?.code === "expired" || Date.parse(letter.expires ?? "") < Date.now();
  ask({
    title: ["Retry ", foreign(letter.command), ` in ${letter.kind}/${letter.name}?`],
    text: expired
      ? "It has expired: its sender did not want it to run this late."
      : "It runs now, and starts the world if need be. If it is refused again, it comes back to this list.",
    verb: expired ? "Run it late" : "Retry", danger: expired,
    run: () => send("POST", `${pathOf(letter)}/retry${expired ? "?force=true" : ""}`).then(() => toast("It is back in the mailbox.")),
  });
}

/** @param {Letter} letter */
function discard(letter) {
  ask({
    title: ["Discard ", foreign(letter.command), ` for ${letter.kind}/${letter.name}?`],
    text: "It goes for good, and the world never gets what it carries.",
    verb: "Discard", danger: true, run: () => send("DELETE", pathOf(letter)).then(() => toast("Discarded.")),
  });
}
