import type { Failure } from "./protocol.js";
/** @import {Failure} from "./protocol.js" */
/** An error that its receiver can act on. Thrown by a handler, it fails the command. Anything else that is thrown is a crash. */
export declare class Refusal extends Error {
    code: string;
    private: boolean;
    /**
     * @param {string} code
     * @param {string} message
     * @param {boolean} [isPrivate] Keeps the message from players and webhook senders.
     */
    constructor(code: string, message: string, isPrivate?: boolean);
}
/** A value that the framework cannot take, and that may have come from a caller. It rolls back even a forwarder's hook. */
export declare class BadValue extends Refusal {
    /** @param {string} message */
    constructor(message: string);
}
/**
 * Runs one of the public checks on the framework's own behalf, so that its refusal is a BadValue.
 * @template T
 * @param {() => T} check
 */
export declare function insist<T>(check: () => T): T;
/** A mistake in the plugin's config. */
export declare class ConfigError extends Error {
    path: string[];
    /**
     * @param {string[]} path
     * @param {string} message
     */
    constructor(path: string[], message: string);
}
/**
 * Makes a refusal to throw.
 * @param {string} code
 * @param {string} message
 */
export declare const errorf: (code: string, message: string) => Refusal;
/**
 * Makes a refusal for a command that cannot run yet. It spends no idempotency key, so a repeat runs the handler again.
 * @param {string} message
 */
export declare const tryAgain: (message: string) => Refusal;
/**
 * Makes an error for setup to throw. The path is dotted, as in "boxes.0.size", and lets the server show the file and line.
 * @param {string} path
 * @param {string} message
 */
export declare const configErrorf: (path: string, message: string) => ConfigError;
/**
 * Throws an error as configErrorf makes, unless the config value is from least to most.
 * @param {string} path
 * @param {number | bigint} value
 * @param {number | bigint} least
 * @param {number | bigint} most
 */
export declare function checkRange(path: string, value: number | bigint, least: number | bigint, most: number | bigint): void;
export declare const MAX_USER_BYTES = 256;
/**
 * Throws a refusal with the code "bad_input" unless the id can be a user's. Check an id from a caller before you keep it.
 * @param {string} id
 */
export declare function checkUser(id: string): void;
/**
 * Says whether an id is the pseudonym that takes an erased user's place in mail that was on its way.
 * @param {string} user
 */
export declare const isErased: (user: string) => boolean;
/**
 * Gives a refusal as the protocol has it, and throws any other error on.
 * @param {unknown} error
 * @returns {Failure}
 */
export declare function failureOf(error: unknown): Failure;
/** @param {Failure} failure */
export declare const refusalOf: (failure: Failure) => Refusal;
