import { GameError } from "./errors.js";
import { request } from "./request.js";
import { backoff, patience, pause } from "./waits.js";

/** @import { Peer } from "./dial.js" */

/**
 * An open connection. All its requests go to one URL, so that another origin needs one preflight.
 * @typedef {object} Connection
 * @property {string} url
 * @property {{Authorization: string}} credentials
 * @property {boolean} [ended] The server knows that it is over.
 */

/** Frames are numbered both ways, so a lost response need not cost the connection. */
const ATTEMPTS = 4;
/** At three bytes a character, still under the server's limit on a body. */
const BATCH_CHARACTERS = 64 * 1024;
const JSON_BODY = { "Content-Type": "application/json" };
const LEAVE = JSON.stringify({ t: "leave" });

/**
 * Sends the join, and rejects if it is refused.
 * @param {URL} world
 * @param {string} join
 * @param {AbortSignal} signal
 * @param {number} timeout
 * @returns {Promise<Connection>}
 */
export async function openHTTP(world, join, signal, timeout) {
  const { id, secret } = await request(`${world}/connections`, { method: "POST", headers: JSON_BODY, body: join, signal }, timeout);
  return { url: `${world}/connections/${encodeURIComponent(id)}`, credentials: { Authorization: `Bearer ${secret}` } };
}

/**
 * Runs a connection by long poll, and hangs up when `signal` is aborted. It rejects when the connection ends.
 * @param {Connection} connection
 * @param {Peer} peer
 * @param {AbortSignal} signal
 * @returns {Promise<void>}
 */
export function runHTTP(connection, peer, signal) {
  if (signal.aborted) hangUp(connection);
  else signal.addEventListener("abort", () => hangUp(connection));
  return new Promise((_, end) => {
    const outbox = new Outbox(connection, signal, end);
    peer.opened({ transport: "http", binary: false, send: (frame) => outbox.send(String(frame)), flush: () => outbox.flushed });
    poll(connection, peer, signal).catch(end);
  });
}

/**
 * Does what closing a socket would, even from a page that is going away. Failing that, the connection expires.
 * @param {Connection} connection
 */
function hangUp({ url, credentials, ended }) {
  if (!ended) request(url, { method: "DELETE", headers: credentials, keepalive: true }, patience(1)).catch(() => {});
}

/**
 * Repeats a request while the server does not answer it.
 * @param {Connection} connection
 * @param {AbortSignal} signal
 * @param {(failures: number) => Promise<any>} send
 */
async function persist(connection, signal, send) {
  for (let failures = 0; ; ) {
    try {
      return await send(failures);
    } catch (error) {
      const code = error instanceof GameError && error.code;
      connection.ended ||= code === "gone";
      if (code !== "disconnected" || ++failures === ATTEMPTS || !(await pause(backoff(failures - 1), signal))) throw error;
    }
  }
}

/**
 * @param {Connection} connection
 * @param {Peer} peer
 * @param {AbortSignal} signal
 */
async function poll(connection, peer, signal) {
  for (let after = 0; ; ) {
    const headers = { ...connection.credentials, "Last-Event-ID": String(after) };
    const { cursor, frames } = await persist(connection, signal, () => request(connection.url, { headers, signal }));
    for (const frame of frames ?? []) if (!signal.aborted) peer.received(frame);
    after = cursor;
  }
}

/** Posts frames in order: one request at a time, with all that queued meanwhile. */
class Outbox {
  flushed = Promise.resolve();
  /** @type {string[]} */
  #queue = [];
  #posted = 0;
  #busy = false;
  #connection;
  #signal;
  #end;

  /**
   * @param {Connection} connection
   * @param {AbortSignal} signal
   * @param {(error: unknown) => void} end
   */
  constructor(connection, signal, end) {
    this.#connection = connection;
    this.#signal = signal;
    this.#end = end;
  }

  /** @param {string} frame */
  send(frame) {
    this.#queue.push(frame);
    if (!this.#busy) this.flushed = this.#drain();
  }

  async #drain() {
    this.#busy = true;
    try {
      while (this.#queue.length > 0) await this.#post(this.#nextBatch());
      this.#busy = false;
    } catch (error) {
      // After "gone" the poll still has the last frames, which say whether to come back.
      if (!this.#connection.ended) this.#end(error);
    }
  }

  /** @param {string[]} frames */
  async #post(frames) {
    const [connection, signal] = [this.#connection, this.#signal];
    const headers = { ...connection.credentials, ...JSON_BODY, "Frame-Number": String(this.#posted + 1) };
    // A leave may be a page's last act. Browsers keep only small requests alive.
    const init = { method: "POST", headers, body: `[${frames.join(",")}]`, signal, keepalive: frames[0] === LEAVE };
    await persist(connection, signal, (failures) => request(connection.url, init, patience(failures)));
    this.#posted += frames.length;
    connection.ended ||= frames.includes(LEAVE);
  }

  #nextBatch() {
    let size = 0;
    const over = this.#queue.findIndex((frame) => (size += frame.length + 1) > BATCH_CHARACTERS);
    return this.#queue.splice(0, over < 0 ? this.#queue.length : Math.max(over, 1));
  }
}
