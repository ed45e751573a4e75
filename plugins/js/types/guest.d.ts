import type { Effects, Env, Item, Member, Outbox, Result, State, Step, WorldInfo } from "./protocol.js";
import type { Rows } from "./rows.js";
import type { Declared, DeclaredField } from "./type.js";
export type DeclaredTable = {
    name: string;
    fields: DeclaredField[];
    version: number;
    audience?: string;
    keep?: string;
    role?: string;
    back_to?: number;
    stored_as?: string;
    durable?: boolean;
};
export type Declaration = {
    name: string;
    version?: string;
    tables: DeclaredTable[];
    reads: {
        table: string;
        fields: DeclaredField[];
    }[];
    controls: string[];
    positions?: string;
    default_positions?: string;
    commands: {
        name: string;
        callers: number;
        durable?: boolean;
        input?: object;
        takes?: Declared;
        gives?: Declared;
    }[];
    needs: string[];
    mails: string[];
    mails_to: {
        kind: string;
        command: string;
    }[];
    subscribes: string[];
    publishes: string[];
    sends?: {
        name: string;
        data: Declared;
    }[];
    ticks?: boolean;
    inputs?: boolean;
    admits?: boolean;
    erases?: boolean;
};
export type Undo = {
    owners: (string | undefined)[];
    revert: () => void;
};
/**
 * Refuses an async function, whose later half would run outside its step.
 * @template T
 * @param {() => T} hook
 */
export declare function runHook<T>(hook: () => T): T;
export declare class Guest {
    #private;
    env: Env;
    info: WorldInfo;
    shared: Map<string, unknown>;
    /** @type {Declaration} */
    declared: Declaration;
    declaring: boolean;
    tick: number;
    time: bigint;
    now: number;
    /** The index of the item that is being handled. */
    running: number;
    stream: {
        state: bigint;
    };
    /** @type {Map<string, Member>} In order of joining. */
    members: Map<string, Member>;
    /** @type {string[]} */
    heard: string[];
    /** @type {Rows<any>[]} */
    own: Rows<any>[];
    /** @type {Rows<any>[]} */
    read: Rows<any>[];
    /** @type {Undo[] | undefined} Is set during a command. */
    undo: Undo[] | undefined;
    /** @type {Map<string, (item: Item) => Result>} */
    commands: Map<string, (item: Item) => Result>;
    /** @type {Map<string, (row: string, signal: AbortSignal) => Promise<string>>} */
    jobs: Map<string, (row: string, signal: AbortSignal) => Promise<string>>;
    /** @type {Map<string, (row: string) => string>} By "TABLE FROM TO". */
    migrations: Map<string, (row: string) => string>;
    /** @type {object | undefined} Describes the first config that was read. */
    config: object | undefined;
    /** @type {Error | undefined} From the last reading of the config. */
    configError: Error | undefined;
    /** @type {Map<string, string>} The hash of each file that setup read. */
    files: Map<string, string>;
    /**
     * @param {{name: string, version?: string}} plugin
     * @param {Env} env
     * @param {WorldInfo} info
     * @param {Map<string, unknown>} shared
     */
    constructor({ name, version }: {
        name: string;
        version?: string;
    }, env: Env, info: WorldInfo, shared: Map<string, unknown>);
    /** Gives the declaration for setup to add to. */
    declare(): Declaration;
    /** Gives what a hook adds to. */
    effects(): Effects;
    /**
     * Puts the plugin's name before a name that has no dot.
     * @param {string} name
     */
    qualify(name: string): string;
    /**
     * @param {string} occasion An item's kind, and then its name if it has one.
     * @param {(argument: any) => unknown} hook
     */
    on(occasion: string, hook: (argument: any) => unknown): void;
    /** @param {string} occasion */
    hasHook(occasion: string): boolean;
    /** @param {State} state */
    reset(state: State): void;
    /**
     * @param {Step} step
     * @returns {Outbox}
     */
    step({ tick, time, now, changes, items }: Step): Outbox;
}
