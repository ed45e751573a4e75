import assert from "node:assert/strict";
import { test } from "node:test";
import * as f from "../index.js";
import { newWorld } from "../worldtest.js";
import { lab } from "./voice_lab.js";

test("a plugin listens, speaks, and is talked over", () => {
  const w = newWorld(lab);
  const [ann, bob] = [w.join("ann"), w.join("bob")];
  ann.say("hello");
  assert.equal(ann.row("lab.sounds", "ann").text, "you said hello");
  assert.throws(() => bob.row("lab.sounds", "ann"));
  w.crash();
  ann.say("");
  ann.say("again");
  w.finishSounds();
  assert.deepEqual(ann.events(f.event("lab.told", f.t.text)), ["interrupted by ann", "unclear", "finished"]);
});

test("a player hears their channel, and is recorded only with consent", () => {
  const w = newWorld(lab);
  const [ann, bob] = [w.join("ann"), w.join("bob")];
  bob.connectVoice();
  assert.deepEqual([ann.hears, ann.listenedTo, ann.recorded], [[], true, false]);
  ann.consent(true);
  assert.deepEqual(ann.hears, ["bob"]);
  assert.deepEqual([ann.recorded, w.row("lab.voices", "ann").recorded], [true, true]);
  ann.call("lab.pause");
  assert.deepEqual([ann.recorded, w.row("lab.voices", "ann").recorded], [false, false]);
  bob.disconnect();
  assert.deepEqual(ann.hears, []);
});

test("one player's sounds do not use up another's", () => {
  const w = newWorld(lab);
  const [ann, bob] = [w.join("ann"), w.join("bob")];
  for (let i = 0; i < 8; i++) ann.call("lab.ring", `${i}`);
  assert.throws(() => ann.call("lab.ring", "8"), { code: "too_many_sounds" });
  bob.call("lab.ring", "8");
  ann.leave();
  assert.throws(() => w.row("lab.sounds", "0"));
});

test("record leaves a pause alone, and an answer is not given to a later question", () => {
  /** @type {string[]} */
  const heard = [];
  const w = newWorld(f.plugin({
    name: "desk",
    setup(w) {
      const recorder = f.newRecorder(w, "recorder");
      const ears = f.newEars(w, "ears", { ended: (user) => void ears.listen(user, "second"), text: (_, text) => void heard.push(text) });
      w.onJoin(({ user }) => {
        ears.listen(user, "first");
        recorder.pause(user);
      });
      w.onReady(() => recorder.record("ann"));
      f.handleAction(w, f.command("resume"), ({ user }) => recorder.resume(user));
    },
  }));
  const ann = w.join("ann");
  w.crash();
  ann.consent(true);
  ann.say("first");
  ann.say("second");
  assert.deepEqual([ann.recorded, heard], [false, ["second"]]);
  ann.call("desk.resume");
  assert.equal(ann.recorded, true);
});

test("speech and sounds can fail", () => {
  const w = newWorld(lab);
  const ann = w.join("ann");
  ann.failSpeech();
  ann.say("hello");
  w.failSounds();
  assert.deepEqual(ann.events(f.event("lab.told", f.t.text)), ["not heard", "failed"]);
});

test("a sound's row goes to those in its range", () => {
  const w = newWorld(lab);
  const players = ["near", "far", "nowhere"].map((user) => w.join(user));
  const readers = () => players.filter((player) => "cry" in player.rows("lab.sounds")).map(({ user }) => user);
  players[0].call("lab.stand", 5);
  players[1].call("lab.stand", 6);
  players[0].call("lab.cry");
  assert.deepEqual(readers(), ["near"]);
  players[0].call("lab.stand", -6);
  players[1].call("lab.stand", 0);
  assert.deepEqual(readers(), ["far"]);
});

test("with no positions, nobody is in range", () => {
  const ann = newWorld(f.plugin({
    name: "crier",
    setup(w) {
      const sounds = f.newSounds(w, "sounds");
      const at = { x: 0, y: 0, z: 0 };
      w.onJoin(() => {
        sounds.play("faded", { clip: "bell", at });
        sounds.play("ranged", { clip: "bell", at, range: 5 });
      });
    },
  })).join("ann");
  assert.deepEqual(Object.keys(ann.rows("crier.sounds")), ["faded"]);
});

