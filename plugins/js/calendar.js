import { parseDuration } from "./duration.js";
import { Refusal } from "./errors.js";
import { brief } from "./text.js";

const [MINUTE, DAY] = [60_000, 86_400_000];
const WEEKDAYS = ["sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"];
const MAX_KEPT_ZONES = 1000;

/**
 * Times that come round, in Unix milliseconds.
 * @typedef {object} Calendar
 * @property {(time: number) => number} next Gives the first of them after a time.
 * @property {(time: number) => number} last Gives the latest that is not after a time: the start of its period.
 */

/** @type {Map<string, Intl.DateTimeFormat>} Making one takes far longer than using it. */
const zones = new Map();

/**
 * @param {string} timeZone
 * @returns {(time: number) => number} Gives how far the zone's clocks are ahead of UTC.
 */
function offsetIn(timeZone) {
  if (timeZone === "UTC") return () => 0;
  if (zones.size >= MAX_KEPT_ZONES) zones.clear();
  const format = zones.get(timeZone) ?? new Intl.DateTimeFormat("en-US", { timeZone, timeZoneName: "longOffset" });
  zones.set(timeZone, format);
  return (time) => {
    const [, sign, hours = 0, minutes = 0, seconds = 0] = /GMT([-+])(\d+):(\d+)(?::(\d+))?/.exec(format.format(time)) ?? [];
    return (sign === "-" ? -1000 : 1000) * (3600 * Number(hours) + 60 * Number(minutes) + Number(seconds));
  };
}

/**
 * Gives the time at which a zone's clocks show a reading, or at which they skip it. Of two such times it takes the one that Go does.
 * @param {number} reading
 * @param {(time: number) => number} offset
 */
function whenClocksShow(reading, offset) {
  const guess = reading - offset(reading);
  const other = reading - offset(guess);
  if (other + offset(other) === reading) return other;
  let [before, after] = [Math.min(guess, other), Math.max(guess, other)];
  while (after - before > 1) {
    const middle = Math.floor((before + after) / 2);
    if (offset(middle) === offset(before)) before = middle;
    else after = middle;
  }
  return after;
}

/**
 * @param {string} period
 * @param {string[]} words
 */
function readClauses(period, words) {
  /** @type {Map<string, string>} */
  const clauses = new Map();
  for (let i = 0; i < words.length; i += 2) {
    const word = words[i].toLowerCase();
    if (!["on", "at", "in"].includes(word) || clauses.has(word) || i + 1 === words.length) {
      throw new RangeError(`expected "on DAY", "at HH:MM" or "in ZONE", each at most once, and found ${brief(words[i])}`);
    }
    clauses.set(word, words[i + 1]);
  }
  const on = clauses.get("on");
  if (on && period === "daily") throw new RangeError("only a weekly or monthly one names a day");
  const day = !on ? 1 : period === "weekly" ? WEEKDAYS.indexOf(on.toLowerCase()) : /^0*([1-9]|[12]\d|3[01])$/.test(on) ? Number(on) : -1;
  if (day < 0) throw new RangeError(`${brief(on)} is not a day of the ${period === "weekly" ? "week" : "month, from 1 to 31"}`);
  const [, hour, minute] = /^([01]?\d|2[0-3]):([0-5]\d)$/.exec(clauses.get("at") ?? "0:00") ?? [];
  if (!hour) throw new RangeError(`${brief(clauses.get("at"))} is not a time from 00:00 to 23:59`);
  return { day, timeOfDay: (60 * Number(hour) + Number(minute)) * MINUTE, offset: offsetIn(clauses.get("in") ?? "UTC") };
}

/**
 * @param {string} text
 * @returns {(time: number, n: number) => number} Gives the calendar's time in the nth period from that of a time.
 */
function readRule(text) {
  const [first, ...words] = text.trim().split(/\s+/);
  const period = first.toLowerCase();
  if (period === "every") {
    const interval = parseDuration(words.join(" ").toLowerCase()) ?? 0;
    if (interval < 1000 || !Number.isInteger(interval)) throw new RangeError('expected a duration of a second or more, such as 15m, or a form such as "weekly on monday"');
    return (time, n) => (Math.floor(time / interval) + n) * interval;
  }
  if (!["daily", "weekly", "monthly"].includes(period)) {
    throw new RangeError('expected a form such as "daily at 00:00 in Europe/Paris", "weekly on monday", "monthly on 1" or "every 15m"');
  }
  const { day, timeOfDay, offset } = readClauses(period, words);
  return (time, n) => {
    const local = new Date(time + offset(time));
    const [year, month] = [local.getUTCFullYear(), local.getUTCMonth()];
    const midnight =
      period === "monthly"
        ? Math.min(Date.UTC(year, month + n, day), Date.UTC(year, month + n + 1, 0))
        : Date.UTC(year, month, local.getUTCDate()) + DAY * (period === "weekly" ? day - local.getUTCDay() + 7 * n : n);
    return whenClocksShow(midnight + timeOfDay, offset);
  };
}

/**
 * Reads a calendar, such as "daily at 00:00 in Europe/Paris", "weekly on monday", "monthly on 1" or "every 15m".
 * It refuses any other text with "bad_input".
 * @param {string} text
 * @returns {Calendar}
 */
export function calendar(text) {
  /** @type {(time: number, n: number) => number} */
  let nth;
  try {
    nth = readRule(text);
  } catch (error) {
    throw error instanceof RangeError ? new Refusal("bad_input", `the calendar ${brief(text)}: ${error.message}`) : error;
  }
  /** @param {number} time */
  function current(time) {
    let n = 1;
    while (nth(time, n) > time) n--;
    return n;
  }
  return { last: (time) => nth(time, current(time)), next: (time) => nth(time, current(time) + 1) };
}
