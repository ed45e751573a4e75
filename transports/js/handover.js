import { disconnected } from "./errors.js";
import { stringifyJSON } from "./json.js";

/** @import { Commands } from "./commands.js" */
/** @import { Frame } from "./decode.js" */
/** @import { InputSender } from "./input.js" */
/** @import { Attempt } from "./world.js" */

/**
 * What a handover needs of its world.
 * @typedef {object} HandoverWorld
 * @property {Commands} commands
 * @property {InputSender} input
 * @property {() => Attempt | undefined} current The connection that the player is on.
 * @property {() => void} adopt Makes that the new one.
 * @property {(frame: Frame, attempt: Attempt) => void} handle
 */

/** How long new commands may be kept back for the results of earlier ones. */
const DRAIN_MS = 2000;

/**
 * Moves a player from one live connection to another, with no event or result lost or heard twice.
 *
 * 1. The new connection joins. Its events are kept, and the old one's are noted.
 * 2. New commands wait, and the old connection is pinged. Its pong follows every event that the new one lacks.
 * 3. With the pong and every result in, the new connection takes over, and asks for a baseline that is no older than
 *    the tables. Until that comes, it skips the events that the old one gave.
 */
export class Handover {
  /** Resolves when the new connection has ended, whether or not it took over. */
  over;
  #old;
  #next;
  #world;
  /** @type {"opening" | "joining" | "pinged" | "draining" | "adopted"} */
  #step = "opening";
  /** @type {string[]} */
  #heard = [];
  /** @type {Frame[]} */
  #kept = [];
  #resumeCommands = () => {};
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #drainTimer;

  /**
   * @param {Attempt} old
   * @param {Attempt} next
   * @param {HandoverWorld} world
   */
  constructor(old, next, world) {
    this.#old = old;
    this.#next = next;
    this.#world = world;
    const giveUp = () => this.#step !== "adopted" && this.#giveUp("the old connection ended");
    old.stop.signal.addEventListener("abort", giveUp);
    this.over = new Promise((resolve) => next.stop.signal.addEventListener("abort", resolve)).then(() => {
      old.stop.signal.removeEventListener("abort", giveUp);
      clearTimeout(this.#drainTimer);
      old.handover = next.handover = undefined;
      if (this.#step === "adopted") old.stop.abort();
      else if (world.current() === old) this.#resumeCommands();
    });
  }

  /** Call it just before the new connection sends its join. */
  joining() {
    this.#next.stop.signal.throwIfAborted();
    this.#step = "joining";
    this.#old.handover = this.#next.handover = this;
  }

  /**
   * @param {Frame} frame
   * @param {Attempt} from
   */
  receive(frame, from) {
    if (this.#world.current() !== (this.#step === "adopted" ? this.#next : this.#old)) return;
    if (this.#step === "adopted") return from === this.#next ? this.#afterAdoption(frame) : undefined;
    if (from === this.#old) this.#fromOld(frame);
    else this.#fromNext(frame);
  }

  /** @param {Frame} frame */
  #fromOld(frame) {
    if (frame.t === "event") this.#heard.push(stringifyJSON([frame.name, frame.data]));
    if (frame.t === "pong" && this.#step === "pinged") this.#step = "draining";
    this.#world.handle(frame, this.#old);
    const alive = this.#world.current() === this.#old && !this.#next.stop.signal.aborted;
    if (alive && this.#step === "draining" && !this.#world.commands.inFlight) this.#adopt();
  }

  /** @param {Frame} frame */
  #fromNext(frame) {
    if (frame.t === "event") this.#kept.push(frame);
    if (frame.t === "transfer" || (frame.t === "error" && frame.fatal)) this.#giveUp("the new connection ended");
    if (frame.t !== "baseline" || this.#step !== "joining") return;
    this.#step = "pinged";
    this.#resumeCommands = this.#world.commands.hold();
    this.#drainTimer = setTimeout(() => this.#giveUp("the old connection is still in use"), DRAIN_MS);
    this.#old.link?.send(JSON.stringify({ t: "ping" }));
  }

  #adopt() {
    this.#step = "adopted";
    clearTimeout(this.#drainTimer);
    this.#old.heartbeat?.stop();
    this.#world.adopt();
    this.#next.resyncing = true;
    this.#next.link?.send(JSON.stringify({ t: "resync" }));
    for (const frame of this.#kept.splice(0)) this.receive(frame, this.#next);
  }

  /** @param {Frame} frame */
  #afterAdoption(frame) {
    const repeat = frame.t === "event" ? this.#heard.indexOf(stringifyJSON([frame.name, frame.data])) : -1;
    if (repeat >= 0) return void this.#heard.splice(0, repeat + 1);
    this.#world.handle(frame, this.#next);
    if (frame.t === "baseline") this.#finish();
  }

  /** The server keeps the input that came last, and drops it with the connection that sent it. */
  async #finish() {
    this.#old.handover = this.#next.handover = undefined;
    await this.#old.link?.flush();
    this.#world.input.repeat();
    this.#old.stop.abort();
  }

  /** @param {string} why */
  #giveUp(why) {
    this.#next.stop.abort(disconnected(why));
  }
}
