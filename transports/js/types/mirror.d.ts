import type { StateFrame } from "./decode.js";
export type Table<Row = any> = {
    /**
     * Always current.
     */
    rows: ReadonlyMap<string, Row>;
    /**
     * Also called at once for each row already there.
     */
    onAdd: (callback: (row: Row, key: string) => void) => () => void;
    onChange: (callback: (row: Row, key: string, previous: Row) => void) => () => void;
    onRemove: (callback: (row: Row, key: string) => void) => () => void;
};
/** The client's copy of a world's tables. It outlives connections. */
export declare class Mirror {
    #private;
    epoch: string;
    revision: number;
    tick: number;
    /**
     * @param {string} name
     * @returns {Table}
     */
    table(name: string): Table;
    /**
     * Says what to do with a diff.
     * @param {StateFrame} diff
     * @returns {"apply" | "ignore" | "resync"}
     */
    judge(diff: StateFrame): "apply" | "ignore" | "resync";
    /**
     * @param {StateFrame} frame
     * @returns {() => void} Runs the callbacks.
     */
    apply(frame: StateFrame): () => void;
}
