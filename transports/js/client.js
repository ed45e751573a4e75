import { Account } from "./account.js";
import { Dialer } from "./dial.js";
import { disconnected, GameError, ignoring, signedOut } from "./errors.js";
import { stringifyJSON } from "./json.js";
import { Keeper } from "./keeper.js";
import { awaitMatch, tellParty } from "./match.js";
import { requestJSON } from "./request.js";
import { Session } from "./session.js";
import { visit } from "./visit.js";
import { World } from "./world.js";

/** @import { AccountSummary, Grant, Profile } from "./account.js" */
/** @import { Bindings, CallOf, KindName, ResultOf, Typed, VisitorCommand } from "./bindings.js" */
/** @import { IdentityStorage } from "./keeper.js" */
/** @import { Match } from "./match.js" */
/** @import { AsPlayer } from "./visit.js" */

/** @typedef {new (url: string, protocols: string[]) => object} WebSocketClass The standard class, or one like it. */
/** @typedef {string | (() => string | Promise<string>)} Token A function is asked on every request and reconnect. */

/**
 * @template [Game=any]
 * @typedef {object} ClientOptions
 * @property {Bindings<Game>} [bindings] From `gameserver types`. They type the client, and each world checks that they still fit.
 * @property {Token} [token] The player's token. Without one, call `signIn`.
 * @property {IdentityStorage | null} [storage] Keeps who is signed in. The default is a page's localStorage, or else memory.
 * @property {string | null} [player] Names one of several players who share a storage. The default is "1".
 * @property {"auto" | "websocket" | "http"} [transport] The default, "auto", uses HTTP when a WebSocket cannot be opened.
 * @property {"binary" | "json"} [encoding] For WebSockets. The default is "binary".
 * @property {boolean} [reconnect] The default is true.
 * @property {boolean} [releaseOnBlur] Whether to let go of the controls when the page loses the focus. The default is true.
 * @property {WebSocketClass} [WebSocket] The default is the global one, or else the "ws" package if it is installed.
 */

/**
 * @template [Kind=string]
 * @typedef {object} WorldListing
 * @property {Kind} kind
 * @property {string} name
 * @property {number} players
 * @property {number} max_players
 * @property {any} [info] Whatever the world's plugins publish.
 */

/**
 * It is `partial` if it lacks the worlds of a node that did not answer.
 * @template [Kind=string]
 * @typedef {WorldListing<Kind>[] & {readonly partial: boolean}} WorldList
 */

const DEVICE = "device";

/**
 * One player's way into a server.
 * @template [Game=any] It comes from the `bindings` option.
 */
export class Client {
  #server;
  #options;
  /** @type {Account | undefined} */
  #opened;
  /** @type {Session | undefined} */
  #signedIn;
  /** @type {Set<World>} */
  #worlds = new Set();

