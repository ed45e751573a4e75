// A world's save slots.
import { actionButton, ask, toast, writeButton } from "../../lib/actions.js";
import { get, send, url } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { clock } from "../../lib/format.js";
import { actions, badge, card, field, foreign, nameInput, pagedList, table } from "../../lib/widgets.js";
import { askImport, exportTo } from "../saves.js";

/** @import { Page } from "../../lib/page.js" */
/** @import { Subject } from "./world.js" */
/** @typedef {{slot: string, tick: number, saved_at: string, rows: number, active: boolean, damage?: string}} Slot */

/**
 * @param {Page} page
 * @param {Subject} subject
 */
export function slots(page, subject) {
  /** @param {string} slot */
  const pathOf = (slot) => subject.path + url`/saves/${slot}`;
  /** @type {Slot[]} */
  let known = [];

  /** @param {string} slot */
  const save = (slot) => send("PUT", pathOf(slot)).then(() => toast(`Saved to ${slot}.`));
  /** @param {string} slot */
  const overwrite = (slot) => ask({
    title: `Overwrite ${slot}?`, text: `It is replaced by ${subject.id} as it is now.`, verb: "Overwrite", danger: true, run: () => save(slot),
  });
  function saveAs() {
    const name = nameInput("slot");
    ask({
      title: `Save ${subject.id}`, text: !subject.info && "This starts the world.", fields: field("Slot", name), verb: "Save",
      run: async () => (known.some((s) => s.slot === name.value && !s.active) ? overwrite(name.value) : save(name.value)),
    });
  }
  /** @param {string} slot */
  const load = (slot) => ask({
    title: `Load ${slot}?`,
    text: [`${subject.id} goes back to this save. Players' profiles stay as they are. `, known.some((s) => s.active && s.damage)
      ? "The damaged records are set aside in the store."
      : "Its present state is kept in a new slot named before-load-N, which you can load to undo this. The newest 10 of those are kept."],
    verb: "Load", danger: true, run: () => send("POST", `${pathOf(slot)}/load`).then(() => toast(`Loaded ${slot}.`)),
  });
  /** @param {string} slot */
  const remove = (slot) => ask({
    title: `Delete ${slot}?`,
    text: ["It goes for good. Export it first to keep a copy. ", known.some((s) => s.slot === slot && s.active) && (subject.info
      ? "The world is running on this slot. It plays on, but if it stops before it next changes or you save it, its state is lost."
      : "This is the active slot, so the world will next start from nothing.")],
    verb: "Delete", danger: true, run: () => send("DELETE", pathOf(slot)).then(() => toast(`Deleted ${slot}.`)),
  });
  function upload() {
    const name = nameInput("slot");
    askImport(`Import a save into ${subject.id}`, field("Slot", name, "Load it afterwards to play it."), (overwrite) => `${pathOf(name.value)}/import?overwrite=${overwrite}`);
  }

  const list = pagedList(page, () => get(`${subject.path}/saves`), (/** @type {{saves: Slot[], next?: string}} */ answer) => [
    answer.saves.some((s) => s.active && s.damage) && h("p", { class: "notice bad" },
      "The world cannot start, because its active slot is damaged. Load another slot to recover it. One that ends in .previous is the save before the last."),
    table((known = answer.saves), (s) => s.slot, "This world has no saves.", [
      ["Slot", (s) => [s.slot, " ", s.active && badge("active"), s.damage && [" ", badge("damaged"), " ", foreign(s.damage)]], "wrap"],
      ["Saved", (s) => !s.damage && clock(s.saved_at)],
      ["Tick", (s) => s.tick.toLocaleString(), "number"],
      ["Rows", (s) => s.rows.toLocaleString(), "number"],
      ["", (s) => actions(
        writeButton("Load", () => load(s.slot)),
        actionButton("Export", () => exportTo(`${pathOf(s.slot)}/export`, `${subject.kind.name}-${subject.name}-${s.slot}.json`)),
        !s.slot.endsWith(".previous") && writeButton("Delete", () => remove(s.slot), "danger"))],
    ]),
  ], 10_000); // listing the slots of a stopped world reads the whole of its active one
  return card("Slots", [
    writeButton("Import", upload),
    writeButton("Save as", saveAs),
    writeButton("Save now", () => (subject.info ? save(subject.info.save.slot) : saveAs()), "primary"),
  ], list.element);
}
