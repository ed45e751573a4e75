/**
 * Makes a request and returns its JSON answer. Any failure is a GameError.
 * @param {URL | string} url
 * @param {RequestInit} init
 * @param {number} [timeout] In milliseconds.
 * @returns {Promise<any>}
 */
export declare function request(url: URL | string, init: RequestInit, timeout?: number): Promise<any>;
