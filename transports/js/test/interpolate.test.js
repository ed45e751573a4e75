import assert from "node:assert/strict";
import { test } from "node:test";
import { Interpolator } from "../index.js";
import { baseline, diff, joined } from "./fakes.js";

/** A row in a 20 Hz world, where tick n arrives at n * 50 ms unless the test says otherwise. */
async function moving(t, first, options) {
  const { world, socket } = await joined(t, { t: { a: first } });
  let [now, revision] = [50, 1];
  const smooth = new Interpolator(world, "t", { now: () => now, ...options });
  return {
    smooth,
    socket,
    move(tick, row, at = tick * 50) {
      now = at;
      socket.push(diff(++revision, { tick, set: { t: { a: row } } }));
    },
    at(ms) {
      now = ms;
      return smooth.get("a");
    },
  };
}

test("a row that was still starts to move in the tick before its change", async (t) => {
  const { move, at } = await moving(t, { x: 0, name: "n" });
  assert.equal(at(60).x, 0);
  move(2, { x: 1, name: "n" });
  move(200, { x: 2, name: "n" });
  assert.deepEqual([at(10_000).x, at(10_050).x, at(10_075), at(10_100).x, at(99_000).x], [1, 1, { x: 1.5, name: "n" }, 2, 2]);
});

test("angles turn the shorter way", async (t) => {
  const { move, at } = await moving(t, { heading: 3 });
  move(2, { heading: -3 });
  assert.ok(Math.abs(at(175).heading - Math.PI) < 1e-9);
});

test("a teleport snaps", async (t) => {
  const { move, at } = await moving(t, { x: 0, z: 0 });
  move(2, { x: 8, z: 8 });
  assert.deepEqual([at(199).x, at(200).x], [0, 8]);
});

test("steady motion in pixels is smooth from first step to last, and a teleport within it snaps", async (t) => {
  const { move, at } = await moving(t, { x: 0 });
  const path = [0, 0, 40, 80, 900, 940];
  const drawn = [];
  for (let tick = 2; tick <= 6; tick++) {
    if (tick < path.length) move(tick, { x: path[tick] });
    if (tick > 2) drawn.push(at(tick * 50 + 25).x);
  }
  assert.deepEqual(drawn, [20, 60, 80, 920]);
});

test("a given snap is the only rule", async (t) => {
  const { move, at } = await moving(t, { x: 0 }, { snap: 2 });
  move(2, { x: 3 });
  move(3, { x: 6 });
  assert.equal(at(175).x, 0);
});

test("a bigint changes at its tick, while the other fields move", async (t) => {
  const { move, at } = await moving(t, { x: 0, y: 1 });
  move(2, { x: 1, y: 76561198012345679n });
  assert.deepEqual([at(175), at(200).y], [{ x: 0.5, y: 1 }, 76561198012345679n]);
});

test("jitter within the delay does not show", async (t) => {
  const { move, at } = await moving(t, { x: 1 });
  const arrival = (tick) => tick * 50 + [0, 40, 10, 30][tick % 4];
  for (let ms = 200, tick = 2; ms < 5000; ms += 16) {
    for (; arrival(tick) <= ms; tick++) move(tick, { x: tick }, arrival(tick));
    if (ms > 1000) assert.ok(Math.abs(at(ms).x - (ms - 100) / 50) < 1e-6, `at ${ms} ms`);
  }
});

test("it follows a world that was paused", async (t) => {
  const { move, at } = await moving(t, { x: 1 });
  move(2, { x: 2 });
  move(3, { x: 3 }, 60_150);
  move(4, { x: 4 }, 60_200);
  assert.equal(at(60_225).x, 2.5);
});

test("a new epoch starts afresh, and a removed row is gone", async (t) => {
  const { move, at, socket, smooth } = await moving(t, { x: 0 });
  move(100, { x: 1 });
  socket.push(baseline({ t: { a: { x: 5 } } }, { epoch: "loaded" }));
  assert.deepEqual([at(5000), smooth.all()], [{ x: 5 }, new Map([["a", { x: 5 }]])]);
  socket.push(diff(2, { epoch: "loaded", del: { t: ["a"] } }));
  assert.equal(at(5001), undefined);
});
