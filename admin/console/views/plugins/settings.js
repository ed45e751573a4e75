// A plugin's live settings in one kind, and their history.
import { ask, form, openDialog, toast, writeButton, writeSubmit } from "../../lib/actions.js";
import { get, send, session, url } from "../../lib/api.js";
import { h, patch } from "../../lib/dom.js";
import { clip, clock } from "../../lib/format.js";
import { FieldError } from "../../lib/form/field.js";
import { schemaForm } from "../../lib/form/form.js";
import { stringify } from "../../lib/json.js";
import { changes, findMasked, isObject, merge, patchBetween, same } from "../../lib/values.js";
import { actions, badge, button, card, empty, foreign, heading, muted, table } from "../../lib/widgets.js";
import { configUnder, settingsFor } from "./layers.js";

/** @import { Page } from "../../lib/page.js" */
/** @import { Revision, Settings } from "./layers.js" */

const shownChanges = 8;

/**
 * @param {Page} page
 * @param {string} kind
 * @param {string} name
 */
export function settings(page, kind, name) {
  const path = url`v1/kinds/${kind}/plugins/${name}/settings`;
  const notices = h("div", { class: "view", role: "alert" });
  const editor = h("div", { id: "settings" }, empty("Loading…"));
  const history = h("div", { id: "history" });
  /** @type {Settings} */
  let latest;
  /** @type {{from: Settings, fields: ReturnType<typeof schemaForm>} | undefined} What the form was made from. */
  let open;
  let saving = false;

  /** @param {unknown} [edits] a merge patch over the config in force */
  function edit(edits) {
    const from = latest;
    const spec = { name: "config", schema: from.schema, base: { value: configUnder(from, {}) }, fallback: from.defaults, locked: session.role !== "write" };
    const fields = schemaForm(spec, merge(configUnder(from, from.settings), edits));
    open = { from, fields };
    const takesNone = from.schema?.additionalProperties === false && !from.schema.properties && same(from.settings, {});
    editor.replaceChildren(takesNone ? empty("This plugin has no settings.") : form(() => fields.submit((wanted) => save(from, fields.root, wanted)),
      fields.element, session.role === "write" && [button("Discard edits", () => edit()), writeSubmit("Save")]));
    draw();
  }
  /**
   * @param {Settings} from
   * @param {ReturnType<typeof schemaForm>["root"]} root
   * @param {unknown} wanted
   */
  async function save(from, root, wanted) {
    if (!isObject(wanted ?? {})) throw new FieldError(root, "A config is a JSON object.");
    const next = settingsFor(from, wanted);
    const masked = findMasked(next);
    if (masked) throw new FieldError(root.find(masked.join(".")), "A hidden value cannot be saved, and a list is saved whole. Type the value, or make this change in the config file.");
    if (same(merge(from.config, next), merge(from.config, from.settings))) return toast("Nothing has changed.");
    await write("PUT", path, { settings: next, version: from.version });
  }
  /**
   * @param {string} method
   * @param {string} to
   * @param {object} body
   */
  async function write(method, to, body) {
    saving = true;
    latest = await send(method, to, stringify(body)).finally(() => (saving = false));
    edit();
    toast(`Version ${latest.version} is in force.`);
  }
  /** @param {Revision} to */
  function goBack(to) {
    ask({
      title: to.version > 0 ? `Go back to version ${to.version}?` : "Go back to the config file?",
      text: "It takes effect at once on every node, as a new version.",
      fields: changeList(latest, latest.settings, to.settings),
      verb: "Go back", run: () => write("POST", `${path}/revert`, { version: to.version }),
    });
  }
  function draw() {
    const { from, fields } = /** @type {NonNullable<typeof open>} */ (open);
    const keep = () => fields.submit(async (wanted) => edit(patchBetween(configUnder(from, from.settings), wanted))).catch(() => {}); // its field says why
    patch(notices,
      latest.ignored.length > 0 && h("p", { class: "notice warn" }, `Some settings are not in force:\n${latest.ignored.join("\n")}`),
      latest.version !== from.version && h("p", { class: "notice warn" },
        foreign(latest.history[0]?.by), ` saved version ${latest.version} while you were editing. `, button("Put my edits on top of it", keep)));
    patch(history, historyTable(latest, goBack));
  }
  page.poll(5000, async () => {
    /** @type {Settings} */
    const answer = await get(path);
    if (saving || (open && answer.version < latest.version)) return;
    latest = answer;
    // A reload can bring another schema, and a restart another file.
    const moved = open && !same({ ...open.from, history: null }, { ...answer, history: null });
    if (!open || (moved && open.fields.root.holds(configUnder(open.from, open.from.settings)))) edit();
    else draw();
  });
  return [
    heading([h("a", { href: "#/plugins" }, "Plugins"), muted(` / ${kind} / `), name]),
    notices,
    card("Settings", muted("What differs from the config file is marked."), editor),
    card("History", "", history),
  ];
}

/**
 * @param {Settings} all
 * @param {(to: Revision) => void} goBack
 */
function historyTable(all, goBack) {
  const file = { version: 0, at: "", by: "", settings: {} };
  const revisions = all.history.length > 0 ? [...all.history, file] : [];
  return table(revisions, (r) => String(r.version), "The settings have never been changed.", [
    ["Version", (r) => [r.version || "The config file", " ", r.version === all.version && badge("active")]],
    ["By", (r) => foreign(r.by)],
    ["When", (r) => r.at && clock(r.at)],
    ["What changed", (r) => {
      const before = revisions.find((other) => other.version === r.version - 1);
      return r !== file && [!before && muted("From the config file:"), changeList(all, (before ?? file).settings, r.settings)];
    }, "wrap wide"],
    ["", (r) => session.role === "write" && r.version !== all.version && actions(writeButton("Go back", () => goBack(r)))],
  ]);
}

/**
 * @param {Settings} all
 * @param {object} before
 * @param {object} after
 */
function changeList(all, before, after) {
  const found = changes(configUnder(all, before), configUnder(all, after));
  /** @param {unknown} value */
  const show = (value) => ((value ?? null) === null ? muted("none") : foreign(clip(stringify(value), 120)));
  /** @param {typeof found} some */
  const list = (some) => h("ul", { class: "changes" }, some.map(({ path, from, to }) => h("li", {}, foreign(path.join(".")), ": ",
    Array.isArray(from) && Array.isArray(to) ? rowChanges(from, to, show) : [show(from), " → ", show(to)])));
  const showAll = () => openDialog("What changed", (close) => [list(found), actions(button("Close", close))], "wide");
  if (found.length === 0) return muted("Nothing");
  return h("div", {}, list(found.slice(0, shownChanges)), found.length > shownChanges && button(`Show all ${found.length}`, showAll, "link more"));
}

/**
 * Describes a list whose length changed by the rows that came and went.
 * @param {unknown[]} from
 * @param {unknown[]} to
 * @param {(value: unknown) => Node} show
 */
function rowChanges(from, to, show) {
  /** @type {(rows: unknown[], others: unknown[]) => unknown[]} */
  const only = (rows, others) => {
    const texts = new Set(others.map((row) => stringify(row)));
    return rows.filter((row) => !texts.has(stringify(row)));
  };
  const [came, went] = [only(to, from), only(from, to)];
  return [`${from.length} → ${to.length} rows`, came.length > 0 && [", with ", show(came)], went.length > 0 && [", without ", show(went)]];
}
