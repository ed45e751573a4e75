import assert from "node:assert/strict";
import { test } from "node:test";
import { backoff } from "../waits.js";
import { baseline, diff, fakePage, joined } from "./fakes.js";

function watch(table) {
  const log = [];
  table.onAdd((row, key) => log.push(`+${key}${row.x}`));
  table.onChange((row, key, previous) => log.push(`${key}${previous.x}>${row.x}`));
  table.onRemove((row, key) => log.push(`-${key}${row.x}`));
  return log;
}

test("a new baseline yields only real differences", async (t) => {
  const { world, socket } = await joined(t, { t: { a: { x: 1, in: { p: [1], q: 2 } }, b: { x: 2 }, c: { x: 3 } }, gone: { z: { x: 9 } } });
  const [log, gone] = [watch(world.table("t")), watch(world.table("gone"))];
  socket.push(baseline({ t: { a: { in: { q: 2, p: [1] }, x: 1 }, b: { x: 5 }, d: { x: 4 } } }, { epoch: "next" }));
  assert.deepEqual(log, ["+a1", "+b2", "+c3", "-c3", "b2>5", "+d4"]);
  assert.deepEqual(gone, ["+z9", "-z9"]);
  assert.equal(socket.url, "ws://127.0.0.1/game/v1/worlds/arena/main/ws");
});

test("callbacks see the whole frame, and one added meanwhile hears of a row once", async (t) => {
  const { world, socket } = await joined(t);
  let log;
  world.table("first").onAdd(() => (log = watch(world.table("second"))));
  socket.push(diff(2, { set: { first: { a: { x: 1 } }, second: { b: { x: 2 } } } }));
  assert.deepEqual(log, ["+b2"]);
});

test("__proto__ is a key like any other", async (t) => {
  const { world, socket } = await joined(t, JSON.parse(`{"__proto__":{"__proto__":{"x":1},"constructor":{"x":2}}}`));
  const log = watch(world.table("__proto__"));
  socket.push(diff(2, { del: JSON.parse(`{"__proto__":["__proto__"]}`) }));
  assert.deepEqual(log, ["+__proto__1", "+constructor2", "-__proto__1"]);
});

test("a gap asks for one resync, and an old diff is ignored", async (t) => {
  const { world, socket } = await joined(t);
  const log = watch(world.table("t"));
  const set = (x) => ({ set: { t: { a: { x } } } });
  const resyncs = () => socket.sent.filter((frame) => frame.t === "resync").length;
  socket.push(diff(2, set(2)), diff(2, set(0)), { t: "novel" });
  assert.equal(resyncs(), 0);
  const shown = [];
  world.onResync((resyncing) => shown.push([resyncing, world.resyncing, world.revision]));
  socket.push(diff(4, set(4)), diff(5, set(5)), baseline({ t: { a: { x: 6 } } }, { revision: 6 }), diff(7, set(7)));
  assert.deepEqual(shown, [[true, true, 2], [false, false, 6]]);
  assert.equal(resyncs(), 1);
  socket.push(diff(8, { ...set(8), epoch: "other" }));
  assert.equal(resyncs(), 2);
  assert.deepEqual(log, ["+a2", "a2>6", "a6>7"]);
});

test("events that come with the join are not missed", async (t) => {
  const { world, socket, wait } = await joined(t);
  socket.push({ t: "event", name: "chat", data: 1 }, { t: "event", name: "other", data: 2 });
  const heard = [];
  const stop = world.onEvent("chat", (data) => heard.push(data));
  await wait(1);
  socket.push({ t: "event", name: "chat", data: 3 });
  stop();
  socket.push({ t: "event", name: "chat", data: 4 });
  assert.deepEqual(heard, [1, 3]);
});

test("commands resolve, fail, time out and are bounded", async (t) => {
  const { world, socket, wait } = await joined(t);
  const all = Promise.allSettled(Array.from({ length: 1025 }, () => world.command("p.c", {}, { timeout: 100 })));
  socket.push({ t: "result", id: 2, error: { code: "broke", message: "no" } }, { t: "result", id: 1, value: 7 });
  await wait(100);
  const outcomes = (await all).map((result) => result.value ?? result.reason.code);
  assert.deepEqual([...outcomes.slice(0, 3), outcomes[1024]], [7, "broke", "outcome_unknown", "overloaded"]);
});

