// Who hears whom, sounds, speech and recording. Each is a table with a role, as a timer is.

import { BadValue, errorf } from "./errors.js";
import { runHook } from "./guest.js";
import { t } from "./t.js";
import { View, declareTable } from "./table.js";
import { compareText } from "./text.js";
import { parse } from "./type.js";
import { guestOf } from "./world.js";

/** @import {Item} from "./protocol.js" */
/** @import {Type} from "./type.js" */
/** @import {World} from "./world.js" */

const MAX_SOUNDS_HEARD = 8;
const MAX_SOUNDS = 1024;
const MAX_LISTENERS = 4096;
const MAX_SPOKEN_BYTES = 2000;
const MAX_PHRASES = 1000;
const MAX_PHRASE_BYTES = 200;

/**
 * @param {World} w
 * @param {string} name
 * @param {(data: any, quiet: boolean) => unknown} hook If quiet is set, it must not run the plugin's code.
 */
function onHostEvent(w, name, hook) {
  const { subscribes } = guestOf(w).declare();
  if (!subscribes.includes(name)) subscribes.push(name);
  guestOf(w).on(`EVENT ${name}`, (/** @type {Item} */ { data, quiet }) => hook(parse(data), quiet));
}

/**
 * Declares a hidden table whose rows are keyed by member, and go when they leave.
 * @template T
 * @param {World} w
 * @param {string} name
 * @param {"hearing" | "listening" | "recording"} role
 * @param {Type<T>} Row
 */
function memberRows(w, name, role, Row) {
  const rows = declareTable(guestOf(w), name, Row, { audience: "nobody", role, ...(role === "hearing" ? {} : { keep: "world" }) }, []);
  guestOf(w).on("LEFT", (/** @type {string} */ user) => void rows.delete(user));
  // A save may have the rows of those who have gone.
  w.onReady(() => [...rows.keysInOrder()].forEach((user) => w.player(user) || rows.delete(user)));
  return { rows, set: (/** @type {string} */ user, /** @type {T} */ row) => void (w.player(user) && rows.set(user, "", row)) };
}

/** @typedef {{connected: boolean, speaking: boolean, consents: boolean, recorded: boolean}} Voice How a member's voice connection stands. */

/**
 * Declares a hidden table with a row for each player whose voice is connected, which the server keeps up to date.
 * @param {World} w
 * @param {string} name
 * @param {(user: string, before: Voice, now: Voice) => void} [changed]
 * @returns {View<Voice>}
 */
export function newVoices(w, name, changed) {
  const Row = t.struct({ connected: t.bool, speaking: t.bool, consents: t.bool, recorded: t.bool });
  const rows = declareTable(guestOf(w), name, Row, { audience: "nobody" }, []);
  onHostEvent(w, "host.voice", ({ all, voices }, quiet) => {
    /** @type {Map<string, Partial<Voice>>} */
    const states = new Map((voices ?? []).map((/** @type {{user: string}} */ { user, ...state }) => [user, state]));
    if (all) for (const user of rows.keysInOrder()) if (!states.has(user)) states.set(user, {});
    for (const [user, state] of states) {
      const [before, now] = [rows.get(user) ?? Row.zero(), Row.zero()];
      const fields = /** @type {(keyof Voice)[]} */ (Object.keys(now));
      for (const field of fields) now[field] = state[field] === true;
      if (now.connected) rows.set(user, "", now);
      else rows.delete(user);
      if (!quiet && fields.some((field) => now[field] !== before[field])) runHook(() => changed?.(user, before, now));
    }
  });
  return new View(rows);
}

/** @typedef {{channel: string, near: string[], muted: string[]}} Hears A player hears all who have the same channel unless it is "", and those near, but nobody who is muted. */

/**
 * Declares who hears whom. It is not saved, so fill it in onReady.
 * @param {World} w
 * @param {string} name
 * @returns {{set(listener: string, hears: Partial<Hears>): void, of(listener: string): Hears}}
 */
