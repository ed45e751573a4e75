import { Writer } from "./bytes.js";

/** @import { Link } from "./dial.js" */

/**
 * The player's controls as they are now.
 * @typedef {object} Input
 * @property {Iterable<string>} [held] Action names.
 * @property {Record<string, number>} [analog] Action name to a strength in 0..1.
 * @property {{x: number, y: number, active?: boolean}} [pointer] In -1..1, +y down.
 * @property {number} [heading] In radians.
 */

/** @typedef {Omit<Input, "held"> & {held: string[]}} InputFrame */

/**
 * What turns the input into steps.
 * @typedef {object} StepSource
 * @property {(next: InputFrame) => void} changing Called just before the input changes.
 * @property {(connected: boolean) => void} restart Called as the connection changes.
 */

const [INPUT, STEP] = [3, 5];
const [HAS_ANALOG, HAS_POINTER, POINTER_ACTIVE, HAS_HEADING] = [1, 2, 4, 8];

/** Keeps a fast mouse well under the server's frame rate limit. */
const ANALOG_INTERVAL_MS = 15;

/** Holds the input in force, and sends it when it changes and on each new connection. */
export class InputSender {
  /** @type {Link | undefined} */
  #link;
  /** @type {InputFrame | undefined} */
  #current;
  /** @type {InputFrame | undefined} */
  #sent;
  #seq = 0;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #pause;
  /** @type {StepSource | undefined} */
  #steps;

  /** The input in force. */
  get current() {
    return this.#current ?? { held: [] };
  }

  /** Whether there is a connection, and its server takes steps. */
  get takesSteps() {
    return Boolean(this.#link?.features?.includes("steps"));
  }

  /** @param {Input} input */
  set(input) {
    const frame = toFrame(input);
    this.#steps?.changing(frame);
    this.#current = frame;
    if (this.#pause === undefined || pressed(this.#current) !== pressed(this.#sent)) this.#flush();
  }

  /** Lets go of every control, and keeps the aim. */
  release() {
    const { pointer, heading } = this.#current ?? {};
    if (this.#current) this.set({ pointer: pointer && { ...pointer, active: false }, heading });
  }

  /** Sends the input in force, though it has not changed. */
  repeat() {
    this.#sent = undefined;
    this.#flush();
  }

  /** @param {Link} link */
  attach(link) {
    [this.#link, this.#seq, this.#sent] = [link, 0, undefined];
    this.#steps?.restart(true);
    this.#flush();
  }

  detach() {
    this.#link = undefined;
    this.#steps?.restart(false);
    this.#flush();
  }

  /** @param {StepSource | undefined} steps Sends the input from now on. With none, it is held input again. */
  handTo(steps) {
    this.#steps = steps;
    steps?.restart(Boolean(this.#link));
    this.repeat();
  }

  /**
   * @param {InputFrame} frame
   * @param {number} view
   * @returns {number} The step's number.
   */
  sendStep(frame, view) {
    const seq = ++this.#seq;
    this.#link?.send(this.#link.binary ? encodeInput(seq, frame, view) : JSON.stringify({ t: "step", seq, frame, view }));
    return seq;
  }

  #flush() {
    clearTimeout(this.#pause);
    this.#pause = undefined;
    if (this.#steps && this.takesSteps) return;
    const frame = this.#current;
    if (!this.#link || !frame || JSON.stringify(frame) === JSON.stringify(this.#sent)) return;
    const seq = ++this.#seq;
    this.#sent = frame;
    this.#link.send(this.#link.binary ? encodeInput(seq, frame) : JSON.stringify({ t: "input", seq, frame }));
    this.#pause = setTimeout(() => this.#flush(), ANALOG_INTERVAL_MS);
  }
}

/**
 * The part of an input whose every change must reach the server.
 * @param {InputFrame} [frame]
 */
function pressed(frame) {
  return JSON.stringify([frame?.held, frame?.pointer?.active]);
}

/**
 * Copies an input, since games reuse and change theirs.
 * @param {Input} input
 * @returns {InputFrame}
 */
function toFrame({ held = [], analog, pointer, heading }) {
  if (typeof held === "string") throw new TypeError("held must be a list of action names");
  const numbers = [...Object.values(analog ?? {}), ...(pointer ? [pointer.x, pointer.y] : []), heading ?? 0];
  if (!numbers.every(Number.isFinite)) throw new RangeError("an input's numbers must be finite");
  return {
    held: [...new Set(held)].sort(),
    analog: analog && { ...analog },
    pointer: pointer && { x: pointer.x, y: pointer.y, active: Boolean(pointer.active) },
    heading: heading ?? undefined,
  };
}

/**
 * @param {number} seq
 * @param {InputFrame} frame
 * @param {number} [view] Makes it a step.
 */
function encodeInput(seq, { held, analog, pointer, heading }, view) {
  const flags =
    (analog ? HAS_ANALOG : 0) |
    (pointer ? HAS_POINTER : 0) |
    (pointer?.active ? POINTER_ACTIVE : 0) |
    (heading === undefined ? 0 : HAS_HEADING);
  const w = new Writer().uint(view === undefined ? INPUT : STEP).uint(seq).uint(flags).uint(held.length);
  for (const action of held) w.text(action);
  if (analog) {
    w.uint(Object.keys(analog).length);
    for (const [action, strength] of Object.entries(analog)) w.text(action).f32(strength);
  }
  if (pointer) w.f32(pointer.x).f32(pointer.y);
  if (heading !== undefined) w.f64(heading);
  if (view !== undefined) w.f64(view);
  return w.finish();
}
