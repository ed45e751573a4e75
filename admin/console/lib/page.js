// The life of one view: its URL, and work that repeats while it is on show.
import { ApiError } from "./api.js";
import { h, patch } from "./dom.js";

/** @import { EventLog } from "./eventlog.js" */
/** @import { Kind } from "./types.js" */

/**
 * Runs work, which must not throw, until signal ends: every interval, and at once after a write or
 * when the tab is shown again. Runs never overlap, none starts in a hidden tab, and slow work
 * runs less often.
 * @param {AbortSignal} signal
 * @param {number} interval in milliseconds
 * @param {() => Promise<void>} work
 * @returns {() => void} asks for a run now
 */
export function poll(signal, interval, work) {
  let running = false;
  let again = false;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  let timer;
  async function run() {
    again = running;
    if (running || signal.aborted || document.hidden) return;
    clearTimeout(timer);
    running = true;
    const began = performance.now();
    await work();
    running = false;
    timer = setTimeout(run, again ? 0 : Math.max(interval, Math.min(3 * (performance.now() - began), 10_000)));
  }
  addEventListener("wrote", run, { signal });
  document.addEventListener("visibilitychange", run, { signal });
  queueMicrotask(run);
  return run;
}

export class Page {
  /** Shows why polls are failing. */
  problems = h("div", { role: "alert" });
  /** @type {Map<unknown, string>} */
  #failures = new Map();

  /**
   * @param {AbortSignal} signal ends when the operator leaves the view
   * @param {string[]} params the URL's path after the section
   * @param {URLSearchParams} query
   * @param {{kinds: Kind[], events: EventLog}} shared
   */
  constructor(signal, params, query, shared) {
    this.signal = signal;
    this.params = params;
    this.query = query;
    this.kinds = shared.kinds;
    this.events = shared.events;
  }

  /**
   * Is `poll`, and shows what work throws until it next succeeds.
   * @param {number} interval
   * @param {() => Promise<void> | void} work
   */
  poll(interval, work) {
    return poll(this.signal, interval, async () => {
      try {
        await work();
        this.#failures.delete(work);
      } catch (error) {
        const lost = error instanceof ApiError && error.status === 0; // the shell says so
        if (!lost) this.#failures.set(work, /** @type {Error} */ (error).message);
      }
      patch(this.problems, [...new Set(this.#failures.values())].map((text) => h("p", { class: "notice bad" }, text)));
    });
  }

  /**
   * Keeps a choice in the URL without loading the view again.
   * @param {string} name
   * @param {string} value
   */
  remember(name, value) {
    if (value) this.query.set(name, value);
    else this.query.delete(name);
    history.replaceState(null, "", location.hash.split("?")[0].padEnd(1, "#") + (this.query.size > 0 ? `?${this.query}` : ""));
  }
}
