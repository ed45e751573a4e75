// A user's mail that was refused or waits, and a form that mails them a command.
import { ask, jsonButton, supportButton, toast } from "../../lib/actions.js";
import { get, send, url } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { brief, clock } from "../../lib/format.js";
import { actions, badge, card, field, foreign, muted, onRequest, pagedList, select, table } from "../../lib/widgets.js";
import { discard, retry } from "../mail.js";
import { inputEditor } from "../world/command.js";

/** @import { Page } from "../../lib/page.js" */
/** @import { Command, Kind } from "../../lib/types.js" */
/**
 * @typedef {{state: string, group: string, id: string, command: string, input: unknown, sender: string, at: string,
 *   error?: {code: string, message: string}}} Letter
 */

/**
 * @param {Page} page
 * @param {string} user
 * @param {(rest: string) => string} pathOf
 */
export function mailbox(page, user, pathOf) {
  const list = pagedList(page, (after) => get(pathOf("/mail") + url`&limit=25&after=${after}`), (/** @type {{letters: Letter[], next?: string}} */ answer) =>
    table(answer.letters, (l) => `${l.state} ${l.group} ${l.id}`, "No mail waits, and none was refused.", [
      ["Time", (l) => clock(l.at)],
      ["Letter", (l) => jsonButton([l.command, " ", foreign(brief(l.input))], l.command, l), "code wrap"],
      ["From", (l) => l.sender],
      ["State", (l) => [badge(l.state), " ", l.error && [foreign(l.error.message), " ", muted(l.error.code)]], "wrap"],
      ["", (l) => (l.state === "refused"
        ? actions(supportButton("Retry", () => retry({ ...l, user })), supportButton("Discard", () => discard({ ...l, user }), "danger"))
        : actions(supportButton("Withdraw", () => withdraw(l, pathOf(url`/mail/${l.group}/${l.id}`)), "danger")))],
    ]), onRequest);
  return card("Mail", supportButton("Mail a command", () => compose(user, pathOf("/mail"), page.kinds), "primary"), h("div", { id: "mailbox" }, list.element));
}

/**
 * The commands that this token may mail, once for each profile group. Those of plugins that keep a profile come first.
 * @param {Kind[]} kinds
 */
function mailable(kinds) {
  /** @type {Map<string, {kind: Kind, command: Command, personal: boolean}>} */
  const found = new Map();
  for (const kind of kinds) {
    const keepers = kind.tables.filter((t) => t.keep === "profile").map((t) => t.name.split(".")[0]);
    for (const command of kind.commands.filter((c) => c.mailable)) {
      found.set(`${command.name} (${kind.profile})`, { kind, command, personal: keepers.includes(command.name.split(".")[0]) });
    }
  }
  return new Map([...found].sort(([, a], [, b]) => +b.personal - +a.personal));
}

/**
 * @param {string} user
 * @param {string} path
 * @param {Kind[]} kinds
 */
function compose(user, path, kinds) {
  const offered = mailable(kinds);
  if (offered.size === 0) throw new Error("No kind that keeps a profile has a command that this token may mail.");
  const choices = [...offered.values()].map((choice) => ({ ...choice, editor: inputEditor(choice.command) }));
  const editor = h("div", {}, choices[0].editor.element);
  /** @type {HTMLSelectElement} */
  const name = select({ name: "command", onchange: () => editor.replaceChildren(choices[name.selectedIndex].editor.element) }, [...offered.keys()]);
  const key = crypto.getRandomValues(new Uint32Array(4)).join("-"); // a second press after a lost answer mails nothing
  ask({
    title: ["Mail ", foreign(user), " a command"], text: "It runs once: now if they are playing, and otherwise when they next join.",
    fields: [field("Command", name), editor], verb: "Send",
    async run() {
      const { kind, command, editor } = choices[name.selectedIndex];
      await editor.submit((input) =>
        send("POST", path, `{"kind":${JSON.stringify(kind.name)},"command":${JSON.stringify(command.name)},"input":${input}}`, { "Idempotency-Key": key }));
      toast("It is in their mailbox.");
    },
  });
}

/**
 * @param {Letter} letter
 * @param {string} path
 */
function withdraw(letter, path) {
  ask({
    title: `Withdraw ${letter.command}?`, text: "It goes for good. If the player is in a world, it may have begun to run; their history will show.",
    verb: "Withdraw", danger: true, run: () => send("DELETE", path).then(() => toast("Withdrawn.")),
  });
}
