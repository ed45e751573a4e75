// The player's half of interop_test.go: node player.js URL OPTIONS.
import assert from "node:assert/strict";
import { Client } from "../index.js";

const client = new Client(process.argv[2], { token: "t", reconnect: false, ...JSON.parse(process.argv[3]) });
const world = await client.join("kind", "name");
world.onState((_, error) => assert.ifError(error));

world.setInput({ held: ["é", "jump"], analog: { jump: 0.5 }, pointer: { x: -1, y: 0.25, active: true }, heading: 0.1 });
let checks = 0;
world.onEvent("expect", ({ tables }) => {
  for (const [name, rows] of Object.entries(tables)) assert.deepEqual(Object.fromEntries(world.table(name).rows), rows);
  checks++;
});
await new Promise((resolve) => setTimeout(resolve)); // from here on, events are not held back
const expected = await world.command("test.play");
assert.equal(checks, expected);
await world.leave();
