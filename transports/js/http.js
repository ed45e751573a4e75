import { disconnected, GameError } from "./errors.js";
import { parseJSON } from "./json.js";

/** @import { Peer } from "./dial.js" */

/** Above the 25 s for which the server holds a poll. */
const REQUEST_TIMEOUT_MS = 35_000;
/** A repeated poll loses nothing, so a lost response need not cost the connection. */
const POLL_ATTEMPTS = 3;
/** At three bytes a character, still under the server's limit on a body. */
const BATCH_CHARACTERS = 64 * 1024;

/**
 * Makes a request and returns its JSON answer. Any failure is a GameError.
 * @param {URL | string} url
 * @param {RequestInit} init
 * @returns {Promise<any>}
 */
export async function request(url, init) {
  const limit = new AbortController();
  const abort = () => limit.abort();
  const timer = setTimeout(abort, REQUEST_TIMEOUT_MS);
  init.signal?.addEventListener("abort", abort);
  try {
    init.signal?.throwIfAborted();
    const response = await fetch(url, { ...init, cache: "no-store", signal: limit.signal });
    if (!response.ok) throw await refusal(response);
    return response.status === 204 ? undefined : parseJSON(await response.text());
  } catch (error) {
    // Only the origin is named, since the path may hold a connection's id.
    throw error instanceof GameError ? error : disconnected(`no usable answer from ${new URL(url).origin}`, error);
  } finally {
    clearTimeout(timer);
    init.signal?.removeEventListener("abort", abort);
  }
}

/** @param {Response} response */
async function refusal(response) {
  const body = await response.json().catch(() => undefined);
  if (typeof body?.code !== "string") return disconnected(`the server or a proxy answered with status ${response.status}`);
  const retry = body.retry === true || response.status === 503 || body.code === "gone" || body.code === "cursor_lost";
  return new GameError(body.code, body.message, { retry });
}

/**
 * @param {string} url
 * @param {string} body
 * @param {AbortSignal} signal
 */
function post(url, body, signal) {
  return request(url, { method: "POST", headers: { "Content-Type": "application/json" }, body, signal });
}

/**
 * Runs one connection by long poll. It rejects when the connection ends.
 * @param {URL} world
 * @param {string} join
 * @param {Peer} peer
 * @param {AbortSignal} signal
 * @returns {Promise<void>}
 */
export async function runHTTP(world, join, peer, signal) {
  const { connection } = await post(`${world}/connections`, join, signal);
  signal.throwIfAborted();
  const url = `${world}/connections/${encodeURIComponent(connection)}`;
  await new Promise((_, end) => {
    const outbox = new Outbox(url, signal, end);
    peer.opened({ transport: "http", binary: false, send: (frame) => outbox.send(String(frame)), flush: () => outbox.flushed });
    poll(url, peer, signal).catch(end);
  });
}

/**
 * @param {string} url
 * @param {Peer} peer
 * @param {AbortSignal} signal
 */
async function poll(url, peer, signal) {
  for (let after = 0, failures = 0; ; ) {
    try {
      const { cursor, frames } = await request(`${url}?after=${after}`, { signal });
      for (const frame of frames ?? []) if (!signal.aborted) peer.received(frame);
      [after, failures] = [cursor, 0];
    } catch (error) {
      const lost = error instanceof GameError && error.code === "disconnected";
      if (!lost || signal.aborted || ++failures === POLL_ATTEMPTS) throw error;
    }
  }
}

/** Posts frames in order: one request at a time, with all that queued meanwhile. */
class Outbox {
  flushed = Promise.resolve();
  /** @type {string[]} */
  #queue = [];
  #busy = false;
  #url;
  #signal;
  #end;

  /**
   * @param {string} url
   * @param {AbortSignal} signal
   * @param {(error: unknown) => void} end
   */
  constructor(url, signal, end) {
    this.#url = url;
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
      while (this.#queue.length > 0) await post(this.#url, `[${this.#nextBatch().join(",")}]`, this.#signal);
      this.#busy = false;
    } catch (error) {
      // After "gone" the poll still has the last frames, which say whether to come back.
      if (!(error instanceof GameError && error.code === "gone")) this.#end(error);
    }
  }

  #nextBatch() {
    let size = 0;
    const over = this.#queue.findIndex((frame) => (size += frame.length + 1) > BATCH_CHARACTERS);
    return this.#queue.splice(0, over < 0 ? this.#queue.length : Math.max(over, 1));
  }
}
