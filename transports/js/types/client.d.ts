import { World } from "./world.js";
export type WebSocketClass = new (url: string, protocols: string[]) => object;
export type Token = string | (() => string | Promise<string>);
export type ClientOptions = {
    /**
     * The player's token. Without one, call `guest`.
     */
    token?: Token;
    /**
     * The default, "auto", uses HTTP when a WebSocket cannot be opened.
     */
    transport?: "auto" | "websocket" | "http";
    /**
     * For WebSockets. The default is "binary".
     */
    encoding?: "binary" | "json";
    /**
     * The default is true.
     */
    reconnect?: boolean;
    /**
     * Whether to let go of the controls when the page loses the focus. The default is true.
     */
    releaseOnBlur?: boolean;
    /**
     * The default is the global one, or else the "ws" package if it is installed.
     */
    WebSocket?: WebSocketClass;
};
export type WorldListing = {
    kind: string;
    name: string;
    players: number;
    max_players: number;
    /**
     * Whatever the world's plugins publish.
     */
    info?: any;
};
export type WorldList = WorldListing[] & {
    readonly partial: boolean;
};
/** @typedef {new (url: string, protocols: string[]) => object} WebSocketClass The standard class, or one like it. */
/** @typedef {string | (() => string | Promise<string>)} Token A function is asked on every request and reconnect. */
/**
 * @typedef {object} ClientOptions
 * @property {Token} [token] The player's token. Without one, call `guest`.
 * @property {"auto" | "websocket" | "http"} [transport] The default, "auto", uses HTTP when a WebSocket cannot be opened.
 * @property {"binary" | "json"} [encoding] For WebSockets. The default is "binary".
 * @property {boolean} [reconnect] The default is true.
 * @property {boolean} [releaseOnBlur] Whether to let go of the controls when the page loses the focus. The default is true.
 * @property {WebSocketClass} [WebSocket] The default is the global one, or else the "ws" package if it is installed.
 */
/**
 * @typedef {object} WorldListing
 * @property {string} kind
 * @property {string} name
 * @property {number} players
 * @property {number} max_players
 * @property {any} [info] Whatever the world's plugins publish.
 */
/**
 * It is `partial` if it lacks the worlds of a node that did not answer.
 * @typedef {WorldListing[] & {readonly partial: boolean}} WorldList
 */
/** One player's way into a server. */
export declare class Client {
    #private;
    /** @type {Token | undefined} */
    token: Token | undefined;
    /**
     * @param {string | URL} server Such as "http://127.0.0.1:7400". It may have a path prefix, and in a page may be relative.
     * @param {ClientOptions} [options]
     */
    constructor(server: string | URL, options?: ClientOptions);
    /**
     * Logs in as a new guest. Keep the token to come back as the same one.
     * @returns {Promise<{user: string, token: string}>}
     */
    guest(): Promise<{
        user: string;
        token: string;
    }>;
    /**
     * Lists all the public worlds, or those of one kind.
     * @param {{kind?: string}} [options]
     * @returns {Promise<WorldList>}
     */
    list({ kind }?: {
        kind?: string;
    }): Promise<WorldList>;
    /**
     * Finds a world of a kind that has room, or starts one.
     * @param {string} kind
     * @param {{params?: unknown, data?: unknown}} [options] `params` are the world's parameters. `data` is what the player
     *   will give to `join`, so that plugins can judge the match as they will the join.
     * @returns {Promise<{kind: string, name: string}>}
     */
    match(kind: string, { params, data }?: {
        params?: unknown;
        data?: unknown;
    }): Promise<{
        kind: string;
        name: string;
    }>;
    /**
     * Joins a world. It resolves once the tables are filled, and rejects with a GameError if this first try fails.
     * @param {string} kind
     * @param {string} name
     * @param {{data?: unknown}} [options] Plugins see `data` on every join, reconnects included.
     * @returns {Promise<World>}
     */
    join(kind: string, name: string, { data }?: {
        data?: unknown;
    }): Promise<World>;
}
