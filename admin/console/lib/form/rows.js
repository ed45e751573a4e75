// A list or a map, as rows to add and remove.
import { h, patch } from "../dom.js";
import { isObject, member, namesIn } from "../values.js";
import { button, foreign, input, muted } from "../widgets.js";
import { edited, Field, FieldError, isMap, mark, typeOf, within } from "./field.js";

/** @import { Schema } from "../types.js" */
/** @import { Editor, EditorFor, Spec } from "./field.js" */
/** @typedef {{element: HTMLElement, key?: HTMLInputElement, field: Field}} Row */

/** @param {Schema} schema */
const isScalar = (schema) => ["string", "number", "integer", "boolean"].includes(typeOf(schema) ?? "");

/**
 * What a new row holds. It is undefined where the operator must type something.
 * @param {Schema} schema
 */
const blank = (schema) => (schema.enum ? undefined : { string: "", object: {}, array: [] }[typeOf(schema) ?? ""]);

/**
 * A list differs from its base as a whole, and a map row by row.
 * @param {EditorFor} editorFor for each row
 * @param {Spec} spec
 * @param {any} value
 * @returns {Editor}
 */
export function rowsEditor(editorFor, spec, value) {
  const { schema, base, locked } = spec;
  const keyed = isMap(schema);
  const of = /** @type {Schema} */ (keyed ? schema?.additionalProperties : schema?.items);
  const flat = Object.values(of.properties ?? { of }).every(isScalar);
  const list = h("div", { class: flat ? "rows flat" : "rows" });
  const removed = h("div", { class: "removed" });
  const add = button("Add", () => focus(insert(keyed ? "" : String(rows.length), blank(of))));
  /** @type {Row[]} */
  const rows = [];

  /**
   * @param {string} name
   * @param {unknown} content
   */
  function insert(name, content) {
    const inner = within(spec, name, of);
    const known = keyed && inner.base?.value !== undefined;
    const field = new Field(editorFor, { ...inner, base: known ? inner.base : undefined, fallback: undefined }, content);
    // The plugin's own entries come back if they are left out.
    const fixed = keyed ? inner.fallback !== undefined : schema?.minItems !== undefined && schema.minItems === schema.maxItems;
    const key = keyed ? input({ value: name, class: "key", placeholder: "name", "aria-label": `A name in ${spec.name}`, readonly: known || fixed }) : undefined;
    const remove = !locked && button("Remove", () => {
      rows.splice(rows.indexOf(row), 1);
      row.element.remove();
      edited(list);
      add.focus();
    });
    if (remove && fixed) remove.classList.add("unseen");
    /** @type {Row} */
    const row = { key, field, element: h("div", { class: keyed && base && !known ? "row added" : "row" }, key, field.element, remove) };
    rows.push(row);
    list.append(row.element);
    return row;
  }
  /** @param {Row} row */
  function focus(row) {
    edited(list);
    (row.key && !row.key.readOnly ? row.key : row.field).focus();
  }
  /** @returns {[string, Field][]} */
  const parts = () => rows.map((row, i) => [row.key ? keyOf(row.key) : String(i), row.field]);

  for (const [name, content] of Object.entries(value ?? {})) insert(name, content);
  // An array of fixed length starts with all its rows, which may all be left blank.
  while (!keyed && rows.length < (schema?.minItems ?? 0)) insert(String(rows.length), undefined);
  return {
    element: h("div", { class: "collection" }, list, removed, locked ? rows.length === 0 && muted("None") : add),
    parts,
    refresh() {
      add.hidden = rows.length >= (schema?.maxItems ?? Infinity);
      const present = new Set(parts().map(([name]) => name));
      patch(removed, keyed && namesIn(base?.value).filter((name) => !present.has(name)).map((name) =>
        h("div", { class: "mark", "data-key": name }, mark([foreign(name), " is removed"], !locked && (() => focus(insert(name, member(base?.value, name))))))));
    },
    read() {
      const entries = parts().map(([name, field]) => ({ name, field, content: field.read() }));
      if (typeof value !== "object" || value === null) {
        if (entries.every(({ name, content }) => content === undefined && (!keyed || name === ""))) return value;
      }
      const seen = new Set();
      for (const { name, field, content } of entries) {
        if (name === "" && !(isObject(value) && "" in value)) throw new FieldError(field, "Give this row a name, or remove it.");
        if (seen.has(name)) throw new FieldError(field, `Two rows are named ${name}.`);
        if (content === undefined) throw new FieldError(field, "Fill this row in, or remove it.");
        seen.add(name);
      }
      return keyed ? Object.fromEntries(entries.map((e) => [e.name, e.content])) : entries.map((e) => e.content);
    },
  };
}

/**
 * White space around a name is removed, if the operator typed it.
 * @param {HTMLInputElement} key
 */
const keyOf = (key) => (key.value === key.defaultValue ? key.defaultValue : key.value.trim());
