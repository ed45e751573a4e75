import assert from "node:assert/strict";
import { test } from "node:test";
import { Mixer } from "../mixer.js";

class FakeParameter {
  value = 0;
  /** @param {number} value */
  setTargetAtTime(value) {
    this.value = value;
  }
}

/** @type {FakeNode[]} */
const made = [];

class FakeNode {
  gain = new FakeParameter();
  positionX = new FakeParameter();
  positionY = new FakeParameter();
  positionZ = new FakeParameter();
  constructor() {
    made.push(this);
  }
  /** @param {FakeNode} next */
  connect(next) {
    return next;
  }
}

Object.assign(globalThis, { GainNode: FakeNode, PannerNode: FakeNode, MediaStream: class {}, Audio: class {} });

/**
 * Mixes, for ann, a sound at x = 30 that has no range.
 * @param {string | undefined} positions
 * @param {Record<string, Record<string, object>>} tables
 * @param {import("../mixer.js").MixerOptions} options
 */
function mix(positions, tables, options = {}) {
  tables = { ...tables, "game.sounds": { bell: { at: { x: 30, y: 0, z: 0 } } } };
  /** @type {any} */
  const world = { user: "ann", table: (/** @type {string} */ name) => ({ rows: new Map(Object.entries(tables[name] ?? {})) }) };
  /** @type {any} */
  const output = { context: { state: "running", currentTime: 0, createMediaStreamSource: () => new FakeNode() } };
  const mixer = new Mixer(world, output, options);
  mixer.connect([/** @type {any} */ ({})]);
  [mixer.sources, mixer.positions] = [[{ table: "game.sounds", key: "bell" }], positions];
  mixer.update();
  const [panner, placed, plain] = made.slice(-3);
  return plain.gain.value ? "middle" : placed.gain.value ? panner.positionX.value : "silent";
}

test("a sound is panned by the table that the server names", () => {
  const tables = {
    "motion.bodies": { ann: { x: 25, y: 0, z: 0 } },
    "game.spots": { ann: { x: 33, y: 0, z: 0 } },
    "game.capitals": { ann: { X: 32, Y: 0, Z: 0 } },
    "game.private": { ann: { name: "Ann" } },
  };
  assert.deepEqual([...Object.keys(tables), "game.unsent", undefined].map((name) => mix(name, tables)), [5, -3, -2, "middle", "middle", "middle"]);
});

test("the client's range holds unless the voice plugin gives one", () => {
  const tables = { "game.spots": { ann: { x: 0, y: 0, z: 0 } } };
  assert.equal(mix("game.spots", tables), "silent");
  assert.equal(mix("game.spots", tables, { range: 50 }), 30);
  assert.equal(mix("game.spots", { ...tables, "voice.space": { space: { range: 10 } } }, { range: 50 }), "silent");
});
