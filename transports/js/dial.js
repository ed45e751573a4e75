import { disconnected, GameError } from "./errors.js";
import { runHTTP } from "./http.js";

/** @import { ClientOptions, WebSocketClass } from "./client.js" */

/**
 * The sending side of an open connection.
 * @typedef {object} Link
 * @property {"websocket" | "http"} transport
 * @property {boolean} binary
 * @property {(frame: string | Uint8Array) => void} send
 * @property {() => Promise<void>} flush Resolves once ending the connection would lose nothing that was sent.
 */

/**
 * What a transport reports to. It hears nothing once the connection's signal is aborted.
 * @typedef {object} Peer
 * @property {(link: Link) => void} opened
 * @property {(message: string | Uint8Array | object) => void} received
 */

const OPEN_TIMEOUT_MS = 5000;
/** Where WebSockets have worked, a failure more likely means a server restarting than a network that blocks them. */
const FAILURES_BEFORE_FALLBACK = 3;

/** Chooses the transport for each of one player's connections. */
export class Dialer {
  #server;
  #options;
  /** @type {Link["transport"] | undefined} */
  #firstThatWorked;
  #socketFailures = 0;

  /**
   * @param {URL} server
   * @param {ClientOptions} options
   */
  constructor(server, options) {
    this.#server = server;
    this.#options = options;
  }

  /**
   * Runs one connection until it fails or `signal` is aborted, which the caller must do in either case.
   * @param {{kind: string, name: string}} address
   * @param {string} join The first frame.
   * @param {Peer} peer
   * @param {AbortSignal} signal
   */
  async run({ kind, name }, join, peer, signal) {
    const world = new URL(`v1/worlds/${encodeURIComponent(kind)}/${encodeURIComponent(name)}`, this.#server);
    const { transport = "auto", encoding = "binary" } = this.#options;
    /** @type {Peer} */
    const watched = {
      received: peer.received,
      opened: (link) => {
        this.#firstThatWorked ??= link.transport;
        this.#socketFailures = 0;
        peer.opened(link);
      },
    };
    if (transport !== "http" && this.#firstThatWorked !== "http") {
      const Socket = this.#options.WebSocket ?? globalThis.WebSocket ?? (await importWS());
      signal.throwIfAborted();
      if (!Socket && transport === "websocket") {
        throw new GameError("no_websocket", 'this runtime has no WebSocket: install the "ws" package or pass the WebSocket option');
      }
      if (Socket) await runWebSocket(Socket, world, encoding === "binary", join, watched, signal);
      const patient = this.#firstThatWorked === "websocket" && ++this.#socketFailures < FAILURES_BEFORE_FALLBACK;
      if (transport === "websocket" || patient) throw disconnected(`cannot open a WebSocket to ${world.origin}`);
    }
    await runHTTP(world, join, watched, signal);
  }
}

/** @returns {Promise<WebSocketClass | undefined>} */
async function importWS() {
  const name = "ws"; // not a literal, so that bundlers leave it alone
  return import(/* webpackIgnore: true */ /* @vite-ignore */ name).then(
    (ws) => ws.default,
    () => undefined,
  );
}

/**
 * Runs one connection. It resolves if the socket cannot be opened, and rejects when an open one ends.
 * @param {WebSocketClass} Socket
 * @param {URL} world
 * @param {boolean} binary
 * @param {string} join
 * @param {Peer} peer
 * @param {AbortSignal} signal
 * @returns {Promise<void>}
 */
function runWebSocket(Socket, world, binary, join, peer, signal) {
  return new Promise((notOpened, ended) => {
    /** @type {any} */
    let socket;
    try {
      socket = new Socket(`${world}/ws`.replace(/^http/, "ws"), [binary ? "gameserver.v1.bin" : "gameserver.v1.json"]);
    } catch {
      return notOpened(); // a page's security policy may forbid it
    }
    let open = false;
    const end = () => {
      clearTimeout(timer);
      signal.removeEventListener("abort", end);
      socket.onopen = socket.onmessage = socket.onclose = null;
      socket.onerror = () => {}; // the ws package throws an error that nobody hears
      socket.close();
      if (open || signal.aborted) ended(disconnected("the WebSocket closed"));
      else notOpened();
    };
    const timer = setTimeout(end, OPEN_TIMEOUT_MS);
    signal.addEventListener("abort", end);
    socket.binaryType = "arraybuffer";
    socket.onclose = socket.onerror = end;
    socket.onmessage = (/** @type {{data: string | ArrayBuffer}} */ { data }) =>
      peer.received(typeof data === "string" ? data : new Uint8Array(data));
    socket.onopen = () => {
      open = true;
      clearTimeout(timer);
      socket.send(join);
      peer.opened({ transport: "websocket", binary, send: (frame) => socket.send(frame), flush: async () => {} });
    };
  });
}
