// The player's half of predict_test.go: node walker.js URL.
import assert from "node:assert/strict";
import { Client, MotionPredictor } from "../index.js";
import { until } from "./until.js";

async function walkIntoTheWall(options) {
  const client = new Client(process.argv[2], options);
  const { user } = await client.guest();
  const world = await client.join("yard", "main");
  world.onError(assert.ifError);
  const me = new MotionPredictor(world);
  const server = () => world.table("motion.self").rows.get(user);
  await until(server);
  world.setInput({ analog: { moveForward: 0.9 }, heading: 0.3 });
  await until(() => server().x > 0.7);
  world.setInput({ heading: 0.3 });
  await until(() => server().vx === 0 && Math.abs(me.get().x - server().x) < 1e-4);
  assert.ok(Math.abs(server().z - 0.2) < 1e-9 && Math.abs(me.get().z - 0.2) < 1e-3, `it is drawn at ${me.get().z}`);
  await world.leave();
}

await Promise.all([{ transport: "websocket" }, { transport: "websocket", encoding: "json" }, { transport: "http" }].map(walkIntoTheWall));
