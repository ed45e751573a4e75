import { View } from "./table.js";
import type { World } from "./world.js";
export type Voice = {
    connected: boolean;
    speaking: boolean;
    consents: boolean;
    recorded: boolean;
};
/** @typedef {{connected: boolean, speaking: boolean, consents: boolean, recorded: boolean}} Voice How a member's voice connection stands. */
/**
 * Declares a hidden table with a row for each player whose voice is connected, which the server keeps up to date.
 * @param {World} w
 * @param {string} name
 * @param {(user: string, before: Voice, now: Voice) => void} [changed]
 * @returns {View<Voice>}
 */
export declare function newVoices(w: World, name: string, changed?: (user: string, before: Voice, now: Voice) => void): View<Voice>;
export type Hears = {
    channel: string;
    near: string[];
    muted: string[];
};
/** @typedef {{channel: string, near: string[], muted: string[]}} Hears A player hears all who have the same channel unless it is "", and those near, but nobody who is muted. */
/**
 * Declares who hears whom. It is not saved, so fill it in onReady.
 * @param {World} w
 * @param {string} name
 * @returns {{set(listener: string, hears: Partial<Hears>): void, of(listener: string): Hears}}
 */
export declare function newHearing(w: World, name: string): {
    set(listener: string, hears: Partial<Hears>): void;
    of(listener: string): Hears;
};
export type SpeechHooks = Partial<Record<"started" | "ended" | "unclear" | "failed", (user: string) => void>> & {
    text?: (user: string, text: string) => void;
};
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
export declare function newEars(w: World, name: string, hooks: SpeechHooks): {
    listen(user: string, ...phrases: string[]): void;
    stop(user: string): void;
    listening(user: string): boolean;
};
/**
 * Declares a recorder. The server records only if its config allows it, and only while the player consents.
 * It is saved with the world. `record` leaves a pause alone, and `resume` ends it.
 * @param {World} w
 * @param {string} name
 * @returns {Record<"record" | "pause" | "resume" | "stop", (user: string) => void> & {paused(user: string): boolean}}
 */
export declare function newRecorder(w: World, name: string): Record<"record" | "pause" | "resume" | "stop", (user: string) => void> & {
    paused(user: string): boolean;
};
export type Place = {
    x: number;
    y: number;
    z: number;
};
/** @typedef {{x: number, y: number, z: number}} Place */
/** Stands, in `read`, for whichever table has the kind's positions. A kind that reads it and has no such table does not start. */
export declare const Positions = "host.positions";
/**
 * Declares the table whose x, y and z say where each player stands, keyed by user. The range of a sound, the clients' panning and
 * readers of Positions all follow it. A kind whose plugins name different tables does not start.
 * @param {World} w
 * @param {string} table
 */
export declare function usePositions(w: World, table: string): void;
/**
 * Is usePositions for a default, such as the motion plugin's bodies. It counts only if no plugin of the kind calls that.
 * @param {World} w
 * @param {string} table
 */
export declare function offerPositions(w: World, table: string): void;
export type Sound = {
    /**
     * An id from the config's webrtc.clips.
     */
    clip?: string;
    /**
     * At most 2,000 bytes.
     */
    text?: string;
    /**
     * One of webrtc.speech.voices.
     */
    voice?: string;
    /**
     * Who hears it, or with none everyone.
     */
    to?: string[];
    at?: Place;
    /**
     * Where clients fade it out. It and its row reach only the players who stand within it: see usePositions.
     */
    range?: number;
    loop?: boolean;
    /**
     * It ends when anyone who hears it starts to speak.
     */
    interruptible?: boolean;
};
export type Sounds = {
    /**
     * Replaces any sound with that key. It throws bad_input, not_member or too_many_sounds.
     */
    play: (key: string, sound: Sound) => void;
    /**
     * Says whether the sound is playing, as stop does.
     */
    move: (key: string, at: Place) => boolean;
    stop: (key: string) => boolean;
    playing: (key: string) => boolean;
};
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
export declare function newSounds(w: World, name: string, ended?: (key: string, end: {
    interruptedBy: string;
    failed: boolean;
}) => void): Sounds;
