/** A refusal by the server or a plugin, or a failure to reach them. */
export declare class GameError extends Error {
    /** What to branch on, such as "world_full". */
    code: string;
    /** Whether connecting again may work. */
    retry: boolean;
    /**
     * @param {string} code
     * @param {string} message
     * @param {{retry?: boolean, cause?: unknown}} [options]
     */
    constructor(code: string, message: string, options?: {
        retry?: boolean;
        cause?: unknown;
    });
}
/**
 * @param {string} message
 * @param {unknown} [cause]
 */
export declare function disconnected(message: string, cause?: unknown): GameError;
