// What the server checks between the plugins of a kind, for a test.

/** @import {Declaration} from "./guest.js" */
/** @import {DeclaredField} from "./type.js" */
/** @import {HeldTable} from "./worldtest_engine.js" */

const NUMBERS = ["int", "uint", "f32", "f64"];
const PLACE = ["x", "y", "z"].map((name) => ({ name, type: "f64" }));

/**
 * Throws if a table lacks a field that is wanted of it, or has no number where one is read as an f64.
 * @param {string} what
 * @param {DeclaredField[]} fields
 * @param {DeclaredField[]} wanted
 */
export function checkFields(what, fields, wanted) {
  for (const { name, type, may_lack } of wanted) {
    const field = fields.find((f) => f.name === name) ?? fields.find((f) => f.name.toLowerCase() === name.toLowerCase());
    if (!field && !may_lack) throw new Error(`${what}: it has no field "${name}"`);
    if (field && type === "f64" && !NUMBERS.includes(field.type)) throw new Error(`${what}: its field "${name}" is of another type (${field.type}, not f64)`);
  }
}

/**
 * Finds the table that says where players stand, whatever the order of the plugins.
 * @param {Declaration[]} declarations
 * @param {(name: string) => HeldTable} find
 * @returns {HeldTable | undefined}
 */
export function positionsOf(declarations, find) {
  const key = declarations.some(({ positions }) => positions) ? "positions" : "default_positions";
  const [first, ...others] = declarations.filter((declaration) => declaration[key]);
  const name = first?.[key];
  if (!name) return undefined;
  const rival = others.find((declaration) => declaration[key] !== name);
  if (rival) throw new Error(`plugin ${rival.name}: it takes positions from ${rival[key]}, but plugin ${first.name} takes them from ${name}: a kind has one such table`);
  const table = find(name);
  checkFields(`plugin ${first.name}: taking positions from ${name}`, table.fields, PLACE);
  return table;
}
