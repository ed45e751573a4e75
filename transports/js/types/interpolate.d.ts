/** @import { World } from "./world.js" */
import type { World } from "./world.js";
export type InterpolatorOptions = {
    /**
     * The position's fields. The default is x, y and z.
     */
    fields?: string[];
    /**
     * Fields in radians, which turn the shorter way. The default is heading.
     */
    angles?: string[];
    /**
     * How far behind the server to draw, in milliseconds. The default is two ticks, and at least 100.
     */
    delay?: number;
    /**
     * A move further than this in one tick is a teleport. By default that is
     * a move of over 10 which is also four times those of the ticks before and after it.
     */
    snap?: number;
    /**
     * The clock, in milliseconds. The default is `performance.now`.
     */
    now?: () => number;
};
export type Sample = {
    tick: number;
    row: any;
    moved: number;
};
/**
 * Gives a table's rows as they were a moment ago, between two ticks, so that motion looks smooth at any frame rate.
 * @template [Row=any]
 */
export declare class Interpolator<Row = any> {
    #private;
    /**
     * @param {World} world
     * @param {string} table
     * @param {InterpolatorOptions} [options]
     */
    constructor(world: World, table: string, options?: InterpolatorOptions);
    /**
     * Returns a row to draw now, or nothing if the table has no such row.
     * @param {string} key
     * @returns {Row | undefined}
     */
    get(key: string): Row | undefined;
    /**
     * Returns every row to draw now.
     * @returns {Map<string, Row>}
     */
    all(): Map<string, Row>;
    /** Stops following the table. */
    stop(): void;
}
