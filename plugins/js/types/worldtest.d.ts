import { Engine } from "./worldtest_engine.js";
import { TestVoice } from "./worldtest_voice.js";
import type { Command, Given } from "./command.js";
import type { Event } from "./event.js";
import type { Notice } from "./protocol.js";
import type { Plugin } from "./runner.js";
import type { Config } from "./worldtest_engine.js";
export type Identity = {
    caller: number;
    user?: string;
    sender?: string;
    key?: string;
};
/** @import {Command, Given} from "./command.js" */
/** @import {Event} from "./event.js" */
/** @import {Controls, Notice} from "./protocol.js" */
/** @import {Entry} from "./rows.js" */
/** @import {Plugin} from "./runner.js" */
/** @import {Config, HeldTable, Pending, Reply, StoredRow} from "./worldtest_engine.js" */
/** @typedef {{caller: number, user?: string, sender?: string, key?: string}} Identity */
/** Somebody who calls commands and looks at tables. */
export declare class Party {
    #private;
    /**
     * @param {Engine} engine
     * @param {Identity} identity
     */
    constructor(engine: Engine, identity: Identity);
    /**
     * Starts a command that may wait for a job. The function that it returns gives the result, or throws the refusal.
     * @param {string} name Such as "bank.spend".
     * @param {unknown} [input]
     * @returns {() => any}
     */
    begin(name: string, input?: unknown): () => any;
    /**
     * Runs a command, and gives its result as a client gets it, or throws its refusal.
     * @param {string} name Such as "bank.spend".
     * @param {unknown} [input]
     */
    call(name: string, input?: unknown): any;
    /**
     * Is call for a command with a whole name, whose types it uses.
     * @template In, Out
     * @param {Command<In, Out>} command
     * @param {Given<In>} input
     * @returns {Out}
     */
    run<In, Out>({ name, In, Out }: Command<In, Out>, input: Given<In>): Out;
    /**
     * Gives a table, such as "bank.purses", as JSON has it. A player gets the rows and fields that they would be sent, a visitor
     * none, and any other party everything.
     * @param {string} name
     * @returns {Record<string, any>}
     */
    rows(name: string): Record<string, any>;
    /**
     * Gives one of the rows, and throws if the party has no such row.
     * @param {string} table
     * @param {string} key
     */
    row(table: string, key: string): any;
}
/** A member of a test's world. */
export declare class Player extends Party {
    #private;
    user: string;
    /**
     * @param {Engine} engine
     * @param {string} user
     * @param {{events: Notice[], leave(): void, voice: TestVoice}} visit
     */
    constructor(engine: Engine, user: string, visit: {
        events: Notice[];
        leave(): void;
        voice: TestVoice;
    });
    /** Whether the player is still in the world: a plugin may have kicked or transferred them. */
    get member(): boolean;
    /** Their profile is there if they join again. */
    leave(): void;
    /** Drops the player's connection. Their grace never runs out. */
    disconnect(): void;
    reconnect(): void;
    /** Connects the player's voice, until they disconnect or leave. */
    connectVoice(): void;
    /** @param {boolean} given Whether they agree to be recorded. It connects their voice. */
    consent(given: boolean): void;
    /** @param {string} text What those who listen get, or "" for speech that is unclear. It ends the interruptible sounds that the player hears. */
    say(text: string): void;
    /** Has the player say something on a server whose recogniser is missing or fails. */
    failSpeech(): void;
    /** The players whose connected voices this one may hear, once their own is connected. */
    get hears(): string[];
    get listenedTo(): boolean;
    get recorded(): boolean;
    /**
     * Holds these actions and lets go of all else, from the next tick on.
     * @param {...string} held
     */
    hold(...held: string[]): void;
    /**
     * Replaces the player's controls, from the next tick on.
     * @param {{held?: string[], analog?: Record<string, number>, pointer?: {x: number, y: number}, heading?: number}} controls
     */
    setInput({ held, analog, pointer, heading }: {
        held?: string[];
        analog?: Record<string, number>;
        pointer?: {
            x: number;
            y: number;
        };
        heading?: number;
    }): void;
    /**
     * Takes the events of one whole name, such as "bank.robbed", that the player has been sent.
     * @template T
     * @param {Event<T>} event
     * @returns {T[]}
     */
    events<T>({ name, Data }: Event<T>): T[];
}
/** A running world, which as a party is its operator. A crash in a hook is thrown from whatever caused it. */
export declare class World extends Party {
    #private;
    /**
     * @param {Plugin[]} plugins They run in the order given.
     * @param {Partial<Config>} [config] By default the tick rate is 20, and the calendar starts at noon UTC on Monday, 7 January 2030.
     */
    constructor(plugins: Plugin[], { tickRate, seed, now, params, pluginConfigs }?: Partial<Config>);
    /**
     * Adds a player, or throws a plugin's refusal.
     * @param {string} user
     * @param {unknown} [data]
     */
    join(user: string, data?: unknown): Player;
    /**
     * Gives a signed-in player who calls without joining.
     * @param {string} user
     */
    visitor(user: string): Party;
    /**
     * Gives one delivery to an inbound webhook, as a caller.
     * @param {string} name
     * @param {string} delivery
     */
    webhook(name: string, delivery: string): Party;
    /** Lets ticks pass. */
    tick(count?: number): void;
    /**
     * Ticks until at least so many milliseconds have passed.
     * @param {number} duration
     */
    advance(duration: number): void;
    /** Runs the jobs that have been started, and gives the plugins their results. A job runs only here. */
    finishJobs(): Promise<void>;
    /** Lets every sound that does not loop play to its end. Until then, they all go on. */
    finishSounds(): void;
    /** Ends every sound as a server does that cannot play it. */
    failSounds(): void;
    /** Builds every plugin again from its tables, as after a crash or a reload. */
    crash(): void;
    /**
     * Saves the world and starts it from that save, with its members. Given all the plugins of a newer program, it migrates the rows.
     * @param {...Plugin} plugins
     */
    restart(...plugins: Plugin[]): void;
    /**
     * Makes a user leave, runs the erase hooks in this world, and deletes their profile, mail, rows and grants.
     * @param {string} user
     */
    erase(user: string): void;
    /**
     * Takes what the plugins have asked of the server, such as "host.kick". Kicks, transfers and mail to users take effect.
     * The rest are only noted, and succeed with a zero result.
     */
    requests(): {
        command: string;
        input: any;
    }[];
}
/**
 * Starts a world with default settings. For others, use `new World(plugins, config)`.
 * @param {...Plugin} plugins
 */
export declare const newWorld: (...plugins: Plugin[]) => World;
