import type { WebSocketClass } from "./client.js";
import type { Peer } from "./dial.js";
export type OpenSocket = (join: string, peer: Peer) => Promise<never>;
/** @returns {Promise<WebSocketClass | undefined>} */
export declare function importWS(): Promise<WebSocketClass | undefined>;
/**
 * Opens a socket, which lasts until `signal` is aborted.
 * @param {WebSocketClass} Socket
 * @param {URL} world
 * @param {boolean} binary
 * @param {AbortSignal} signal
 * @returns {Promise<OpenSocket | undefined>} Nothing if it cannot be opened.
 */
export declare function openSocket(Socket: WebSocketClass, world: URL, binary: boolean, signal: AbortSignal): Promise<OpenSocket | undefined>;
