/**
 * Gives bytes as JSON carries them.
 * @param {Uint8Array} bytes
 */
export declare function toBase64(bytes: Uint8Array): string;
/** Reads the binary encoding's primitives. Reading past the end throws a RangeError. */
export declare class Reader {
    #private;
    /** @param {Uint8Array} bytes */
    constructor(bytes: Uint8Array);
    get done(): boolean;
    byte(): number;
    /** Reads a `uint` that the protocol keeps within a number, such as a length or a tick. */
    uint(): number;
    uint64(): number | bigint;
    int64(): number | bigint;
    f32(): number;
    f64(): number;
    /** @returns {Uint8Array} */
    bytes(length?: number): Uint8Array;
    text(length?: number): string;
}
/** Writes the binary encoding's primitives. */
export declare class Writer {
    #private;
    /** @param {number} value */
    uint(value: number): this;
    /** @param {number} value */
    f32(value: number): this;
    /** @param {number} value */
    f64(value: number): this;
    /** @param {string} value */
    text(value: string): this;
    /** @param {Uint8Array} bytes Written with no length. */
    raw(bytes: Uint8Array): this;
    /** @returns {Uint8Array} */
    finish(): Uint8Array;
}
