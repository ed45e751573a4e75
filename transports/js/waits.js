const FIRST_BACKOFF_MS = 50;
const MAX_BACKOFF_MS = 500;
const FIRST_PATIENCE_MS = 2000;
/** Above the 25 s for which the server may hold a join. */
export const REQUEST_TIMEOUT_MS = 35_000;

/**
 * The wait before trying again, jittered so that a server's players do not all return together.
 * @param {number} failures
 */
export function backoff(failures) {
  if (failures === 0) return 0;
  return Math.min(FIRST_BACKOFF_MS * 2 ** (failures - 1), MAX_BACKOFF_MS) * (0.5 + Math.random() / 2);
}

/**
 * How long to wait for an answer. A request that a proxy swallowed is soon repeated, and a slow link still gets its time.
 * @param {number} unanswered How many tries have had none.
 */
export function patience(unanswered) {
  return Math.min(FIRST_PATIENCE_MS * 2 ** unanswered, REQUEST_TIMEOUT_MS);
}

/**
 * @param {number} ms
 * @param {AbortSignal} signal
 * @returns {Promise<boolean>} Whether the time passed before the signal was aborted.
 */
export function pause(ms, signal) {
  return new Promise((resolve) => {
    if (signal.aborted || ms === 0) return resolve(!signal.aborted);
    const end = () => {
      clearTimeout(timer);
      signal.removeEventListener("abort", end);
      resolve(!signal.aborted);
    };
    const timer = setTimeout(end, ms);
    signal.addEventListener("abort", end);
  });
}

/**
 * Returns a controller that is aborted with `signal`, and may be sooner. Abort it when it is no longer needed.
 * @param {AbortSignal} [signal]
 */
export function under(signal) {
  const controller = new AbortController();
  const abort = () => controller.abort(signal?.reason);
  if (signal?.aborted) abort();
  else signal?.addEventListener("abort", abort);
  controller.signal.addEventListener("abort", () => signal?.removeEventListener("abort", abort));
  return controller;
}
