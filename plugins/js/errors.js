import { isName } from "./text.js";

/** @import {Failure} from "./protocol.js" */

/** An error that its receiver can act on. Thrown by a handler, it fails the command. Anything else that is thrown is a crash. */
export class Refusal extends Error {
  /**
   * @param {string} code
   * @param {string} message
   * @param {boolean} [isPrivate] Keeps the message from players and webhook senders.
   */
  constructor(code, message, isPrivate = false) {
    super(message);
    this.name = "Refusal";
    this.code = code || "rejected";
    this.private = isPrivate;
  }
}

/** A value that the framework cannot take, and that may have come from a caller. It rolls back even a forwarder's hook. */
export class BadValue extends Refusal {
  /** @param {string} message */
  constructor(message) {
    super("bad_input", message);
  }
}

/**
 * Runs one of the public checks on the framework's own behalf, so that its refusal is a BadValue.
 * @template T
 * @param {() => T} check
 */
export function insist(check) {
  try {
    return check();
  } catch (error) {
    throw error instanceof Refusal ? new BadValue(error.message) : error;
  }
}

/** A mistake in the plugin's config. */
export class ConfigError extends Error {
  /**
   * @param {string[]} path
   * @param {string} message
   */
  constructor(path, message) {
    super(message);
    this.name = "ConfigError";
    this.path = path;
  }
}

/**
 * Makes a refusal to throw.
 * @param {string} code
 * @param {string} message
 */
export const errorf = (code, message) => new Refusal(code, message);

/**
 * Makes a refusal for a command that cannot run yet. It spends no idempotency key, so a repeat runs the handler again.
 * @param {string} message
 */
export const tryAgain = (message) => new Refusal("try_again", message);

/**
 * Makes an error for setup to throw. The path is dotted, as in "boxes.0.size", and lets the server show the file and line.
 * @param {string} path
 * @param {string} message
 */
export const configErrorf = (path, message) => new ConfigError(path.split("."), message);

/**
 * Throws an error as configErrorf makes, unless the config value is from least to most.
 * @param {string} path
 * @param {number | bigint} value
 * @param {number | bigint} least
 * @param {number | bigint} most
 */
export function checkRange(path, value, least, most) {
  if (!(least <= value && value <= most)) throw configErrorf(path, `expected ${least} to ${most}, found ${value}`);
}

export const MAX_USER_BYTES = 256;

/**
 * Throws a refusal with the code "bad_input" unless the id can be a user's. Check an id from a caller before you keep it.
 * @param {string} id
 */
export function checkUser(id) {
  if (!isName(id, MAX_USER_BYTES)) throw new Refusal("bad_input", `a user id is 1 to ${MAX_USER_BYTES} bytes of UTF-8`);
}

/**
 * Says whether an id is the pseudonym that takes an erased user's place in mail that was on its way.
 * @param {string} user
 */
export const isErased = (user) => /^erased-[0-9a-f]{24}$/.test(user);

/**
 * Gives a refusal as the protocol has it, and throws any other error on.
 * @param {unknown} error
 * @returns {Failure}
 */
export function failureOf(error) {
  if (!(error instanceof Refusal)) throw error;
  return { code: String(error.code), message: error.message, private: error.private };
}

/** @param {Failure} failure */
export const refusalOf = (failure) => new Refusal(failure.code, failure.message, failure.private);
