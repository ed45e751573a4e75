import { Dialer } from "./dial.js";
import { GameError } from "./errors.js";
import { request } from "./http.js";
import { stringifyJSON } from "./json.js";
import { World } from "./world.js";

/** @typedef {new (url: string, protocols: string[]) => object} WebSocketClass The standard class, or one like it. */
/** @typedef {string | (() => string | Promise<string>)} Token A function is asked on every request and reconnect. */

/**
 * @typedef {object} ClientOptions
 * @property {Token} [token] The player's token. Without one, call `guest`.
 * @property {"auto" | "websocket" | "http"} [transport] The default, "auto", uses HTTP when a WebSocket cannot be opened.
 * @property {"binary" | "json"} [encoding] For WebSockets. The default is "binary".
 * @property {boolean} [reconnect] The default is true.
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

/** One player's way into a server. */
export class Client {
  #server;
  #options;

  /**
   * @param {string | URL} server Such as "http://127.0.0.1:7400". It may have a path prefix, and in a page may be relative.
   * @param {ClientOptions} [options]
   */
  constructor(server, options = {}) {
    this.#server = new URL(String(server).replace(/^ws(s?):/, "http$1:"), globalThis.location?.href);
    if (!/^https?:$/.test(this.#server.protocol)) throw new TypeError("the server's URL must start with http:// or https://");
    this.#server.pathname = this.#server.pathname.replace(/\/?$/, "/");
    checkChoice("transport", options.transport, ["auto", "websocket", "http"]);
    checkChoice("encoding", options.encoding, ["binary", "json"]);
    this.#options = { ...options };
    /** @type {Token | undefined} */
    this.token = options.token;
  }

  /**
   * Logs in as a new guest. Keep the token to come back as the same one.
   * @returns {Promise<{user: string, token: string}>}
   */
  async guest() {
    const guest = await request(new URL("v1/auth/guest", this.#server), { method: "POST" });
    this.token = guest.token;
    return guest;
  }

  /**
   * Lists the public worlds.
   * @returns {Promise<WorldListing[]>}
   */
  async list() {
    return (await this.#request("GET", "v1/worlds")).worlds ?? [];
  }

  /**
   * Finds a world of a kind that has room, or starts one.
   * @param {string} kind
   * @param {{params?: unknown}} [options] `params` are the world's parameters.
   * @returns {Promise<{kind: string, name: string}>}
   */
  match(kind, { params } = {}) {
    return this.#request("POST", `v1/match/${encodeURIComponent(kind)}`, params === undefined ? undefined : { params });
  }

  /**
   * Joins a world. It resolves once the tables are filled, and rejects with a GameError if this first try fails.
   * @param {string} kind
   * @param {string} name
   * @param {{data?: unknown}} [options] Plugins see `data` on every join, reconnects included.
   * @returns {Promise<World>}
   */
  join(kind, name, { data } = {}) {
    return new Promise((resolve, reject) => {
      const token = this.token; // a later login must not change who reconnects
      const world = new World({
        address: { kind, name },
        dialer: new Dialer(this.#server, this.#options),
        joinFrame: async () => stringifyJSON({ t: "join", token: await tokenText(token), data }),
        reconnect: this.#options.reconnect ?? true,
      });
      const stop = world.onState((state, error) => {
        stop();
        if (state === "connected") resolve(world);
        else reject(error);
      });
    });
  }

  /**
   * @param {string} method
   * @param {string} path
   * @param {object} [body]
   */
  async #request(method, path, body) {
    const headers = { Authorization: `Bearer ${await tokenText(this.token)}`, ...(body && { "Content-Type": "application/json" }) };
    return request(new URL(path, this.#server), { method, headers, body: body && stringifyJSON(body) });
  }
}

/** @param {Token | undefined} token */
async function tokenText(token) {
  const text = typeof token === "function" ? await token() : token;
  if (!text) throw new GameError("unauthorized", "there is no token: pass the token option, or call guest() first");
  return text;
}

/**
 * @param {string} option
 * @param {string | undefined} value
 * @param {string[]} choices
 */
function checkChoice(option, value, choices) {
  if (value !== undefined && !choices.includes(value)) throw new TypeError(`${option} must be one of ${choices.join(", ")}`);
}
