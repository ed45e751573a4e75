// The player's half of integers_test.go: node integers.js URL OPTIONS.
import assert from "node:assert/strict";
import { setTimeout as pause } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { Client, Interpolator } from "../index.js";

const account = (id, flags = 2n ** 64n - 1n, wealth = 1e18) => ({ id, flags, list: [7, id], map: { a: id }, maybe: id, raw: { deep: [id] }, wealth });

const client = new Client(process.argv[2], JSON.parse(process.argv[3]));
await client.guest();
const [params, data] = [account(76561198012345679n), account(-76561198012345679n)];
const { kind, name } = await client.match("bank", { params });
const world = await client.join(kind, name, { data });
const { rows } = world.table("accounts.rows");
assert.deepEqual([rows.get("params"), rows.get("data")], [params, data]);

const smooth = new Interpolator(world, "accounts.rows", { fields: ["id", "wealth"], angles: ["flags"] });
const sent = [
  account(76561198012345679n),
  account(76561198012345678n), // which a number cannot tell from the one before
  account(76561198012345696n),
  account(76561198012345700n),
  account(5, 2 ** 53 - 1, 1e300),
  account(-(2n ** 63n), 2n ** 53n + 1n, -1.2345678901234567e20),
  account(2n ** 63n - 1n, 0, 2 ** 60), // a float that JSON could spell like an integer
];
const heard = [];
world.onEvent("accounts.changed", (event) => heard.push(event));
for (const one of sent) {
  assert.deepEqual(await world.command("accounts.put", one), one);
  assert.deepEqual(rows.get("put"), one);
  assert.ok(smooth.get("put"));
}
assert.deepEqual(await world.command("accounts.put", rows.get("put")), sent.at(-1));

const listed = async () => isDeepStrictEqual((await client.list())[0]?.info, sent.at(-1));
for (const deadline = Date.now() + 30_000; heard.length <= sent.length || !(await listed()); await pause(5)) {
  assert.ok(Date.now() < deadline, "the listing or the last event never came");
}
assert.deepEqual(heard, [...sent, sent.at(-1)]);
await world.leave();
