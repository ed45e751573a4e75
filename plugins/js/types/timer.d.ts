import type { TableOption } from "./table_options.js";
import type { Type } from "./type.js";
import type { World } from "./world.js";
export type Timer<P> = {
    /**
     * Fires once, in the first later tick by which the delay has passed. It replaces any countdown with that key.
     */
    after: (key: string, delay: number, payload: P) => void;
    /**
     * Fires again and again until cancelled, without drift, and at most once a tick.
     */
    every: (key: string, interval: number, payload: P) => void;
    /**
     * Says whether there was a countdown.
     */
    cancel: (key: string) => boolean;
    remaining: (key: string) => number | undefined;
    /**
     * Lets a key pass burst times at once (at least one), and earn one back each interval. Past that it throws a refusal with the code "rate_limited". Cancel forgives a key, and an interval of 0 is no limit. A pass is rolled back if the handler then throws, so report a wrong guess in its result.
     */
    limit: (key: string, burst: number, interval: number) => void;
};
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
export declare function newUnsavedTimer<P>(w: World, name: string, Payload: Type<P>, fire?: (key: string, payload: P) => void, ...options: TableOption[]): Timer<P>;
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
export declare const newTimer: <P>(w: World, name: string, Payload: Type<P>, fire?: (key: string, payload: P) => void, ...options: TableOption[]) => Timer<P>;
export type Alarm<P> = {
    /**
     * Fires once. It replaces any setting with that key.
     */
    at: (key: string, when: number, payload: P) => void;
    /**
     * Fires at each time of a calendar, such as "daily at 06:00 in UTC". Setting the same again keeps the time that is due.
     */
    repeat: (key: string, times: string, payload: P) => void;
    /**
     * Says whether there was a setting.
     */
    cancel: (key: string) => boolean;
    due: (key: string) => number | undefined;
};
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
export declare function newAlarm<P>(w: World, name: string, Payload: Type<P>, fire?: (key: string, payload: P) => void, ...options: TableOption[]): Alarm<P>;
