// A world's recordings.
import { actionButton, ask, toast, writeButton } from "../../lib/actions.js";
import { download, get, send, url } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { clock, size } from "../../lib/format.js";
import { actions, badge, card, muted, pagedList, table } from "../../lib/widgets.js";

/** @import { Page } from "../../lib/page.js" */
/** @import { Subject } from "./world.js" */
/** @typedef {{id: string, bytes: number, written_at: string, active: boolean}} Recording */

/**
 * @param {Page} page
 * @param {Subject} subject
 */
export function recordings(page, subject) {
  /** @param {string} id */
  const pathOf = (id) => subject.path + url`/recordings/${id}`;
  const start = () => send("PUT", `${subject.path}/recording`).then(() => toast("Recording."));
  const end = () => send("DELETE", `${subject.path}/recording`).then(() => toast("The recording has ended."));
  /** @param {string} id */
  const remove = (id) => ask({
    title: `Delete ${id}?`, text: "It goes for good. Download it first to keep a copy.",
    verb: "Delete", danger: true, run: () => send("DELETE", pathOf(id)).then(() => toast("Deleted the recording.")),
  });
  const list = pagedList(page, (after) => get(subject.path + url`/recordings?after=${after}`), (/** @type {{recordings: Recording[], next?: string}} */ answer) =>
    table(answer.recordings, (r) => r.id, "This node has no recordings of this world.", [
      ["File", (r) => [r.id, " ", r.active && badge("recording")], "wrap"],
      ["Size", (r) => size(r.bytes), "number"],
      ["Last written", (r) => clock(r.written_at)],
      ["", (r) => actions(
        actionButton("Download", () => download(pathOf(r.id), r.id)),
        r.active ? writeButton("End", end) : writeButton("Delete", () => remove(r.id), "danger"))],
    ]));
  return card("Recordings", writeButton("Record", start, "primary"), list.element,
    h("footer", {}, muted("A recording holds all that players send, and stays on the node that made it. Give one to gameserver replay to run it again.")));
}
