/** @template {unknown[]} Args */
export class Listeners {
  /** @type {Set<{callback: (...args: Args) => void}>} */
  #entries = new Set();

  get empty() {
    return this.#entries.size === 0;
  }

  /**
   * @param {(...args: Args) => void} callback
   * @returns {() => void} Removes the callback.
   */
  add(callback) {
    const entry = { callback };
    this.#entries.add(entry);
    return () => void this.#entries.delete(entry);
  }

  /** @param {Args} args */
  emit(...args) {
    this.prepare(...args)();
  }

  /**
   * Returns a function that calls those who listen now and still do then.
   * @param {Args} args
   */
  prepare(...args) {
    const entries = [...this.#entries];
    return () => {
      for (const entry of entries) {
        try {
          if (this.#entries.has(entry)) entry.callback(...args);
        } catch (error) {
          // As with DOM events: reported as uncaught, while the other callbacks still run.
          queueMicrotask(() => {
            throw error;
          });
        }
      }
    };
  }
}
