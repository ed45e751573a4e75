// Numbers, times and values as an operator reads them.
import { h } from "./dom.js";
import { stringify } from "./json.js";

/**
 * @param {number} n
 * @param {string} noun
 */
export const count = (n, noun) => `${n.toLocaleString()} ${noun}${n === 1 ? "" : "s"}`;

/** Compares texts so that 9 comes before 10. */
export const naturally = new Intl.Collator(undefined, { numeric: true }).compare;

/** @param {number} ms */
export const millis = (ms) => `${ms.toFixed(ms < 1 ? 3 : ms < 10 ? 2 : 1)} ms`;

/** @param {number} bytes */
export const size = (bytes) => (bytes < 1e3 ? `${bytes} B` : bytes < 1e6 ? `${(bytes / 1e3).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(1)} MB`);

/** @param {number} ms */
function span(ms) {
  const s = Math.floor(Math.abs(ms) / 1000);
  if (s < 60) return `${s} s`;
  if (s < 3600) return `${Math.floor(s / 60)} min`;
  return s < 172_800 ? `${Math.floor(s / 3600)} h ${Math.floor(s / 60) % 60} min` : `${Math.floor(s / 86_400)} days`;
}

/** @param {string} at */
export const since = (at) => span(Date.now() - Date.parse(at));

/** @param {string} at */
export function relative(at) {
  const date = new Date(at);
  return h("time", { datetime: at, title: date.toLocaleString() }, +date - Date.now() > 1000 ? `in ${since(at)}` : `${since(at)} ago`);
}

/**
 * The local time, with the date unless that is today.
 * @param {string} at
 */
export function clock(at) {
  const date = new Date(at);
  const today = date.toDateString() === new Date().toDateString();
  return h("time", { datetime: at, title: at }, today ? date.toLocaleTimeString() : date.toLocaleString());
}

/**
 * @param {string} text
 * @param {number} length
 */
export const clip = (text, length) => (text.length > length ? `${text.slice(0, length)}…` : text);

/**
 * Any value in one short line.
 * @param {unknown} value
 */
export function brief(value) {
  if (typeof value === "number" && !Number.isInteger(value)) return Math.abs(value) < 0.001 ? value.toExponential(1) : value.toFixed(3);
  return clip(typeof value === "string" ? value : stringify(value), 200);
}