test("a reconnect resends the input and keyed commands, and fails unkeyed ones", async (t) => {
  let tokens = 0;
  const { world, socket, sockets, wait } = await joined(t, {}, { token: async () => `t${++tokens}` });
  const states = [];
  world.onState((state) => states.push(state));
  world.setInput({ held: ["left"] });
  world.setInput({ held: ["jump"] });
  const [keyed, unkeyed] = [world.command("p.keyed", {}, { key: "k" }), world.command("p.unkeyed")];
  socket.onclose();
  await assert.rejects(unkeyed, { code: "outcome_unknown" });
  const later = world.command("p.later");
  await wait(1);
  await sockets[1].accept();
  assert.deepEqual(sockets[1].sent, [
    { t: "join", token: "t2", data: { team: 1 } },
    { t: "input", seq: 1, frame: { held: ["jump"] } },
    { t: "command", id: 1, name: "p.keyed", input: {}, key: "k" },
    { t: "command", id: 3, name: "p.later", input: {} },
  ]);
  sockets[1].push({ t: "result", id: 1, value: "a" }, { t: "result", id: 3, value: "b" });
  assert.deepEqual([await keyed, await later, states], ["a", "b", ["reconnecting", "connected"]]);
});

test("backoff starts at once, is jittered and is capped", () => {
  assert.equal(backoff(0), 0);
  const waits = Array.from({ length: 2000 }, (_, i) => backoff(i + 5));
  assert.ok(waits.every((ms) => ms >= 250 && ms <= 500));
  assert.ok(new Set(waits).size > 1000);
});

test("only a fatal error without retry ends it", async (t) => {
  const { world, socket, sockets, wait } = await joined(t);
  const log = [];
  world.onError((error) => log.push(error.code));
  world.onState((state, error) => log.push(`${state} ${error?.code}`));
  socket.push({ t: "error", code: "bad_frame" }, { t: "error", code: "unavailable", fatal: true, retry: true });
  await wait(1);
  sockets[1].onerror();
  await wait(0);
  await wait(50);
  const queued = assert.rejects(world.command("p.c"), { code: "not_sent" });
  sockets[2].onopen();
  sockets[2].push({ t: "error", code: "banned", fatal: true });
  await wait(0);
  await wait(60_000);
  await queued;
  assert.deepEqual(log, ["bad_frame", "reconnecting unavailable", "closed banned"]);
  assert.deepEqual(sockets.map((s) => s.closed), [true, true, true]);
});

test("an unreadable frame, or a join with no answer, brings a new connection", async (t) => {
  const { socket, sockets, wait } = await joined(t);
  socket.onmessage({ data: Uint8Array.of(2, 0x80).buffer });
  await wait(1);
  sockets[1].onopen();
  await wait(30_000);
  await wait(500);
  assert.deepEqual(sockets.map((s) => s.closed), [true, true, undefined]);
});

test("a transfer is followed, and takes no command along", async (t) => {
  const { world, socket, sockets, wait } = await joined(t, { t: { a: { x: 1 } } }, { reconnect: false });
  const log = watch(world.table("t"));
  world.onTransfer((to) => log.push(to.kind));
  const keyed = world.command("p.c", {}, { key: "k" });
  socket.push({ t: "transfer", kind: "cave", name: "deep" });
  await assert.rejects(keyed, { code: "outcome_unknown" });
  await wait(1);
  await sockets[1].accept();
  assert.match(sockets[1].url, /\/cave\/deep\/ws$/);
  assert.deepEqual([log, world.name, world.state, sockets[1].sent.length], [["+a1", "cave", "-a1"], "deep", "connected", 1]);
  sockets[1].onclose();
  await wait(1);
  assert.equal(world.state, "closed");
});

test("leaving says so and never reconnects", async (t) => {
  const { world, socket, sockets, wait } = await joined(t);
  await world.leave();
  await wait(60_000);
  assert.deepEqual([socket.sent.at(-1), socket.closed, sockets.length], [{ t: "leave" }, true, 1]);
  await assert.rejects(world.command("p.c"), { code: "not_sent" });
});

