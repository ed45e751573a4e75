// Packed rows and writes, as docs/plugin-protocol.md lays them out.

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

  uint() {
    for (let value = 0, scale = 1; ; scale *= 128) {
      const byte = this.#data.readUInt8(this.#at++);
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
  }

  int() {
    const zigzag = this.uint();
    return zigzag % 2 ? -(zigzag + 1) / 2 : zigzag / 2;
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

/** @param {number} value */
function uint(value) {
  const bytes = [];
  for (; value >= 128; value = Math.floor(value / 128)) bytes.push((value % 128) | 128);
  return Buffer.from([...bytes, value]);
}

/** @param {Buffer} data */
const bytes = (data) => Buffer.concat([uint(data.length), data]);

const pack = {
  /** @param {number} value */
  int: (value) => uint(value < 0 ? -2 * value - 1 : 2 * value),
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
