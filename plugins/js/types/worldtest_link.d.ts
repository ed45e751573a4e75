import type { Declaration } from "./guest.js";
import type { DeclaredField } from "./type.js";
import type { HeldTable } from "./worldtest_engine.js";
/**
 * Throws if a table lacks a field that is wanted of it, or has no number where one is read as an f64.
 * @param {string} what
 * @param {DeclaredField[]} fields
 * @param {DeclaredField[]} wanted
 */
export declare function checkFields(what: string, fields: DeclaredField[], wanted: DeclaredField[]): void;
/**
 * Finds the table that says where players stand, whatever the order of the plugins.
 * @param {Declaration[]} declarations
 * @param {(name: string) => HeldTable} find
 * @returns {HeldTable | undefined}
 */
export declare function positionsOf(declarations: Declaration[], find: (name: string) => HeldTable): HeldTable | undefined;
