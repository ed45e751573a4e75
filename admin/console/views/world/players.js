// A world's members, and the seats that it keeps for others.
import { ask, jsonButton, toast, writeButton } from "../../lib/actions.js";
import { find, send, url } from "../../lib/api.js";
import { h, patch } from "../../lib/dom.js";
import { brief, clock, naturally } from "../../lib/format.js";
import { stringify } from "../../lib/json.js";
import { actions, badge, card, empty, field, filterBox, foreign, input, muted, table, userLink } from "../../lib/widgets.js";
import { ban } from "../bans.js";

/** @import { Page } from "../../lib/page.js" */
/** @import { Player, ReservedSeat } from "../../lib/types.js" */
/** @import { Subject } from "./world.js" */

const shown = 200;

/**
 * @param {Page} page
 * @param {Subject} subject
 */
export function players(page, subject) {
  const list = h("div", { id: "players" });
  const filter = filterBox(page, "Find a player", draw);
  /** @type {(Player | ReservedSeat)[]} */
  let seats = [];
  function draw() {
    const found = seats.filter((p) => filter.matches(p.user, stringify(p.data)));
    /** @type {import("../../lib/widgets.js").Column<Player | ReservedSeat>[]} */
    const joinData = [["Join data", (p) => p.data !== undefined && jsonButton(foreign(brief(p.data)), foreign(p.user), p), "code fill"]];
    patch(list, table(found.slice(0, shown), (p) => ("until" in p ? `reserved ${p.user}` : p.user), seats.length > 0 ? "No player matches." : "Nobody is here.", [
      ["User", (p) => userLink(p.user), "wrap"],
      ["State", (p) => ("until" in p ? [badge("reserved"), " ", muted(["until ", clock(p.until)])] : badge(p.connections > 0 ? "online" : "reconnecting"))],
      ...(seats.some((p) => p.data !== undefined) ? joinData : []), // without it, an account's id fits on a line
      ["", (p) => actions(!("until" in p) && writeButton("Kick", () => kick(subject, p.user)), writeButton("Ban", () => ban(p.user), "danger"))],
    ]), found.length > shown && empty(`${found.length - shown} more. Use the filter to find them.`));
  }
  subject.onStartOrStop.push(page.poll(1000, async () => {
    /** @type {{players: Player[], reserved?: ReservedSeat[]}} */
    const { players: members, reserved = [] } = (subject.info && (await find(`${subject.path}/players`))) ?? { players: [] };
    seats = [...members.sort((a, b) => naturally(a.user, b.user)), ...reserved];
    subject.members = new Set(members.map((p) => p.user));
    draw();
  }));
  return card("Players", filter.box, list);
}

/**
 * @param {Pick<Subject, "id" | "path">} subject
 * @param {string} user
 */
export function kick(subject, user) {
  const reason = input({ name: "reason", maxlength: 1000 });
  ask({
    title: ["Kick ", foreign(user), "?"], text: `They leave ${subject.id}, and can join again.`,
    fields: field("Reason", reason, "The player sees it."), verb: "Kick", danger: true,
    async run() {
      await send("DELETE", subject.path + url`/players/-?user=${user}&reason=${reason.value}`);
      toast("Kicked ", foreign(user), ".");
    },
  });
}
