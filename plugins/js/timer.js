import { calendar } from "./calendar.js";
import { MAX_NANOSECONDS, toMilliseconds, toNanoseconds } from "./duration.js";
import { errorf, insist } from "./errors.js";
import { t } from "./t.js";
import { declareTable } from "./table.js";
import { Saved } from "./table_options.js";
import { checkType } from "./type.js";
import { guestOf } from "./world.js";

/** @import {Item} from "./protocol.js" */
/** @import {TableOption} from "./table_options.js" */
/** @import {Type} from "./type.js" */
/** @import {World} from "./world.js" */

/**
 * Holds one countdown for each key, in milliseconds of world time. Countdowns roll back with a failed command.
 * @template P
 * @typedef {object} Timer
 * @property {(key: string, delay: number, payload: P) => void} after Fires once, in the first later tick by which the delay has passed. It replaces any countdown with that key.
 * @property {(key: string, interval: number, payload: P) => void} every Fires again and again until cancelled, without drift, and at most once a tick.
 * @property {(key: string) => boolean} cancel Says whether there was a countdown.
 * @property {(key: string) => number | undefined} remaining
 * @property {(key: string, burst: number, interval: number) => void} limit Lets a key pass burst times at once (at least one), and earn one back each interval. Past that it throws a refusal with the code "rate_limited". Cancel forgives a key, and an interval of 0 is no limit. A pass is rolled back if the handler then throws, so report a wrong guess in its result.
 */

/** @type {(a: bigint, b: bigint) => bigint} */
const max = (a, b) => (a > b ? a : b);

/** @type {(from: bigint, delay: bigint) => bigint} */
const later = (from, delay) => (delay > MAX_NANOSECONDS - from ? MAX_NANOSECONDS : from + max(delay, 1n));

/**
 * Is newTimer for countdowns that are lost as the rows of an unsaved table are, so set them in onReady. One that repeats causes no saves.
 * @template P
 * @param {World} w
 * @param {string} name
 * @param {Type<P>} Payload
 * @param {(key: string, payload: P) => void} [fire]
 * @param {...TableOption} options
 * @returns {Timer<P>}
 */
export function newUnsavedTimer(w, name, Payload, fire, ...options) {
  const guest = guestOf(w);
  checkType(Payload, `timer ${name}`);
  const rows = declareTable(guest, name, t.struct({ due: t.int64, payload: Payload, every: t.int64 }), { audience: "nobody", role: "timers" }, options);
  guest.on(`TIMER ${rows.name}`, (/** @type {Item} */ { key, quiet }) => {
    // A command earlier in this step may have cancelled or restarted it.
    const row = rows.get(key);
    if (!row || row.due > guest.time) return;
    if (row.every === 0n) rows.delete(key);
    else rows.set(key, "", { ...row, due: max(later(row.due, row.every), later(guest.time, 1n)) });
    if (!quiet) return fire?.(key, row.payload);
  });
  return {
    after: (key, delay, payload) => rows.set(key, "", { due: later(guest.time, toNanoseconds(delay)), payload, every: 0n }),
    every(key, interval, payload) {
      const every = max(toNanoseconds(interval), 1n);
      rows.set(key, "", { due: later(guest.time, every), payload, every });
    },
    cancel: (key) => rows.delete(key),
    remaining(key) {
      const row = rows.get(key);
      return row && toMilliseconds(max(row.due - guest.time, 0n));
    },
    limit(key, burst, interval) {
      if (typeof burst !== "number" || Number.isNaN(burst)) throw new TypeError(`the burst ${burst} is not a number`);
      const each = toNanoseconds(interval);
      if (each <= 0n || burst === Infinity) return;
      const owed = max((rows.get(key)?.due ?? 0n) - guest.time, 0n);
      const wait = owed - BigInt(Math.max(Math.floor(burst), 1) - 1) * each;
      if (wait > 0n) throw errorf("rate_limited", `that is too often: try again in ${(wait - 1n) / 1_000_000n + 1n} ms`);
      rows.set(key, "", { due: later(guest.time, owed + each), payload: Payload.zero(), every: 0n });
    },
  };
}

/**
 * Declares, in setup, a timer that is saved with the world. Its name differs from the plugin's tables. With no hook it is a cooldown.
 * @template P
 * @param {World} w
 * @param {string} name
 * @param {Type<P>} Payload
 * @param {(key: string, payload: P) => void} [fire]
 * @param {...TableOption} options It takes storedAs.
 * @returns {Timer<P>}
 */
export const newTimer = (w, name, Payload, fire, ...options) => newUnsavedTimer(w, name, Payload, fire, Saved, ...options);

/**
 * A timer in real time, as Date.now() gives it. When one is due it starts its world, and a time that was missed fires once.
 * @template P
 * @typedef {object} Alarm
 * @property {(key: string, when: number, payload: P) => void} at Fires once. It replaces any setting with that key.
 * @property {(key: string, times: string, payload: P) => void} repeat Fires at each time of a calendar, such as "daily at 06:00 in UTC". Setting the same again keeps the time that is due.
 * @property {(key: string) => boolean} cancel Says whether there was a setting.
 * @property {(key: string) => number | undefined} due
 */

/**
 * Declares an alarm in setup, as newTimer does a timer.
 * @template P
 * @param {World} w
 * @param {string} name
 * @param {Type<P>} Payload
 * @param {(key: string, payload: P) => void} [fire]
 * @param {...TableOption} options It takes storedAs.
 * @returns {Alarm<P>}
 */
export function newAlarm(w, name, Payload, fire, ...options) {
  const guest = guestOf(w);
  checkType(Payload, `alarm ${name}`);
  const Row = t.struct({ due: t.int, payload: Payload, calendar: t.text });
  const rows = declareTable(guest, name, Row, { audience: "nobody", keep: "world", role: "alarms" }, options);
  guest.on(`TIMER ${rows.name}`, (/** @type {Item} */ { key, quiet }) => {
    const row = rows.get(key);
    if (!row || row.due > guest.now) return;
    if (row.calendar === "") rows.delete(key);
    else rows.set(key, "", { ...row, due: calendar(row.calendar).next(guest.now) });
    if (!quiet) return fire?.(key, row.payload);
  });
  return {
    at: (key, when, payload) => rows.set(key, "", { due: Math.max(Math.ceil(when), guest.now + 1), payload, calendar: "" }),
    repeat(key, times, payload) {
      const [row, rule] = [rows.get(key), insist(() => calendar(times))];
      rows.set(key, "", { due: row?.calendar === times ? row.due : rule.next(guest.now), payload, calendar: times });
    },
    cancel: (key) => rows.delete(key),
    due: (key) => rows.get(key)?.due,
  };
}