export function newHearing(w, name) {
  const Row = t.struct({ channel: t.text, near: t.list(t.text), muted: t.list(t.text) });
  const { rows, set } = memberRows(w, name, "hearing", Row);
  return { set: (listener, hears) => set(listener, { ...Row.zero(), ...hears }), of: (listener) => rows.get(listener) ?? Row.zero() };
}

/**
 * Follow one thing that a player says: started, ended, and then one of the other three.
 * @typedef {Partial<Record<"started" | "ended" | "unclear" | "failed", (user: string) => void>> & {text?: (user: string, text: string) => void}} SpeechHooks
 */

/**
 * Declares ears, which turn the speech of chosen members into text. They are saved with the world.
 * @param {World} w
 * @param {string} name
 * @param {SpeechHooks} hooks
 * @returns {{listen(user: string, ...phrases: string[]): void, stop(user: string): void, listening(user: string): boolean}}
 */
export function newEars(w, name, hooks) {
  const { rows, set } = memberRows(w, name, "listening", t.struct({ listen: t.text, phrases: t.list(t.text) }));
  onHostEvent(w, `host.voice.${rows.name}`, ({ user, stage, text, listen = "" }, quiet) => {
    if (quiet || rows.get(user)?.listen !== listen) return;
    return stage === "recognized" ? hooks.text?.(user, text) : hooks[/** @type {"started"} */ (stage)]?.(user);
  });
  return {
    listen(user, ...phrases) {
      if (phrases.length > MAX_PHRASES || phrases.some((phrase) => Buffer.byteLength(phrase) > MAX_PHRASE_BYTES)) {
        throw new BadValue(`ears listen for at most ${MAX_PHRASES} phrases of ${MAX_PHRASE_BYTES} bytes`);
      }
      if (JSON.stringify(rows.get(user)?.phrases) !== JSON.stringify(phrases)) set(user, { listen: w.newID(), phrases });
    },
    stop: (user) => void rows.delete(user),
    listening: (user) => rows.entries.has(user),
  };
}

/**
 * Declares a recorder. The server records only if its config allows it, and only while the player consents.
 * It is saved with the world. `record` leaves a pause alone, and `resume` ends it.
 * @param {World} w
 * @param {string} name
 * @returns {Record<"record" | "pause" | "resume" | "stop", (user: string) => void> & {paused(user: string): boolean}}
 */
export function newRecorder(w, name) {
  const { rows, set } = memberRows(w, name, "recording", t.struct({ paused: t.bool }));
  return {
    record: (user) => set(user, rows.get(user) ?? { paused: false }),
    pause: (user) => set(user, { paused: true }),
    resume: (user) => set(user, { paused: false }),
    paused: (user) => rows.get(user)?.paused ?? false,
    stop: (user) => void rows.delete(user),
  };
}

/** @typedef {{x: number, y: number, z: number}} Place */

/** Stands, in `read`, for whichever table has the kind's positions. A kind that reads it and has no such table does not start. */
export const Positions = "host.positions";

/**
 * Declares the table whose x, y and z say where each player stands, keyed by user. The range of a sound, the clients' panning and
 * readers of Positions all follow it. A kind whose plugins name different tables does not start.
 * @param {World} w
 * @param {string} table
 */
export function usePositions(w, table) {
  guestOf(w).declare().positions = guestOf(w).qualify(table);
}

/**
 * Is usePositions for a default, such as the motion plugin's bodies. It counts only if no plugin of the kind calls that.
 * @param {World} w
 * @param {string} table
 */
export function offerPositions(w, table) {
  guestOf(w).declare().default_positions = guestOf(w).qualify(table);
}

/**
 * @typedef {object} Sound It has a clip or a text.
 * @property {string} [clip] An id from the config's webrtc.clips.
 * @property {string} [text] At most 2,000 bytes.
 * @property {string} [voice] One of webrtc.speech.voices.
 * @property {string[]} [to] Who hears it, or with none everyone.
 * @property {Place} [at]
 * @property {number} [range] Where clients fade it out. It and its row reach only the players who stand within it: see usePositions.
 * @property {boolean} [loop]
 * @property {boolean} [interruptible] It ends when anyone who hears it starts to speak.
 */

