// A form that is built from a JSON Schema, for a command's input or a plugin's config.
import { h } from "../dom.js";
import { isObject, member, namesIn, objectOf } from "../values.js";
import { jsonEditor, scalarEditor } from "./controls.js";
import { Field, FieldError, isMap, typeOf, within } from "./field.js";
import { rowsEditor } from "./rows.js";

/** @import { Editor, Spec } from "./field.js" */

/** More rows than this are edited as JSON. */
const maxRows = 500;

/**
 * @param {Spec} spec
 * @param {any} value
 * @returns {Editor}
 */
function editorFor(spec, value) {
  const { schema } = spec;
  const type = typeOf(schema);
  if (type !== "object" && type !== "array") return scalarEditor(spec, value);
  const fits = type === "array" ? Array.isArray(value ?? []) : isObject(value ?? {});
  if (fits && schema?.properties) return structEditor(spec, value);
  if (fits && (isMap(schema) || isObject(schema?.items)) && Object.keys(value ?? {}).length <= maxRows) return rowsEditor(editorFor, spec, value);
  return jsonEditor(spec, value);
}

/**
 * Members that the schema lacks are shown too, so that they can be kept or removed.
 * @param {Spec} spec
 * @param {any} value
 * @returns {Editor}
 */
function structEditor(spec, value) {
  const properties = spec.schema?.properties;
  const parts = new Map(namesIn(properties, value).map((name) => [name, new Field(editorFor, within(spec, name, member(properties, name)), member(value, name), name)]));
  return {
    element: h("div", { class: "struct" }, [...parts.values()].map((part) => part.element)),
    parts: () => [...parts],
    read() {
      const read = objectOf([...parts.keys()], (name) => parts.get(name)?.read());
      return isObject(value) || Object.keys(read).length > 0 ? read : value;
    },
  };
}

/**
 * @param {Spec} spec its name starts the path in the server's refusals
 * @param {unknown} value
 */
export function schemaForm(spec, value) {
  const root = new Field(editorFor, spec, value);
  const element = h("fieldset", { class: "schema", disabled: spec.locked }, root.element);
  element.addEventListener("input", () => root.refresh());
  root.refresh();
  return {
    element,
    root,
    /**
     * Runs work with the form's value. What it throws is also shown at the field that it names.
     * @template T
     * @param {(value: any) => Promise<T>} work
     */
    async submit(work) {
      root.refresh();
      try {
        return await work(root.read());
      } catch (error) {
        const [, path, cause] = /** @type {Error} */ (error).message.match(new RegExp(`\\b${spec.name}\\.(.+?): (.+)`)) ?? [];
        if (error instanceof FieldError) error.show();
        else if (path) root.find(path).complain(cause);
        throw error;
      }
    },
  };
}
