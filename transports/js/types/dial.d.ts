import type { ClientOptions } from "./client.js";
import type { OpenSocket } from "./websocket.js";
export type Address = {
    kind: string;
    name: string;
};
export type Link = {
    transport: "websocket" | "http";
    binary: boolean;
    /**
     * Those that the server's welcome listed.
     */
    features?: string[];
    send: (frame: string | Uint8Array) => void;
    /**
     * Resolves once ending the connection would lose nothing that was sent.
     */
    flush: () => Promise<void>;
};
export type Peer = {
    opened: (link: Link) => void;
    received: (message: string | Uint8Array | object) => void;
};
/** Chooses the transport for each of one player's connections. */
export declare class Dialer {
    #private;
    /**
     * @param {URL} server
     * @param {ClientOptions} options
     */
    constructor(server: URL, options: ClientOptions);
    /** Whether a connection on HTTP should move to a WebSocket when one opens. */
    get prefersSocket(): boolean;
    /**
     * Runs one connection until it fails or `signal` is aborted, which the caller must do in either case.
     * @param {Address} address
     * @param {string} join The first frame.
     * @param {Peer} peer
     * @param {AbortSignal} signal
     */
    run(address: Address, join: string, peer: Peer, signal: AbortSignal): Promise<undefined>;
    /**
     * Tries once to open a WebSocket, which lasts until `signal` is aborted.
     * @param {Address} address
     * @param {AbortSignal} signal
     * @returns {Promise<OpenSocket | undefined>}
     */
    openSocket(address: Address, signal: AbortSignal): Promise<OpenSocket | undefined>;
}
