import { exactInteger } from "./numbers.js";

// Without ignoreBOM, a key that starts with U+FEFF would lose it.
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
const encoder = new TextEncoder();

/** A varint of up to this many bytes fits a Number exactly. */
const EXACT_VARINT_BYTES = 7;

/**
 * Gives bytes as JSON carries them.
 * @param {Uint8Array} bytes
 */
export function toBase64(bytes) {
  return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
}

/** Reads the binary encoding's primitives. Reading past the end throws a RangeError. */
export class Reader {
  #bytes;
  #view;
  #at = 0;

  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    this.#bytes = bytes;
    this.#view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  get done() {
    return this.#at === this.#bytes.length;
  }

  byte() {
    return this.#view.getUint8(this.#skip(1));
  }

  /** Reads a `uint` that the protocol keeps within a number, such as a length or a tick. */
  uint() {
    return Number(this.#varint());
  }

  uint64() {
    const value = this.#varint();
    return typeof value === "bigint" ? exactInteger(value) : value;
  }

  int64() {
    const zigzag = this.#varint();
    if (typeof zigzag === "bigint") return exactInteger((zigzag >> 1n) ^ -(zigzag & 1n));
    return zigzag % 2 === 0 ? zigzag / 2 : -(zigzag + 1) / 2;
  }

  f32() {
    return this.#view.getFloat32(this.#skip(4), true);
  }

  f64() {
    return this.#view.getFloat64(this.#skip(8), true);
  }

  /** @returns {Uint8Array} */
  bytes(length = this.uint()) {
    return this.#bytes.subarray(this.#skip(length), this.#at);
  }

  text(length = this.uint()) {
    return decoder.decode(this.bytes(length));
  }

  #varint() {
    let value = 0;
    for (let i = 0, weight = 1; i < EXACT_VARINT_BYTES; i++, weight *= 128) {
      const byte = this.byte();
      value += (byte & 127) * weight;
      if (byte < 128) return value;
    }
    let big = BigInt(value);
    for (let shift = BigInt(7 * EXACT_VARINT_BYTES); shift < 64n; shift += 7n) {
      const byte = this.byte();
      big |= BigInt(byte & 127) << shift;
      if (byte < 128) return big;
    }
    throw new RangeError("a varint is longer than 64 bits");
  }

  /** @param {number} length */
  #skip(length) {
    if (length > this.#bytes.length - this.#at) throw new RangeError("the frame ends early");
    this.#at += length;
    return this.#at - length;
  }
}

/** Writes the binary encoding's primitives. */
export class Writer {
  /** @type {number[]} */
  #bytes = [];
  #scratch = new DataView(new ArrayBuffer(8));

  /** @param {number} value */
  uint(value) {
    for (; value >= 128; value = Math.floor(value / 128)) this.#bytes.push(128 + (value % 128));
    this.#bytes.push(value);
    return this;
  }

  /** @param {number} value */
  f32(value) {
    this.#scratch.setFloat32(0, value, true);
    this.#bytes.push(...new Uint8Array(this.#scratch.buffer, 0, 4));
    return this;
  }

  /** @param {number} value */
  f64(value) {
    this.#scratch.setFloat64(0, value, true);
    this.#bytes.push(...new Uint8Array(this.#scratch.buffer));
    return this;
  }

  /** @param {string} value */
  text(value) {
    const bytes = encoder.encode(value);
    return this.uint(bytes.length).raw(bytes);
  }

  /** @param {Uint8Array} bytes Written with no length. */
  raw(bytes) {
    for (const byte of bytes) this.#bytes.push(byte);
    return this;
  }

  /** @returns {Uint8Array} */
  finish() {
    return Uint8Array.from(this.#bytes);
  }
}
