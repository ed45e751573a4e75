// The control for one value that is neither a list nor an object, or that no form can show.
import { h } from "../dom.js";
import { parse, stringify } from "../json.js";
import { isMasked } from "../values.js";
import { input, select } from "../widgets.js";
import { typeOf } from "./field.js";

/** @import { Editor, Spec } from "./field.js" */

/**
 * Reads a number with every digit typed.
 * @param {string} text
 * @param {boolean} whole
 */
function toNumber(text, whole) {
  // JSON has no 007 or .5.
  const tidy = text.trim().replace(/^(-?)0*(?=\d)/, "$1").replace(/^(-?)\./, "$10.");
  if (!(whole ? /^-?\d+$/ : /^-?\d+(\.\d+)?(e[-+]?\d+)?$/i).test(tidy) || !Number.isFinite(Number(tidy))) {
    throw new Error(whole ? "Give a whole number, in digits." : "Give a number, such as 0.25.");
  }
  return parse(tidy);
}

/** @param {string} text */
function toJSON(text) {
  try {
    return parse(text);
  } catch (error) {
    throw new Error(`This is not JSON: ${/** @type {Error} */ (error).message}`);
  }
}

/**
 * A control that is left as it was gives its first value back, whatever it can show of that.
 * @param {HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement} control
 * @param {unknown} value
 * @param {(text: string) => unknown} read
 * @returns {Editor}
 */
function editor(control, value, read) {
  const first = control.value;
  return { element: control, control, read: () => (control.value === first ? value : read(control.value)), parts: () => [] };
}

/**
 * @param {Spec} spec
 * @param {unknown} value
 */
export function jsonEditor({ name, schema }, value) {
  const text = value === undefined ? "" : stringify(value, 2);
  const placeholder = { array: "[]", object: "{}" }[typeOf(schema) ?? ""];
  const box = h("textarea", { name, rows: Math.min(Math.max(text.split("\n").length, 2), 16), class: "code", spellcheck: "false", placeholder }, text);
  return editor(box, value, (typed) => (typed.trim() ? toJSON(typed) : undefined));
}

/**
 * @param {Spec} spec
 * @param {any} value
 * @returns {Editor}
 */
export function scalarEditor(spec, value) {
  const { name, schema, fallback } = spec;
  const type = typeOf(schema);
  const hidden = isMasked(value);
  const shown = hidden ? undefined : value ?? undefined;
  const placeholder = hidden ? "Hidden. Type to replace it" : undefined;
  const choices = schema?.enum ?? (type === "boolean" ? [true, false] : undefined);
  if (choices) {
    const options = new Set([stringify(shown), ...choices.map((choice) => stringify(choice))]);
    const label = (/** @type {string} */ text) => (text ? String(parse(text)) : hidden ? "hidden" : "");
    return editor(select({ name }, [...options].map((text) => [text, label(text)])), value, parse);
  }
  if (type === "string" && typeof (shown ?? "") === "string") {
    const lines = shown?.split("\n").length;
    // An input would drop the line breaks.
    return editor(lines > 1 ? h("textarea", { name, rows: Math.min(lines, 8) }, shown) : input({ name, value: shown, placeholder }), value, (text) => text);
  }
  if ((type === "number" || type === "integer") && ["number", "bigint"].includes(typeof (shown ?? 0))) {
    // A number field would round a 64-bit integer at a touch of an arrow key.
    const box = input({ name, value: stringify(shown), class: "numeric", placeholder: placeholder ?? stringify(fallback ?? undefined) });
    return editor(box, value, (text) => (text.trim() ? toNumber(text, type === "integer") : undefined));
  }
  return jsonEditor(spec, value);
}
