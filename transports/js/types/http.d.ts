import type { Peer } from "./dial.js";
/**
 * Makes a request and returns its JSON answer. Any failure is a GameError.
 * @param {URL | string} url
 * @param {RequestInit} init
 * @returns {Promise<any>}
 */
export declare function request(url: URL | string, init: RequestInit): Promise<any>;
/**
 * Runs one connection by long poll. It rejects when the connection ends.
 * @param {URL} world
 * @param {string} join
 * @param {Peer} peer
 * @param {AbortSignal} signal
 * @returns {Promise<void>}
 */
export declare function runHTTP(world: URL, join: string, peer: Peer, signal: AbortSignal): Promise<void>;
