import type { ClientOptions } from "./client.js";
export type Link = {
    transport: "websocket" | "http";
    binary: boolean;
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
    /**
     * Runs one connection until it fails or `signal` is aborted, which the caller must do in either case.
     * @param {{kind: string, name: string}} address
     * @param {string} join The first frame.
     * @param {Peer} peer
     * @param {AbortSignal} signal
     */
    run({ kind, name }: {
        kind: string;
        name: string;
    }, join: string, peer: Peer, signal: AbortSignal): Promise<void>;
}