  /**
   * @param {string | URL} server Such as "http://127.0.0.1:7400". It may have a path prefix, and in a page may be relative.
   * @param {ClientOptions<Game>} [options]
   */
  constructor(server, options = {}) {
    this.#server = new URL(String(server).replace(/^ws(s?):/, "http$1:"), globalThis.location?.href);
    if (!/^https?:$/.test(this.#server.protocol)) throw new TypeError("the server's URL must start with http:// or https://");
    this.#server.pathname = this.#server.pathname.replace(/\/?$/, "/");
    checkChoice("transport", options.transport, ["auto", "websocket", "http"]);
    checkChoice("encoding", options.encoding, ["binary", "json"]);
    if (options.bindings && !Array.isArray(options.bindings.kinds)) throw new TypeError("bindings must come from gameserver types or gameserver schema");
    this.#options = { ...options };
    /** @type {Token | undefined} */
    this.token = options.token;
  }

  /**
   * Signs in as the player of last time, or else by this device. From then on tokens are renewed as needed.
   * If nobody is kept and the client has a token, such as a guest's, the device is linked to that user.
   * If it leads to another, the error's `accounts` describes both.
   * @returns {Promise<string>} The user id.
   */
  async signIn() {
    const keepGuest = async () => this.token && !this.#session && this.link(DEVICE).catch(ignoring("unauthorized"));
    return this.#start(await this.#account.signIn(keepGuest));
  }

  /**
   * Signs in with a provider's ID token, in place of whoever is kept.
   * @param {string} provider Its name in the server's config.
   * @param {string} token
   * @returns {Promise<string>} The user id.
   */
  async signInWith(provider, token) {
    return this.#start(await this.#account.signInWith(provider, token));
  }

  /**
   * Signs in as the player of last time, if they are still signed in.
   * @returns {Promise<string | undefined>} The user id.
   */
  async resume() {
    const grant = await this.#account.renew().catch(ignoring("signed_out"));
    return grant && this.#start(grant);
  }

  /** Leaves this client's worlds and ends the sign-in. If it rejects, the sign-in is forgotten but the server was not told. */
  async logOut() {
    if (!this.#session) this.token = undefined;
    await Promise.all([this.#account.logOut(), ...Array.from(this.#worlds, (world) => world.leave())]);
  }

  /**
   * Gives the player another way to sign in. If another user has it, the error's `accounts` describes both.
   * @param {string} provider Its name in the server's config, or "device".
   * @param {string} [token] Its ID token. For "device" the default is this device.
   * @param {{move?: boolean}} [options] With `move` it is taken from another user, who may be left with no way to sign in.
   */
  async link(provider, token, { move } = {}) {
    const [session, own] = [this.#session, provider === DEVICE && !token];
    await this.#request("PUT", identityPath(provider), { token: own ? await this.#account.device() : token, move });
    if (own && session) await this.#account.setDeviceLinked(session.user, true);
  }

  /**
   * Takes away the player's identities of a provider, unless they have no other.
   * @param {string} provider
   * @param {string} [id] Takes only the identity that has this id in `me()`.
   */
  async unlink(provider, id) {
    const session = this.#session;
    await this.#request("DELETE", identityPath(provider) + (id === undefined ? "" : `?id=${encodeURIComponent(id)}`));
    if (provider === DEVICE && session && !id) await this.#account.setDeviceLinked(session.user, false);
  }

  /** @returns {Promise<AccountSummary>} */
  me() {
    return this.#request("GET", "v1/me");
  }

  /**
   * Reads what a world of a kind would show the player of their profile, without joining one.
   * @param {KindName<Game>} kind
   * @returns {Promise<Profile>}
   */
  profile(kind) {
    return this.#request("GET", `v1/me/profiles/${encodeURIComponent(kind)}`);
  }

  /**
   * Logs in as a new guest, who has no account. Keep the token to come back as the same one.
   * @returns {Promise<{user: string, token: string}>}
   */
  async guest() {
    const guest = await requestJSON("POST", new URL("v1/auth/guest", this.#server), {});
    this.token = guest.token;
    return guest;
  }

  /**
   * Lists all the public worlds, or those of one kind.
   * @template {KindName<Game>} [Kind=KindName<Game>]
   * @param {{kind?: Kind}} [options]
   * @returns {Promise<WorldList<Typed<Game, Kind, string>>>}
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
    return /** @type {WorldList<any>} */ (Object.defineProperty(worlds, "partial", { value: pages.some((page) => page.partial) }));
  }

  /**
   * Finds a world of a kind that has room, or starts one.
   * @template {KindName<Game>} Kind
   * @param {Kind} kind
   * @param {{params?: unknown, data?: unknown}} [options] `params` are the world's parameters. `data` is what the player
   *   will give to `join`, so that plugins can judge the match as they will the join.
   * @returns {Promise<{kind: Typed<Game, Kind, string>, name: string}>}
   */
  match(kind, { params, data } = {}) {
    return this.#request("POST", `v1/match/${encodeURIComponent(kind)}`, { params, data });
  }

  /**
   * Joins a world. It resolves once the tables are filled, and rejects with a GameError if this first try fails.
   * @template {KindName<Game>} Kind
   * @param {Kind} kind
   * @param {string} name
   * @param {{data?: unknown}} [options] Plugins see `data` on every join, reconnects included.
   * @returns {Promise<World<Game, Kind>>}
   */
  join(kind, name, { data } = {}) {
    return new Promise((resolve, reject) => {
      const [token, session] = [this.token, this.#session]; // a later login must not change who reconnects
      let sent = "";
      const world = new World({
        address: { kind, name },
        dialer: new Dialer(this.#server, this.#options),
        bindings: this.#options.bindings,
        joinFrame: async (schema) => stringifyJSON({ t: "join", token: (sent = await tokenText(token)), data, schema }),
        tokenRefused: session && (() => session.refused(sent)),
        reconnect: this.#options.reconnect ?? true,
        releaseOnBlur: this.#options.releaseOnBlur ?? true,
      });
      this.#worlds.add(world);
      session?.keepFresh(world);
      world.onState((state, error) => {
        if (state === "connected") resolve(world);
        if (state !== "closed") return;
        this.#worlds.delete(world);
        reject(error ?? signedOut());
      });
    });
  }

  /**
   * Waits until a queue or a party has a seat for the player, which may be so already. It rejects with a GameError if
   * the ticket or the stay in that world ends first, and with the signal's reason if that is aborted. It cancels no ticket.
   * @param {World} world One with the matchmaker plugin, whose queue the player has entered, or with the party plugin.
   * @param {{signal?: AbortSignal}} [options]
   * @returns {Promise<Match>}
   */
  awaitMatch(world, { signal } = {}) {
    return awaitMatch(world, signal);
  }

  /**
   * Is `awaitMatch`, and then joins the match. The player stays in the queue's or the party's world too.
   * @param {World} world
   * @param {{signal?: AbortSignal}} [options] The signal covers only the wait.
   * @returns {Promise<World<Game, KindName<Game>>>}
   */
  async follow(world, options) {
    const match = await this.awaitMatch(world, options);
    const joined = await this.join(/** @type {KindName<Game>} */ (match.kind), match.name);
    tellParty(world, match);
    return joined;
  }

  /**
   * Runs a command that is open to visitors, in a world that the player need not join. It rejects with a GameError.
   * @template [Result=any]
   * @template {KindName<Game>} [Kind=KindName<Game>]
   * @template {VisitorCommand<Game, Kind>} [Name=VisitorCommand<Game, Kind>]
   * @param {Kind} kind
   * @param {string} name
   * @param {Name} command Such as "leaderboard.top".
   * @param {CallOf<Game, Kind, Name>} call The input and the options, as for `World.command`. Only a call with a `key`,
   *   which is printable ASCII, is repeated after a failure that may pass.
   * @returns {Promise<ResultOf<Game, Kind, Name, Result>>}
   */
  visit(kind, name, command, ...call) {
    const [input = {}, options = {}] = call;
    const path = ["v1", "worlds", kind, name, "commands", command].map(encodeURIComponent).join("/");
    return visit(new URL(path, this.#server), this.#asPlayer(), input, options);
  }

  /** It is opened on first use, so that a client with only a token leaves the storage alone. */
  get #account() {
    const { player, storage } = this.#options;
    return (this.#opened ??= new Account(this.#server, new Keeper(`gameserver ${this.#server} ${player || 1}`, storage)));
  }

  /** The sign-in that `token` comes from, unless the game has set another token since. */
  get #session() {
    return this.token === this.#signedIn?.token ? this.#signedIn : undefined;
  }

  /** @param {Grant} grant */
  #start(grant) {
    this.#signedIn = new Session(this.#account, grant);
    this.token = this.#signedIn.token;
    return grant.user;
  }

  /**
   * @param {string} method
   * @param {string} path
   * @param {object} [body]
   */
  #request(method, path, body) {
    return this.#asPlayer()((token) => requestJSON(method, new URL(path, this.#server), { token, body }));
  }

  /** @returns {AsPlayer} It stays with the present player, whoever signs in later. */
  #asPlayer() {
    const [session, source] = [this.#session, this.token];
    return async (send) => {
      const token = await tokenText(source);
      return send(token).catch(async (error) => {
        if (!session || error.code !== "unauthorized") throw error;
        session.refused(token);
        return send(await session.token());
      });
    };
  }
}

/** @param {string} provider */
function identityPath(provider) {
  return `v1/me/identities/${encodeURIComponent(provider)}`;
}

/** @param {Token | undefined} token */
async function tokenText(token) {
  const text = typeof token === "function" ? await token() : token;
  if (!text) throw new GameError("unauthorized", "there is no token: pass the token option, or call signIn() first");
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
