import assert from "node:assert/strict";
import { test } from "node:test";
import { parseJSON, stringifyJSON } from "../index.js";
import { shortFloat32 } from "../numbers.js";

test("a bigint stands only where a number would be wrong", () => {
  const numbers = [0, -7, 2 ** 53 - 1, 1 - 2 ** 53, 1e18, -1.2345678901234567e20, 1e300, 1234567890123456.5, 0.12345678901234566, 1e-300];
  // A number holds the second but prints the third.
  const bigints = [76561198012345679n, 76561198012345696n, 76561198012345700n, 2n ** 53n + 1n, -(2n ** 63n), 2n ** 64n - 1n, 10n ** 400n];
  for (const value of [...numbers, ...bigints]) {
    assert.equal(parseJSON(String(value)), value);
    assert.deepEqual(parseJSON(`{"a" :\n [ ${value} ,${value}], "b":${value}}`), { a: [value, value], b: value });
    assert.equal(stringifyJSON([value]), `[${value}]`);
  }
});

test("every integer keeps its value and its digits", () => {
  for (const start of [2n ** 53n, 76561198012345000n, -(2n ** 63n), 2n ** 64n - 3000n]) {
    for (let integer = start; integer < start + 3000n; integer++) {
      const got = parseJSON(String(integer));
      assert.deepEqual([BigInt(got), String(got), stringifyJSON(got)], [integer, String(integer), String(integer)]);
    }
  }
});

test("digits in strings and keys stay text", () => {
  const id = 76561198012345679n;
  const value = { [id]: `${id}`, [`":${id}`]: [`\\",${id}`, "\\", id, `bigint:${id}`, null, true], ["__proto__"]: id };
  assert.deepEqual(parseJSON(stringifyJSON(value)), value);
  assert.throws(() => parseJSON(`{${id}:${id}}`), SyntaxError);
});

test("a toJSON is honoured, except a bigint's", (t) => {
  BigInt.prototype.toJSON = () => "lost";
  t.after(() => delete BigInt.prototype.toJSON);
  assert.equal(stringifyJSON([5n, { toJSON: () => 6n }, new Date(0), undefined]), '[5,6,"1970-01-01T00:00:00.000Z",null]');
});

test("a 32-bit float has its shortest digits", () => {
  for (const decimal of [0, 0.1, -0.3, 1000, 16777216, 1.0009766, 1234.5677, 3.4028235e38, 1e-30, 2097152.2]) {
    assert.equal(shortFloat32(Math.fround(decimal)), decimal);
  }
});
