/** @import { World } from "./world.js" */

/**
 * @typedef {object} InterpolatorOptions
 * @property {string[]} [fields] The position's fields. The default is x, y and z.
 * @property {string[]} [angles] Fields in radians, which turn the shorter way. The default is heading.
 * @property {number} [delay] How far behind the server to draw, in milliseconds. The default is two ticks, and at least 100.
 * @property {number} [snap] A move further than this in one tick is a teleport. By default that is
 *   a move of over 10 which is also four times those of the ticks before and after it.
 * @property {() => number} [now] The clock, in milliseconds. The default is `performance.now`.
 */

/** @typedef {{tick: number, row: any, moved: number}} Sample `moved` is the distance from the tick before. */

const MIN_DELAY_MS = 100;
/** Unless `snap` is given, a teleport is longer than this, */
const MIN_TELEPORT = 10;
/** and this many times the moves around it, so that steady motion is smooth in metres and in pixels. */
const TELEPORT_RATIO = 4;
/** The server's clock is judged by the fastest update within this time. */
const CLOCK_WINDOW_MS = 1000;
/** Playback runs up to this much fast or slow to follow the server's clock, */
const MAX_SLEW = 0.1;
/** and jumps if it is further off than this. */
const MAX_DRIFT_MS = 250;

/**
 * Gives a table's rows as they were a moment ago, between two ticks, so that motion looks smooth at any frame rate.
 * @template [Row=any]
 */
export class Interpolator {
  #world;
  #rows;
  #options;
  #stops;
  #history = "";
  #clock = new ServerClock();
  /**
   * The recent past of rows that have changed, oldest first.
   * @type {Map<string, Sample[]>}
   */
  #tracks = new Map();

  /**
   * @param {World} world
   * @param {string} table
   * @param {InterpolatorOptions} [options]
   */
  constructor(world, table, options = {}) {
    const { fields = ["x", "y", "z"], angles = ["heading"], delay, snap, now = () => performance.now() } = options;
    const source = world.table(table);
    this.#world = world;
    this.#rows = source.rows;
    this.#options = { fields, angles, delay, snap, now };
    this.#history = this.#currentHistory();
    this.#stops = [
      source.onChange((row, key, previous) => this.#record(key, previous, row)),
      source.onRemove((_, key) => this.#tracks.delete(key)),
      world.onUpdate(() => this.#updated()),
    ];
  }

  /**
   * Returns a row to draw now, or nothing if the table has no such row.
   * @param {string} key
   * @returns {Row | undefined}
   */
  get(key) {
    return this.#at(key, this.#tickToDraw());
  }

  /**
   * Returns every row to draw now.
   * @returns {Map<string, Row>}
   */
  all() {
    const tick = this.#tickToDraw();
    return new Map(Array.from(this.#rows.keys(), (key) => [key, this.#at(key, tick)]));
  }

  /** Stops following the table. */
  stop() {
    for (const stop of this.#stops) stop();
    this.#tracks.clear();
  }

  #currentHistory() {
    return `${this.#world.kind}/${this.#world.name}/${this.#world.epoch}`;
  }

  /**
   * @param {string} key
   * @param {any} previous
   * @param {any} row
   */
  #record(key, previous, row) {
    const { tick } = this.#world;
    const track = this.#tracks.get(key) ?? [];
    // Quiet ticks send nothing, so the row was where it had been until the tick before this.
    if ((track.at(-1)?.tick ?? -Infinity) < tick - 1) track.push({ tick: tick - 1, row: previous, moved: 0 });
    const moved = Math.hypot(...numeric(this.#options.fields, previous, row).map((field) => row[field] - previous[field]));
    track.push({ tick, row, moved });
    this.#tracks.set(key, track);
  }

  #updated() {
    const history = this.#currentHistory();
    if (history !== this.#history) {
      this.#history = history;
      this.#tracks.clear();
      this.#clock = new ServerClock();
    }
    this.#clock.observe((this.#world.tick * 1000) / this.#world.tickRate, this.#options.now());
    const drawn = this.#tickToDraw();
    for (const [key, track] of this.#tracks) {
      while (track.length > 1 && track[1].tick <= drawn) track.shift();
      if (track.length === 1) this.#tracks.delete(key);
    }
  }

  #tickToDraw() {
    const tickMS = 1000 / this.#world.tickRate;
    const delay = this.#options.delay ?? Math.max(2 * tickMS, MIN_DELAY_MS);
    return (this.#clock.read(this.#options.now()) - delay) / tickMS;
  }

  /**
   * @param {string} key
   * @param {number} tick
   */
  #at(key, tick) {
    const track = this.#tracks.get(key) ?? [];
    const next = track.findIndex((sample) => sample.tick > tick);
    if (next < 0) return this.#rows.get(key);
    if (next === 0) return track[0].row;
    const [from, to] = [track[next - 1], track[next]];
    const snap = this.#options.snap ?? Math.max(MIN_TELEPORT, TELEPORT_RATIO * Math.max(from.moved, track[next + 1]?.moved ?? 0));
    if (to.moved > snap) return from.row;
    return this.#blend(from.row, to.row, (tick - from.tick) / (to.tick - from.tick));
  }

  /**
   * @param {any} from
   * @param {any} to
   * @param {number} part
   */
  #blend(from, to, part) {
    const row = { ...from };
    for (const field of numeric(this.#options.fields, from, to)) row[field] += (to[field] - from[field]) * part;
    for (const field of numeric(this.#options.angles, from, to)) {
      const turn = to[field] - from[field];
      row[field] += Math.atan2(Math.sin(turn), Math.cos(turn)) * part;
    }
    return row;
  }
}

/**
 * Returns the fields that are numbers in both rows. Any other, a bigint included, changes at its tick.
 * @param {string[]} fields
 * @param {any} from
 * @param {any} to
 */
function numeric(fields, from, to) {
  return fields.filter((field) => typeof from[field] === "number" && typeof to[field] === "number");
}

/** Estimates the world's time, as it would arrive with no jitter. */
class ServerClock {
  /**
   * The updates that may yet be the window's fastest; the first is now.
   * @type {{at: number, lag: number}[]}
   */
  #candidates = [];
  #lag = Infinity;
  #readAt = 0;

  /**
   * @param {number} worldTime
   * @param {number} now
   */
  observe(worldTime, now) {
    const lag = now - worldTime;
    this.read(now);
    this.#candidates = this.#candidates.filter((seen) => seen.lag < lag && now - seen.at < CLOCK_WINDOW_MS);
    this.#candidates.push({ at: now, lag });
  }

  /** @param {number} now */
  read(now) {
    if (this.#candidates.length === 0) return -Infinity;
    const target = this.#candidates[0].lag;
    const slew = (now - this.#readAt) * MAX_SLEW;
    const drift = target - this.#lag;
    this.#lag = Math.abs(drift) > MAX_DRIFT_MS ? target : this.#lag + Math.min(Math.max(drift, -slew), slew);
    this.#readAt = now;
    return now - this.#lag;
  }
}
