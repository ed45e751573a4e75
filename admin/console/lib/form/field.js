// One value of a form, around whichever editor it has.
import { h, patch } from "../dom.js";
import { clip } from "../format.js";
import { stringify } from "../json.js";
import { isObject, member, same } from "../values.js";
import { button } from "../widgets.js";

/** @import { Child } from "../dom.js" */
/** @import { Schema } from "../types.js" */

/**
 * @typedef {object} Spec What one value is.
 * @property {string} name its path, with dots
 * @property {Schema} [schema]
 * @property {{value: any}} [base] what it is marked as differing from, and reset to
 * @property {any} [fallback] what applies if it is left out
 * @property {boolean} [locked] whether it is only shown
 *
 * @typedef {object} Editor
 * @property {HTMLElement} element
 * @property {HTMLElement} [control] the one that a label is for
 * @property {() => any} read gives undefined for a value that is left out
 * @property {() => [name: string, part: Field][]} parts
 * @property {() => void} [refresh]
 *
 * @typedef {(spec: Spec, value: any) => Editor} EditorFor Chooses the editor for a value.
 */

let fields = 0;

/** @param {Schema | undefined} schema */
export const typeOf = (schema) => [schema?.type].flat().find((type) => type !== "null");

/** @param {Schema | undefined} schema */
export const isMap = (schema) => typeOf(schema) === "object" && !schema?.properties && isObject(schema?.additionalProperties);

/** An error that belongs at a field. */
export class FieldError extends Error {
  /**
   * @param {Field} field
   * @param {string} cause
   */
  constructor(field, cause) {
    super(cause);
    this.show = () => field.complain(cause);
  }
}

/** One value, with its label, its complaint, and whether it differs from its base. */
export class Field {
  #id = `field-${++fields}`;
  #mark = h("div", { class: "mark" });
  #problem = h("small", { class: "problem", id: `${this.#id}-problem` });
  #label;
  #editorFor;
  /** @type {Editor} */
  #editor;

  /**
   * @param {EditorFor} editorFor
   * @param {Spec} spec
   * @param {unknown} value
   * @param {string} [label]
   */
  constructor(editorFor, spec, value, label) {
    this.#editorFor = editorFor;
    this.spec = spec;
    this.#label = label;
    this.element = h("div", { class: "member", "data-name": spec.name });
    this.#editor = this.#draw(value);
  }

  /** @param {unknown} value */
  #draw(value) {
    const { schema, name } = this.spec;
    const editor = this.#editorFor(this.spec, value);
    const { control } = editor;
    if (control) Object.assign(control, { id: this.#id, ariaLabel: this.#label ?? name }).setAttribute("aria-describedby", this.#problem.id);
    this.element.classList.toggle("group", !control);
    this.element.replaceChildren(...h("div", {},
      this.#label !== undefined && h("label", { for: control && this.#id }, this.#label, " ", control && h("small", {}, typeOf(schema) ?? "JSON")),
      editor.element, this.#mark, this.#problem,
      schema?.description && h("small", { class: "hint" }, schema.description)).childNodes);
    return editor;
  }

  /** Throws a FieldError. */
  read() {
    try {
      return this.#editor.read();
    } catch (error) {
      throw error instanceof FieldError ? error : new FieldError(this, /** @type {Error} */ (error).message);
    }
  }

  /** @param {unknown} value */
  holds(value) {
    try {
      return same(this.read(), value);
    } catch {
      return false;
    }
  }

  /** Clears the complaints, and brings the marks up to date. */
  refresh() {
    const { base, locked } = this.spec;
    const parts = this.#editor.parts();
    patch(this.#problem);
    this.#editor.control?.removeAttribute("aria-invalid");
    this.#editor.refresh?.();
    for (const [, part] of parts) part.refresh();
    // A struct's or a map's parts have marks of their own.
    const differs = base !== undefined && (this.#editor.control !== undefined || typeOf(this.spec.schema) === "array") && !this.holds(base.value);
    this.element.classList.toggle("differs", differs);
    patch(this.#mark, differs && mark(`Configured: ${describe(base.value)}`, !locked && (() => {
      this.#editor = this.#draw(base.value);
      edited(this.element);
      this.focus();
    })));
  }

  focus() {
    /** @type {HTMLElement | null} */ (this.element.querySelector("input, select, textarea, button"))?.focus();
  }

  /** @param {string} cause */
  complain(cause) {
    patch(this.#problem, cause);
    this.#editor.control?.setAttribute("aria-invalid", "true");
    this.focus();
    this.#problem.scrollIntoView({ block: "center" });
  }

  /**
   * Gives the field that a path leads to, or the last one on its way. A name may itself hold dots.
   * @param {string} path
   * @returns {Field}
   */
  find(path) {
    const [next] = this.#editor.parts().filter(([name]) => `${path}.`.startsWith(`${name}.`)).sort(([a], [b]) => b.length - a.length);
    return next ? next[1].find(path.slice(next[0].length + 1)) : this;
  }
}

/** @param {unknown} value */
const describe = (value) => ((value ?? null) === null ? "not set" : clip(stringify(value), 60));

/**
 * Says how something differs from its base.
 * @param {Child} text
 * @param {false | (() => void)} reset
 */
export const mark = (text, reset) => [h("small", {}, text), reset && button("Reset", reset, "link")];

/**
 * Tells the form of an edit that was not typed.
 * @param {Element} element
 */
export const edited = (element) => element.dispatchEvent(new Event("input", { bubbles: true }));

/**
 * @param {Spec} spec
 * @param {string} name
 * @param {Schema | undefined} schema
 * @returns {Spec}
 */
export function within(spec, name, schema) {
  const base = spec.base && { value: member(spec.base.value, name) };
  return { name: `${spec.name}.${name}`, schema, base, fallback: member(spec.fallback, name), locked: spec.locked };
}
