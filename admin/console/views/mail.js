// What was sent to players or worlds and has not reached them: mail, and the data of transfers.
import { ask, jsonButton, supportButton, toast } from "../lib/actions.js";
import { get, send, session, url } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { brief, clock } from "../lib/format.js";
import { actions, card, foreign, heading, input, muted, pagedList, table, userLink } from "../lib/widgets.js";
import { linkTo, worldMail } from "./worldmail.js";

/** @import { Page } from "../lib/page.js" */
/**
 * @typedef {{group: string, user: string, id: string, command: string, input: unknown, error: {code: string, message: string},
 *   world: string, at: string}} Letter
 * @typedef {{user: string, id: string, from: string, to: string, data: unknown, at: string, error?: {message: string}}} Transfer
 */

/** @param {Page} page */
export function mail(page) {
  let user = page.query.get("user") ?? "";
  const who = input({ type: "search", placeholder: "A user's whole id", "aria-label": "User id", value: user });
  const letters = pagedList(page, (after) => get(url`v1/mail/refused?user=${user}&after=${after}`),
    (/** @type {{letters: Letter[], next?: string}} */ answer) => letterTable(answer.letters));
  const transfers = pagedList(page, (after) => get(url`v1/transfers?user=${user}&after=${after}`),
    (/** @type {{transfers: Transfer[], next?: string}} */ answer) => transferTable(answer.transfers));
  who.oninput = () => {
    page.remember("user", (user = who.value.trim()));
    letters.restart();
    transfers.restart();
  };
  return [
    heading("Mail", who),
    card("Refused mail", "", h("div", { id: "refused" }, letters.element)),
    session.role !== "support" && worldMail(page),
    card("Transfers that carry data", muted("The data is delivered when the player joins the world."), h("div", { id: "transfers" }, transfers.element)),
  ];
}

/** @param {Letter[]} letters */
function letterTable(letters) {
  return table(letters, (l) => `${l.group} ${l.user} ${l.id}`, "No mail has been refused.", [
    ["User", (l) => userLink(l.user), "wrap"],
    ["Letter", (l) => jsonButton([l.command, " ", foreign(brief(l.input))], l.command, l), "code wrap"],
    ["Refusal", (l) => [foreign(l.error.message), " ", muted(l.error.code)], "wrap"],
    ["In", (l) => linkTo(l.world)],
    ["At", (l) => clock(l.at)],
    ["", (l) => actions(supportButton("Retry", () => retry(l)), supportButton("Discard", () => discard(l), "danger"))],
  ]);
}

/** @param {Transfer[]} transfers */
function transferTable(transfers) {
  return table(transfers, (t) => `${t.user} ${t.id}`, "No transfer's data is waiting.", [
    ["User", (t) => userLink(t.user), "wrap"],
    ["From", (t) => linkTo(t.from)],
    ["To", (t) => linkTo(t.to)],
    ["Data", (t) => (t.error ? foreign(t.error.message) : jsonButton(foreign(brief(t.data)), foreign(t.user), t.data)), "code wrap"],
    ["Since", (t) => clock(t.at)],
  ]);
}

/** @typedef {Pick<Letter, "group" | "user" | "id" | "command">} LetterName */

/** @param {LetterName} letter */
const pathOf = ({ group, user, id }, action = "") => url`v1/mail/refused/${group}/-/${id}` + action + url`?user=${user}`;

/** @param {LetterName} letter */
export function retry(letter) {
  ask({
    title: [`Retry ${letter.command} for `, foreign(letter.user), "?"],
    text: "It runs now if they are playing, and otherwise when they next join. If it is refused again, it comes back to this list.",
    verb: "Retry", run: () => send("POST", pathOf(letter, "/retry")).then(() => toast("It is back in the mailbox.")),
  });
}

/** @param {LetterName} letter */
export function discard(letter) {
  ask({
    title: [`Discard ${letter.command} for `, foreign(letter.user), "?"],
    text: "It goes for good, and the player never gets what it carries.",
    verb: "Discard", danger: true, run: () => send("DELETE", pathOf(letter)).then(() => toast("Discarded.")),
  });
}
