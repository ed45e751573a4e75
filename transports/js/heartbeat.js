const SILENCE_MS = 5000;
const ANSWER_MS = 10_000;
/** A page that wakes to a long silence has probably lost its connection, and a player is watching. */
const ANSWER_ON_WAKE_MS = 3000;

/**
 * Notices a connection that has died without a sign. A page cannot see a WebSocket's own pings.
 * It goes by the wall clock, since a hidden tab's timers run late. Silence alone never ends a connection, so a page that
 * was stalled or asleep reads what has come first.
 */
export class Heartbeat {
  #ping;
  #dead;
  #heardAt = Date.now();
  /** @type {{at: number, allowed: number} | undefined} */
  #unanswered;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #timer;

  /**
   * @param {() => void} ping Called once for each silence.
   * @param {() => void} dead Called if the silence goes on.
   */
  constructor(ping, dead) {
    this.#ping = ping;
    this.#dead = dead;
    this.#check();
  }

  /** Any frame is a sign of life. */
  heard() {
    this.#heardAt = Date.now();
    this.#unanswered = undefined;
  }

  /** Tests the connection now, as when the page is shown or the network changes. */
  probe() {
    if (!this.#unanswered) this.#ask(since(this.#heardAt) < SILENCE_MS ? ANSWER_MS : ANSWER_ON_WAKE_MS);
    else this.#unanswered.allowed = Math.min(this.#unanswered.allowed, ANSWER_ON_WAKE_MS);
    this.#check();
  }

  stop() {
    clearTimeout(this.#timer);
  }

  #check() {
    this.stop();
    if (!this.#unanswered && since(this.#heardAt) >= SILENCE_MS) this.#ask(ANSWER_MS);
    const left = this.#unanswered ? this.#unanswered.allowed - since(this.#unanswered.at) : SILENCE_MS - since(this.#heardAt);
    if (this.#unanswered && left <= 0) this.#dead();
    else this.#timer = setTimeout(() => this.#check(), Math.min(left, SILENCE_MS));
  }

  /** @param {number} allowed */
  #ask(allowed) {
    this.#unanswered = { at: Date.now(), allowed };
    this.#ping();
  }
}

/**
 * A clock that was set back counts as time gone by, or nothing would be noticed until it had caught up.
 * @param {number} time
 */
function since(time) {
  return Math.abs(Date.now() - time);
}
