import type { Engine } from "./worldtest_engine.js";
export type Connection = {
    user: string;
    connected: true;
    speaking: boolean;
    consents: boolean;
};
/** @import {Engine} from "./worldtest_engine.js" */
/** @typedef {{user: string, connected: true, speaking: boolean, consents: boolean}} Connection */
/**
 * Says whether a sound is for a member, and they are in its range.
 * @param {Engine} engine
 * @param {string} user
 * @param {string} table
 * @param {string} key
 */
export declare function hearsSound(engine: Engine, user: string, table: string, key: string): boolean;
export declare class TestVoice {
    #private;
    /** @param {Engine} engine */
    constructor(engine: Engine);
    /**
     * @param {string} user
     * @param {Partial<Connection>} change
     */
    connect(user: string, change: Partial<Connection>): void;
    /** Tells the plugins of every voice if any has changed, and says whether one has. */
    report(): boolean;
    /** Is for plugins that have started afresh. */
    forget(): void;
    /** @param {string} user */
    recorded(user: string): boolean;
    /** @param {string} user */
    listenedTo(user: string): boolean;
    /** @param {string} listener */
    hears(listener: string): string[];
    /**
     * @param {string} user
     * @param {string | null} text Null if it cannot be recognised.
     */
    say(user: string, text: string | null): void;
    failSounds(): void;
    finishSounds(): void;
}