test("a handler that throws leaves the voice rows as they were", () => {
  const w = newWorld(f.plugin({
    name: "desk",
    setup(w) {
      const [sounds, ears] = [f.newSounds(w, "sounds"), f.newEars(w, "ears", {})];
      const [hearing, recorder] = [f.newHearing(w, "hearing"), f.newRecorder(w, "recorder")];
      w.onJoin(({ user }) => {
        for (const key of ["kept", "moved", "stopped"]) sounds.play(key, { clip: "bell", to: [user] });
        recorder.record(user);
      });
      f.handle(w, f.command("state", f.t.text, f.t.text), (_, user) =>
        JSON.stringify([sounds.playing("new"), sounds.playing("stopped"), ears.listening(user), hearing.of(user), recorder.paused(user)]));
      f.handleAction(w, f.command("meddle", f.t.text), ({ user }, how) => {
        sounds.play("new", { text: "secret" });
        sounds.play("kept", { text: "secret", to: ["bob"] });
        sounds.move("moved", { x: 1, y: 2, z: 3 });
        sounds.stop("stopped");
        ears.listen(user);
        hearing.set(user, { near: ["bob"] });
        recorder.pause(user);
        if (how) throw how === "refuse" ? f.errorf("no", "it was told to fail") : new Error("a bug");
      });
    },
  }));
  const [bob, ann] = [w.join("bob"), w.join("ann")];
  bob.connectVoice();
  ann.consent(true);
  const state = () => [ann.rows("desk.sounds"), bob.rows("desk.sounds"), ann.hears, ann.listenedTo, ann.recorded, ann.call("desk.state", "ann")];
  const before = state();
  assert.throws(() => ann.call("desk.meddle", "refuse"), { code: "no" });
  assert.deepEqual(state(), before);
  assert.throws(() => ann.call("desk.meddle", "crash"), /a bug/);
  assert.deepEqual(state(), before);
  ann.call("desk.meddle", "");
  state().forEach((part, i) => assert.notDeepEqual(part, before[i]));
});

const Place = f.t.struct({ x: f.t.f64, y: f.t.f64, z: f.t.f64 });

/**
 * A plugin that puts each player at x.
 * @param {string} name
 * @param {typeof f.usePositions} declare
 * @param {f.Type<any>} Row
 */
const floor = (name, declare, x = 0, Row = Place) => f.plugin({
  name,
  setup(w) {
    const spots = f.newTable(w, "spots", Row);
    declare(w, "spots");
    w.onJoin(({ user }) => void spots.set(user, { x, y: 0, z: 0 }));
  },
});

/** @param {f.Type<any>} Row */
const surveyor = (Row = Place) => f.plugin({
  name: "surveyor",
  setup(w) {
    const positions = f.read(w, f.Positions, Row);
    f.handle(w, f.command("x", f.t.text, f.t.f64), (_, user) => positions.get(user).x);
  },
});

test("a chosen table of positions beats a default, in any order", () => {
  const [offered, chosen] = [floor("offered", f.offerPositions, 1), floor("chosen", f.usePositions, 2)];
  const xs = [[offered], [offered, chosen], [chosen, offered]].map((floors) => newWorld(...floors, surveyor()).join("ann").call("surveyor.x", "ann"));
  assert.deepEqual(xs, [1, 2, 2]);
});

test("positions that the server refuses are refused", () => {
  for (const declare of [f.usePositions, f.offerPositions]) {
    assert.throws(() => newWorld(floor("a", declare), floor("b", declare)), /plugin b: it takes positions from b.spots, but plugin a takes them from a.spots/);
  }
  const [Flat, Worded] = [f.t.struct({ x: f.t.f64, y: f.t.f64 }), f.t.struct({ X: f.t.int, y: f.t.f32, z: f.t.text })];
  assert.throws(() => newWorld(floor("a", f.usePositions, 0, Flat)), /taking positions from a.spots: it has no field "z"/);
  assert.throws(() => newWorld(floor("a", f.usePositions, 0, Worded)), /its field "z" is of another type/);
  assert.throws(() => newWorld(surveyor()), /no plugin of the test has the table host.positions/);
  assert.throws(() => newWorld(floor("a", f.usePositions), surveyor(f.t.struct({ heading: f.t.f64 }))), /reading host.positions: it has no field "heading"/);
});
