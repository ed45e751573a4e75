/** Above the 25 s for which the server may hold a join. */
export declare const REQUEST_TIMEOUT_MS = 35000;
/**
 * The wait before trying again, jittered so that a server's players do not all return together.
 * @param {number} failures
 */
export declare function backoff(failures: number): number;
/**
 * How long to wait for an answer. A request that a proxy swallowed is soon repeated, and a slow link still gets its time.
 * @param {number} unanswered How many tries have had none.
 */
export declare function patience(unanswered: number): number;
/**
 * @param {number} ms
 * @param {AbortSignal} signal
 * @returns {Promise<boolean>} Whether the time passed before the signal was aborted.
 */
export declare function pause(ms: number, signal: AbortSignal): Promise<boolean>;
/**
 * Returns a controller that is aborted with `signal`, and may be sooner. Abort it when it is no longer needed.
 * @param {AbortSignal} [signal]
 */
export declare function under(signal?: AbortSignal): AbortController;
