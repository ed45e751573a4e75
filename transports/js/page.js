/**
 * @typedef {object} PageCallbacks
 * @property {() => void} blurred The page will not hear keys or buttons being let go.
 * @property {() => void} left The browser is closing the page, or putting it in the back-forward cache.
 * @property {() => void} returned It has come back from that cache.
 * @property {() => void} woke It has been shown or thawed, or the network is back.
 */

/**
 * Follows the life of the page, if there is one.
 * @param {PageCallbacks} callbacks
 */
export function watchPage({ blurred, left, returned, woke }) {
  const watching = new AbortController();
  const { signal } = watching;
  const { window, document } = /** @type {Partial<typeof globalThis>} */ (globalThis);
  window?.addEventListener?.("blur", blurred, { signal });
  window?.addEventListener?.("pagehide", left, { signal });
  window?.addEventListener?.("pageshow", (event) => event.persisted && returned(), { signal });
  window?.addEventListener?.("online", woke, { signal });
  document?.addEventListener?.("resume", woke, { signal });
  document?.addEventListener?.("visibilitychange", () => (document.hidden ? blurred() : woke()), { signal });
  return {
    stop: () => watching.abort(),
    /** Makes `left` follow the page's own pagehide listeners, which may still want the connection. */
    goLast() {
      window?.removeEventListener?.("pagehide", left);
      window?.addEventListener?.("pagehide", left, { signal });
    },
  };
}
