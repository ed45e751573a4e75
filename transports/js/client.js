import { Dialer } from "./dial.js";
import { disconnected, GameError } from "./errors.js";
import { stringifyJSON } from "./json.js";
import { request } from "./request.js";
import { World } from "./world.js";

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
   * Lists all the public worlds, or those of one kind.
   * @param {{kind?: string}} [options]
   * @returns {Promise<WorldList>}
   */
  async list({ kind } = {}) {
    const query = new URLSearchParams(kind === undefined ? {} : { kind });
    const pages = [];
    for (;;) {
      const page = await this.#request("GET", `v1/worlds?${query}`.replace(/\?$/, ""));
      pages.push(page);
      if (!page.next) break;
      if (page.next === query.get("after")) throw disconnected("the same page of worlds came twice; a proxy may be dropping the query");
      query.set("after", page.next);
    }
    const worlds = pages.flatMap((page) => page.worlds ?? []);
    return /** @type {WorldList} */ (Object.defineProperty(worlds, "partial", { value: pages.some((page) => page.partial) }));
  }

  /**
   * Finds a world of a kind that has room, or starts one.
   * @param {string} kind
   * @param {{params?: unknown, data?: unknown}} [options] `params` are the world's parameters. `data` is what the player
   *   will give to `join`, so that plugins can judge the match as they will the join.
   * @returns {Promise<{kind: string, name: string}>}
   */
  match(kind, { params, data } = {}) {
    return this.#request("POST", `v1/match/${encodeURIComponent(kind)}`, { params, data });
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
        releaseOnBlur: this.#options.releaseOnBlur ?? true,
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
