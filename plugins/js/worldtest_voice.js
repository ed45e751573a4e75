// What a server's voice does for the plugins of a test.

import { unpack } from "./type.js";

/** @import {Engine} from "./worldtest_engine.js" */
/** @typedef {{user: string, connected: true, speaking: boolean, consents: boolean}} Connection */

/**
 * Says whether a sound is for a member, and they are in its range.
 * @param {Engine} engine
 * @param {string} user
 * @param {string} table
 * @param {string} key
 */
export function hearsSound(engine, user, table, key) {
  const { type, rows } = engine.table(table);
  const sound = rows.get(key);
  if (!sound || (sound.owner && sound.owner !== user && !sound.grants.includes(user))) return false;
  const { at: from, range } = /** @type {any} */ (unpack(type, sound.row));
  if (!from || !(range > 0)) return true;
  const place = engine.positions?.rows.get(user);
  if (!engine.positions || !place) return false;
  const at = Object.fromEntries(Object.entries(unpack(engine.positions.type, place.row)).map(([field, value]) => [field.toLowerCase(), value]));
  return (Number(at.x) - from.x) ** 2 + (Number(at.y) - from.y) ** 2 + (Number(at.z) - from.z) ** 2 <= range ** 2;
}

export class TestVoice {
  #engine;
  /** @type {Map<string, Connection>} */
  #connections = new Map();
  /** The voices that the plugins were last told of. */
  #told = "[]";

  /** @param {Engine} engine */
  constructor(engine) {
    this.#engine = engine;
  }

  /**
   * @param {string} role
   * @param {string} [only] A key.
   */
  #rows(role, only) {
    return [...this.#engine.tables.values()].filter((table) => table.role === role).flatMap(({ name, type, rows }) =>
      [...rows].filter(([key]) => only === undefined || key === only).map(([key, { row }]) =>
        ({ table: name, key, value: /** @type {any} */ (unpack(type, row)) })));
  }

  /**
   * @param {string} name
   * @param {object} data
   */
  #announce(name, data) {
    this.#engine.tell({ kind: "EVENT", name, data: JSON.stringify(data) }, ({ runner }) => runner.declaration.subscribes.includes(name));
  }

  /**
   * @param {string} user
   * @param {Partial<Connection>} change
   */
  connect(user, change) {
    this.#connections.set(user, { user, connected: true, speaking: false, consents: false, ...this.#connections.get(user), ...change });
    this.report();
    this.#engine.settle();
  }

  /** Tells the plugins of every voice if any has changed, and says whether one has. */
  report() {
    for (const user of this.#connections.keys()) if (!this.#engine.members.get(user)?.connected) this.#connections.delete(user);
    const voices = [...this.#connections.values()].map((voice) => ({ ...voice, recorded: this.recorded(voice.user) }));
    if (JSON.stringify(voices) === this.#told) return false;
    this.#told = JSON.stringify(voices);
    this.#announce("host.voice", { all: true, voices });
    return true;
  }

  /** Is for plugins that have started afresh. */
  forget() {
    this.#told = "[]";
  }

  /** @param {string} user */
  recorded(user) {
    const wishes = this.#rows("recording", user);
    return Boolean(this.#connections.get(user)?.consents) && wishes.length > 0 && !wishes.some(({ value }) => value.paused);
  }

  /** @param {string} user */
  listenedTo(user) {
    return this.#rows("listening", user).length > 0;
  }

  /** @param {string} listener */
  hears(listener) {
    const rows = this.#connections.has(listener) ? this.#rows("hearing", listener) : [];
    /** @type {(user: string) => boolean} */
    const allowed = (user) => rows.some(({ table, value: { channel, near } }) =>
      near.includes(user) || (channel !== "" && this.#rows("hearing", user).some((other) => other.table === table && other.value.channel === channel)));
    return [...this.#connections.keys()].filter((user) => user !== listener && allowed(user) && !rows.some(({ value }) => value.muted.includes(user))).sort();
  }

  /**
   * @param {string} user
   * @param {string | null} text Null if it cannot be recognised.
   */
  say(user, text) {
    let ears = this.#rows("listening", user);
    /** @type {(report: object) => void} */
    const reportSpeech = (report) => ears.forEach(({ table, value }) => this.#announce(`host.voice.${table}`, { user, listen: value.listen, ...report }));
    this.#endSounds({ reason: "interrupted", by: user }, ({ table, key, value }) => value.interruptible && hearsSound(this.#engine, user, table, key));
    reportSpeech({ stage: "started" });
    this.connect(user, { speaking: true });
    ears = this.#rows("listening", user);
    reportSpeech({ stage: "ended" });
    this.connect(user, { speaking: false });
    reportSpeech(text ? { stage: "recognized", text } : { stage: text === null ? "failed" : "unclear" });
    this.#engine.settle();
  }

  failSounds() {
    this.#endSounds({ reason: "failed" }, () => true);
    this.#engine.settle();
  }

  finishSounds() {
    this.#endSounds({ reason: "finished" }, ({ value }) => !value.loop);
    this.#engine.settle();
  }

  /**
   * @param {object} why
   * @param {(sound: {table: string, key: string, value: any}) => boolean} ends
   */
  #endSounds(why, ends) {
    for (const { table, key, value } of this.#rows("sounds").filter(ends)) this.#announce(`host.voice.${table}`, { key, play: value.play, ...why });
  }
}
