// The players' half of e2e/jsclient_test.go: node live.js URL OPTIONS. Each line printed is a request to that test.
import assert from "node:assert/strict";
import { Client, Interpolator } from "../index.js";
import { until } from "./until.js";

const [url, options] = [process.argv[2], JSON.parse(process.argv[3])];

async function enter() {
  const client = new Client(url, options);
  const { user } = await client.guest();
  const { kind, name } = await client.match("arena");
  const world = await client.join(kind, name);
  assert.deepEqual([world.user, world.transport, world.tickRate], [user, options.transport, 20]);
  assert.deepEqual(world.table("motion.bodies").rows.get(user), { x: 0, y: 0, z: 0, heading: 0 });
  world.onError(assert.ifError);
  return [world, client];
}

const [ann, client] = await enter();
const [bob] = await enter();
assert.deepEqual((await client.list()).map(({ name, players }) => [name, players]), [[ann.name, 2]]);
await assert.rejects(client.join("nowhere", "main"), { code: "not_found" });
await assert.rejects(client.join("arena", "no spaces"), { code: "bad_name" });
await assert.rejects(new Client(url, { ...options, token: "stale" }).join("arena", "main"), { code: "unauthorized" });

const smooth = new Interpolator(bob, "motion.bodies");
ann.setInput({ held: ["moveForward"] });
await until(() => smooth.get(ann.user)?.z > 0.5 && ann.ack === 1);

const heard = [];
bob.onEvent("relay.chat", ({ text }) => heard.push(text));
const said = Array.from({ length: 50 }, (_, i) => `é 🐑 "${i}"`);
await Promise.all(said.map((text) => ann.command("relay.chat", { text })));
await until(() => heard.length === said.length);
assert.deepEqual(heard, said);

const objects = ann.table("objectsim.objects").rows;
const first = await ann.command("objectsim.register", {}, { key: "first" });
assert.equal(objects.get(String(first.id)).owner, ann.user);
await assert.rejects(bob.command("objectsim.unregister", first), { code: "not_owner" });
await assert.rejects(bob.command("no.such"), { code: "unknown_command" });

for (const ending of ["kill", "stop"]) {
  const [epoch, count] = [ann.epoch, objects.size];
  console.log(ending);
  await until(() => ann.state === "reconnecting" && bob.state === "reconnecting");
  const waiting = ann.command("objectsim.register");
  console.log("start");
  await waiting;
  assert.notEqual(ann.epoch, epoch);
  assert.deepEqual(await ann.command("objectsim.register", {}, { key: "first" }), first);
  assert.equal(objects.size, count + 1);

  // The held key outlasts the connection.
  const { z } = ann.table("motion.bodies").rows.get(ann.user);
  await until(() => bob.epoch === ann.epoch && smooth.get(ann.user).z > z + 0.5);
}

await ann.leave();
await until(() => !bob.table("motion.bodies").rows.has(ann.user));
await bob.leave();
console.log("done");
