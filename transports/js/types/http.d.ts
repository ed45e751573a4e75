import type { Peer } from "./dial.js";
export type Connection = {
    url: string;
    credentials: {
        Authorization: string;
    };
    /**
     * The server knows that it is over.
     */
    ended?: boolean;
};
/**
 * Sends the join, and rejects if it is refused.
 * @param {URL} world
 * @param {string} join
 * @param {AbortSignal} signal
 * @param {number} timeout
 * @returns {Promise<Connection>}
 */
export declare function openHTTP(world: URL, join: string, signal: AbortSignal, timeout: number): Promise<Connection>;
/**
 * Runs a connection by long poll, and hangs up when `signal` is aborted. It rejects when the connection ends.
 * @param {Connection} connection
 * @param {Peer} peer
 * @param {AbortSignal} signal
 * @returns {Promise<void>}
 */
export declare function runHTTP(connection: Connection, peer: Peer, signal: AbortSignal): Promise<void>;