test("every press is sent, repeats are not, and aiming is paced", async (t) => {
  const { world, socket, wait } = await joined(t);
  const held = new Set(["jump"]);
  world.setInput({ held });
  held.clear();
  for (let heading = 0; heading <= 100; heading++) world.setInput({ held, heading });
  await wait(15);
  await wait(15);
  world.setInput({ held, heading: 100 });
  const frames = socket.sent.slice(1).map(({ frame }) => frame);
  assert.deepEqual(frames, [{ held: ["jump"] }, { held: [], heading: 0 }, { held: [], heading: 100 }]);
  assert.throws(() => world.setInput({ heading: NaN }), RangeError);
});

test("a silent connection is pinged, and replaced only if nothing answers", async (t) => {
  const { world, sockets, socket, wait } = await joined(t);
  const pings = () => socket.sent.filter((frame) => frame.t === "ping").length;
  const seconds = async (count) => {
    for (let i = 0; i < count; i++) await wait(1000);
  };
  for (const revision of [2, 3, 4]) {
    socket.push(diff(revision));
    await seconds(4);
  }
  assert.equal(pings(), 0);
  await seconds(10);
  socket.push({ t: "pong" });
  await seconds(14);
  assert.deepEqual([pings(), world.state], [2, "connected"]);
  await seconds(1);
  assert.deepEqual([world.state, socket.closed, sockets.length], ["reconnecting", true, 2]);
});

test("where timers run once a minute, a dead link is replaced on the second", async (t) => {
  const { world, sockets, socket, wait } = await joined(t);
  // The clock is at the end of a tick when its timers run.
  await wait(60_000);
  assert.deepEqual([socket.sent.at(-1), world.state], [{ t: "ping" }, "connected"]);
  await wait(60_000);
  assert.deepEqual([world.state, sockets.length], ["reconnecting", 2]);
});

for (const event of ["visibilitychange", "online", "resume"]) {
  test(`${event} tests the link at once, and cuts a wait to reconnect short`, async (t) => {
    const fire = fakePage(t);
    const { world, sockets, socket, wait } = await joined(t);
    await fire(event);
    assert.deepEqual(socket.sent.at(-1), { t: "ping" });
    await wait(2999);
    await fire(event);
    assert.equal(world.state, "connected");
    await wait(1);
    assert.deepEqual([world.state, sockets.length], ["reconnecting", 2]);
    sockets[1].onerror();
    await wait(0);
    assert.equal(sockets.length, 2);
    await fire(event);
    assert.equal(sockets.length, 3);
  });
}

test("a blur lets go of the controls and keeps the aim, unless the game says not to", async (t) => {
  const fire = fakePage(t);
  const input = { held: ["run"], analog: { run: 1 }, pointer: { x: 1, y: 0, active: true }, heading: 2 };
  for (const [releaseOnBlur, want] of [[undefined, { held: [], pointer: { x: 1, y: 0, active: false }, heading: 2 }], [false, input]]) {
    const { world, socket } = await joined(t, {}, { releaseOnBlur });
    world.setInput(input);
    await fire("blur");
    assert.deepEqual(socket.sent.at(-1).frame, want);
    world.close();
    t.mock.timers.reset();
  }
});

test("a page that is put away disconnects until it is back", async (t) => {
  const fire = fakePage(t);
  const { world, sockets, socket, wait } = await joined(t);
  world.setInput({ held: ["run"] });
  await fire("pagehide");
  await fire("online");
  await wait(60_000);
  assert.deepEqual([world.state, socket.closed, sockets.length], ["reconnecting", true, 1]);
  await fire("pageshow", { persisted: true });
  await sockets[1].accept();
  assert.deepEqual([world.state, sockets[1].sent.at(-1).frame], ["connected", { held: [] }]);
});

test("a page's own pagehide listener can still leave", async (t) => {
  const fire = fakePage(t);
  const { world, socket, wait } = await joined(t);
  window.addEventListener("pagehide", () => world.leave());
  await wait(0);
  await fire("pagehide");
  assert.deepEqual(socket.sent.at(-1), { t: "leave" });
});

test("an error that nobody listens for is logged", async (t) => {
  const { world, socket } = await joined(t);
  const warn = t.mock.method(console, "warn", () => {});
  socket.push({ t: "error", code: "bad_frame", message: "unheard" });
  world.onError(() => {});
  socket.push({ t: "error", code: "bad_frame", message: "heard" });
  assert.deepEqual(warn.mock.calls.map((call) => call.arguments[0].message), ["unheard"]);
});
