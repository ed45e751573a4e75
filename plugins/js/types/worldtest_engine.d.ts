import { Runner } from "./runner.js";
import type { DeclaredTable } from "./guest.js";
import type { Failure, Item, Member, Notice, Write } from "./protocol.js";
import type { Entry } from "./rows.js";
import type { Plugin } from "./runner.js";
import type { Type } from "./type.js";
export type Config = {
    tickRate: number;
    seed: number;
    now: number;
    params?: unknown;
    pluginConfigs: Record<string, unknown>;
};
export type Reply = (result: {
    value?: string;
    error?: Failure;
}) => void;
export type Pending = Item & {
    reply?: Reply;
};
export type Slot = {
    runner: Runner;
    items: Pending[];
    changes: Write[];
    random: Uint8Array;
    lost: boolean;
    started: boolean;
    shown: Set<string>;
};
export type HeldTable = DeclaredTable & {
    slot: Slot;
    index: number;
    type: Type<any>;
    rows: Map<string, Entry>;
};
export type StoredRow = {
    table: string;
    version: number;
    key: string;
    owner: string;
    grants: string[];
    json: string;
};
export declare class Engine {
    #private;
    tick: number;
    /** @type {Map<string, Member>} */
    members: Map<string, Member>;
    /** @type {Map<string, HeldTable>} */
    tables: Map<string, HeldTable>;
    /** @type {HeldTable | undefined} Where players stand. */
    positions: HeldTable | undefined;
    /** @type {Slot[]} */
    slots: Slot[];
    /** @type {(() => Promise<void>)[]} */
    jobs: (() => Promise<void>)[];
    /**
     * @param {Config} config
     * @param {{serve(call: Pending): void, deliver(message: Notice): void, settled(): boolean}} host `settled` says whether it has made more work.
     */
    constructor(config: Config, host: {
        serve(call: Pending): void;
        deliver(message: Notice): void;
        settled(): boolean;
    });
    /**
     * Sets plugins up with empty tables. Those that were there before keep their random streams.
     * @param {Plugin[]} plugins
     */
    plug(plugins: Plugin[]): void;
    /** @param {string} name */
    table(name: string): HeldTable;
    /**
     * @param {Partial<Pending>} fields
     * @param {(slot: Slot) => unknown} [wants]
     */
    tell(fields: Partial<Pending>, wants?: (slot: Slot) => unknown): void;
    /** @param {Partial<Pending> & {name: string, caller: number, reply: Reply}} fields */
    invoke(fields: Partial<Pending> & {
        name: string;
        caller: number;
        reply: Reply;
    }): void;
    /** Steps, with no time passing, until nothing waits for the plugins or the host. */
    settle(): void;
    /** Steps, with no time passing, until nothing waits for the plugins. */
    drain(): void;
    /** @param {boolean} advance */
    step(advance: boolean): void;
    /**
     * Writes or deletes a row, and tells all that follow its table.
     * @param {HeldTable} table
     * @param {string} key
     * @param {Entry | undefined} entry
     */
    put(table: HeldTable, key: string, entry: Entry | undefined): void;
    /**
     * @param {Slot} slot
     * @param {string} name
     * @param {string} input
     * @param {Reply} reply
     */
    startJob(slot: Slot, name: string, input: string, reply: Reply): void;
    /**
     * Takes rows out of the world, and gives those that are saved as a store has them.
     * @param {(table: HeldTable, entry: Entry) => boolean} chosen
     * @returns {StoredRow[]}
     */
    takeRows(chosen: (table: HeldTable, entry: Entry) => boolean): StoredRow[];
    /**
     * Migrates stored rows, and puts them in the world.
     * @param {StoredRow[]} stored
     */
    loadRows(stored: StoredRow[]): void;
    /**
     * Makes a write that the table's own plugin must be told of.
     * @param {HeldTable} table
     * @param {string} key
     * @param {Entry | undefined} entry
     */
    bring(table: HeldTable, key: string, entry: Entry | undefined): void;
}
