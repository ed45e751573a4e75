const CHECK_MS = 5000;
/** Checks are counted, not time, so that a page that was stalled or asleep reads what has come before it gives up. */
const SILENT_CHECKS = 3;

/** Notices a connection that has died without a sign. A page cannot see a WebSocket's own pings. */
export class Heartbeat {
  #heard = false;
  #silences = 0;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #timer;

  /**
   * @param {() => void} ping Called once for each silence.
   * @param {() => void} dead Called if the silence goes on.
   */
  constructor(ping, dead) {
    const check = () => {
      this.#silences = this.#heard ? 0 : this.#silences + 1;
      this.#heard = false;
      if (this.#silences === SILENT_CHECKS) return dead();
      this.#timer = setTimeout(check, CHECK_MS);
      if (this.#silences === 1) ping();
    };
    this.#timer = setTimeout(check, CHECK_MS);
  }

  /** Any frame is a sign of life. */
  heard() {
    this.#heard = true;
  }

  stop() {
    clearTimeout(this.#timer);
  }
}
