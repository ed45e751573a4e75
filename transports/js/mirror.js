import { Listeners } from "./listeners.js";

/** @import { StateFrame, Write } from "./decode.js" */

/**
 * A table as this player sees it. A change brings a new row object: treat rows as read-only.
 * Callbacks run once the whole frame is applied, and each `on` method returns a function that stops them.
 * @template [Row=any]
 * @typedef {object} Table
 * @property {ReadonlyMap<string, Row>} rows Always current.
 * @property {(callback: (row: Row, key: string) => void) => () => void} onAdd Also called at once for each row already there.
 * @property {(callback: (row: Row, key: string, previous: Row) => void) => () => void} onChange
 * @property {(callback: (row: Row, key: string) => void) => () => void} onRemove
 */

class TableState {
  /** @type {Map<string, unknown>} */
  rows = new Map();
  /** @type {Listeners<[unknown, string]>} */
  #added = new Listeners();
  /** @type {Listeners<[unknown, string, unknown]>} */
  #changed = new Listeners();
  /** @type {Listeners<[unknown, string]>} */
  #removed = new Listeners();

  /** @type {Table} */
  view = {
    rows: this.rows,
    onAdd: (callback) => {
      this.rows.forEach((row, key) => callback(row, key));
      return this.#added.add(callback);
    },
    onChange: (callback) => this.#changed.add(callback),
    onRemove: (callback) => this.#removed.add(callback),
  };

  /**
   * @param {string} key
   * @param {unknown} row
   * @returns {(() => void) | undefined} Announces the difference, if there is one.
   */
  write(key, row) {
    const previous = this.rows.get(key);
    if (sameValue(previous, row)) return undefined;
    if (row === undefined) {
      this.rows.delete(key);
      return this.#removed.prepare(previous, key);
    }
    this.rows.set(key, row);
    return previous === undefined ? this.#added.prepare(row, key) : this.#changed.prepare(row, key, previous);
  }
}

/** The client's copy of a world's tables. It outlives connections. */
export class Mirror {
  epoch = "";
  revision = 0;
  tick = 0;
  /** @type {Map<string, TableState>} */
  #tables = new Map();

  /**
   * @param {string} name
   * @returns {Table}
   */
  table(name) {
    return this.#state(name).view;
  }

  /**
   * Says what to do with a diff.
   * @param {StateFrame} diff
   * @returns {"apply" | "ignore" | "resync"}
   */
  judge(diff) {
    if (diff.epoch !== this.epoch) return "resync";
    if (diff.base === this.revision) return "apply";
    return diff.revision <= this.revision ? "ignore" : "resync";
  }

  /**
   * @param {StateFrame} frame
   * @returns {() => void} Runs the callbacks.
   */
  apply(frame) {
    let writes = frame.writes();
    if (frame.t === "baseline") writes = this.#absentFrom(writes).concat(writes);
    ({ epoch: this.epoch, revision: this.revision, tick: this.tick } = frame);
    const announcements = writes.map(([table, key, row]) => this.#state(table).write(key, row));
    return () => announcements.forEach((announce) => announce?.());
  }

  /**
   * @param {Write[]} baseline
   * @returns {Write[]} The removal of each row that the baseline lacks.
   */
  #absentFrom(baseline) {
    const absent = new Map([...this.#tables].map(([name, table]) => [name, new Set(table.rows.keys())]));
    for (const [table, key] of baseline) absent.get(table)?.delete(key);
    return [...absent].flatMap(([table, keys]) => [...keys].map((key) => /** @type {Write} */ ([table, key, undefined])));
  }

  /** @param {string} name */
  #state(name) {
    let table = this.#tables.get(name);
    if (!table) this.#tables.set(name, (table = new TableState()));
    return table;
  }
}

/**
 * Compares JSON values.
 * @param {any} a
 * @param {any} b
 * @returns {boolean}
 */
function sameValue(a, b) {
  if (a === b) return true;
  if (!a || !b || typeof a !== "object" || typeof b !== "object" || Array.isArray(a) !== Array.isArray(b)) return false;
  const keys = Object.keys(a);
  return keys.every((key) => Object.hasOwn(b, key) && sameValue(a[key], b[key])) && keys.length === Object.keys(b).length;
}
