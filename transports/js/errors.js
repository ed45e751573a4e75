/** A refusal by the server or a plugin, or a failure to reach them. */
export class GameError extends Error {
  /**
   * @param {string} code
   * @param {string} message
   * @param {{retry?: boolean, cause?: unknown}} [options]
   */
  constructor(code, message, options = {}) {
    super(message, options);
    this.name = "GameError";
    /** What to branch on, such as "world_full". */
    this.code = code;
    /** Whether connecting again may work. */
    this.retry = options.retry === true;
  }
}

/**
 * @param {string} message
 * @param {unknown} [cause]
 */
export function disconnected(message, cause) {
  return new GameError("disconnected", message, { retry: true, cause });
}
