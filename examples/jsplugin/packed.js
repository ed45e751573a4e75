// Packed rows and writes, as docs/plugin-protocol.md lays them out.

import { exactInteger } from "../../transports/js/numbers.js";

/** @typedef {{name: string, type: "int" | "text"}} Field */
/** @typedef {Record<string, any>} Row */
/** @typedef {{table: number, key: string, row?: Buffer}} Write A write with no row deletes. */

const DELETES = 1;
const HAS_ACCESS = 2;

class Reader {
  #data;
  #at = 0;

  /** @param {Buffer} data */
  constructor(data) {
    this.#data = data;
  }

  get done() {
    return this.#at >= this.#data.length;
  }

  #varint() {
    for (let value = 0n, shift = 0n; ; shift += 7n) {
      const byte = this.#data.readUInt8(this.#at++);
      value |= BigInt(byte & 127) << shift;
      if (byte < 128) return value;
    }
  }

  uint() {
    return Number(this.#varint());
  }

  /** Gives a bigint where a number would be wrong. */
  int() {
    const zigzag = this.#varint();
    return exactInteger((zigzag >> 1n) ^ -(zigzag & 1n));
  }

  bytes() {
    const length = this.uint();
    this.#at += length;
    return this.#data.subarray(this.#at - length, this.#at);
  }

  text() {
    return this.bytes().toString();
  }
}

/** @param {number | bigint} value */
function uint(value) {
  const bytes = [];
  for (value = BigInt(value); value >= 128n; value >>= 7n) bytes.push(Number(value & 127n) | 128);
  return Buffer.from([...bytes, Number(value)]);
}

/** @param {number | bigint} value */
function int(value) {
  const whole = BigInt(value);
  if (BigInt.asIntN(64, whole) !== whole) throw new RangeError(`${value} does not fit 64 bits`);
  return uint((whole << 1n) ^ (whole >> 63n));
}

/** @param {Buffer} data */
const bytes = (data) => Buffer.concat([uint(data.length), data]);

const pack = {
  int,
  /** @param {string} value */
  text: (value) => bytes(Buffer.from(value)),
};

/**
 * @param {Field[]} fields
 * @param {Row} row
 */
export function packRow(fields, row) {
  return Buffer.concat(fields.map(({ name, type }) => (type === "int" ? pack.int(row[name]) : pack.text(row[name]))));
}

/**
 * @param {Field[]} fields
 * @param {Buffer} data
 * @returns {Row}
 */
export function unpackRow(fields, data) {
  const reader = new Reader(data);
  return Object.fromEntries(fields.map(({ name, type }) => [name, reader[type]()]));
}

/** @param {Write[]} writes */
export function packWrites(writes) {
  return Buffer.concat(
    writes.flatMap(({ table, key, row }) => [uint(row ? 0 : DELETES), uint(table), pack.text(key), ...(row ? [bytes(row)] : [])]),
  );
}

/**
 * @param {Buffer} data
 * @returns {Generator<Write>}
 */
export function* unpackWrites(data) {
  for (const reader = new Reader(data); !reader.done; ) {
    const [flags, table, key] = [reader.uint(), reader.uint(), reader.text()];
    if (flags & HAS_ACCESS) {
      reader.text();
      for (let grants = reader.uint(); grants > 0; grants--) reader.text();
    }
    yield { table, key, row: flags & DELETES ? undefined : reader.bytes() };
  }
}