/**
 * @typedef {object} Sounds
 * @property {(key: string, sound: Sound) => void} play Replaces any sound with that key. It throws bad_input, not_member or too_many_sounds.
 * @property {(key: string, at: Place) => boolean} move Says whether the sound is playing, as stop does.
 * @property {(key: string) => boolean} stop
 * @property {(key: string) => boolean} playing
 */

/**
 * Declares a table of the sounds that play, whose rows go to those who hear them.
 * @param {World} w
 * @param {string} name
 * @param {(key: string, end: {interruptedBy: string, failed: boolean}) => void} [ended] Runs unless the plugin stopped or replaced the sound.
 * @returns {Sounds}
 */
export function newSounds(w, name, ended) {
  const Row = t.struct({
    play: t.text, clip: t.text, text: t.text, voice: t.text, loop: t.bool, interruptible: t.bool,
    at: t.optional(t.struct({ x: t.f64, y: t.f64, z: t.f64 })), range: t.f64,
  });
  const rows = declareTable(guestOf(w), name, Row, { role: "sounds" }, []);
  /** @type {(entry: {owner: string, grants: string[]}) => string[]} */
  const audienceOf = ({ owner, grants }) => (owner === "" ? [] : [owner, ...grants]);
  /** @type {(key: string, to: string[]) => void} */
  const setAudience = (key, [owner = "", ...grants]) => void rows.setAccess(key, { owner, grants });

  /** @type {(key: string, to: string[]) => boolean} */
  const hasRoom = (key, to) => {
    const others = [...rows.entries].filter(([other]) => other !== key).map(([, entry]) => audienceOf(entry));
    const counts = new Map(to.map((user) => [user, 0]));
    for (const user of others.flat()) if (counts.has(user)) counts.set(user, (counts.get(user) ?? 0) + 1);
    const most = [...counts.values()].reduce((a, b) => Math.max(a, b), 0);
    return others.length < MAX_SOUNDS && most < MAX_SOUNDS_HEARD;
  };

  onHostEvent(w, `host.voice.${rows.name}`, ({ key, play, reason, by = "" }, quiet) => {
    if (rows.get(key)?.play !== play) return;
    rows.delete(key);
    if (!quiet) return ended?.(key, { interruptedBy: by, failed: reason === "failed" });
  });
  guestOf(w).on("LEFT", (/** @type {string} */ user) => {
    for (const [key, entry] of [...rows.entries].sort(([a], [b]) => compareText(a, b))) {
      const to = audienceOf(entry);
      if (to.length === 1 && to[0] === user) rows.delete(key);
      else if (to.includes(user)) setAudience(key, to.filter((other) => other !== user));
    }
  });
  return {
    play(key, { to: named = [], clip = "", text = "", voice = "", at, range = 0, loop = false, interruptible = false }) {
      if (!clip === !text || Buffer.byteLength(text) > MAX_SPOKEN_BYTES || range < 0 || named.length > MAX_LISTENERS) {
        throw errorf("bad_input", `a sound has either a clip or a text of at most ${MAX_SPOKEN_BYTES} bytes, no negative range, and at most ${MAX_LISTENERS} listeners by name`);
      }
      const to = [...new Set(named)].filter((user) => w.player(user)).sort(compareText);
      if (to.length === 0 && named.length > 0) throw errorf("not_member", "nobody whom the sound is for is in the world");
      if (!hasRoom(key, to)) throw errorf("too_many_sounds", `at most ${MAX_SOUNDS_HEARD} sounds are for one player, and at most ${MAX_SOUNDS} play`);
      rows.set(key, "", { play: w.newID(), clip, text, voice, loop, interruptible, at: at ?? null, range });
      setAudience(key, to);
    },
    move(key, at) {
      const row = rows.get(key);
      if (row) rows.set(key, "", { ...row, at });
      return row !== undefined;
    },
    stop: (key) => rows.delete(key),
    playing: (key) => rows.entries.has(key),
  };
}
