// What only JavaScript can get wrong. The Go tests compare all else with a Go plugin.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { connect } from "node:http2";
import { test } from "node:test";
import * as f from "../index.js";
import * as protocol from "../protocol.js";
import { Rows } from "../rows.js";
import { accept, declareMessage, encode, pack, parse, unpack } from "../type.js";
import { World, newWorld } from "../worldtest.js";

const { t } = f;
const Count = t.struct({ n: t.int });
const game = (setup) => ({ name: "game", setup });

/** Runs a function as the handler of a command, and gives its result. */
function inHandler(Row, act, Out = t.json) {
  const plugin = game((w) => {
    const table = f.newTable(w, "rows", Row);
    f.handle(w, f.command("act", t.empty, Out), () => act(table, w));
  });
  return newWorld(plugin).join("ann").call("game.act");
}

test("integers are exact to their last value, and refused past it", () => {
  const safe = Number.MAX_SAFE_INTEGER;
  for (const [type, least, most] of [
    [t.int, -safe, safe], [t.uint, 0, safe], [t.int8, -128, 127], [t.uint16, 0, 65535], [t.int32, -(2 ** 31), 2 ** 31 - 1],
    [t.int64, -(2n ** 63n), 2n ** 63n - 1n], [t.uint64, 0n, 2n ** 64n - 1n],
  ]) {
    const one = typeof least === "bigint" ? 1n : 1;
    for (const value of [least, least + one, most - one, most]) assert.equal(unpack(type, pack(type, value)), value);
    for (const value of [least - one, most + one, 0.5, NaN, "1", null]) assert.throws(() => pack(type, value), /expected a whole number/);
  }
  for (const value of [2n ** 53n, -(2n ** 53n), 2n ** 63n - 1n]) assert.throws(() => unpack(t.int, pack(t.int64, value)), /declare it as t.int64/);
});

test("a row that does not fit is a crash that names the field", () => {
  const Row = t.struct({ at: t.list(t.struct({ x: t.f32 })), bag: t.map(t.int) });
  for (const [row, says] of [
    [{ at: [{ x: 1 }, { x: 1e39 }] }, /game.rows\["a"\].at.1.x: expected a finite number/],
    [{ at: new Array(1) }, /at.0: expected an object, found undefined/],
    [{ bag: { axe: 1 } }, /bag: expected a Map/],
    [{ bags: new Map() }, /bags: unknown field; there are at, bag/],
  ]) {
    assert.throws(() => inHandler(Row, (table) => table.set("a", row)), says);
  }
});

test("rows are copied in and out", () => {
  const got = inHandler(t.struct({ list: t.list(t.int), raw: t.bytes }), (table) => {
    const row = { list: [1], raw: Uint8Array.of(1) };
    table.set("a", row);
    for (const copy of [row, table.get("a")]) copy.list[0] = copy.raw[0] = 2;
    return [table.get("a").list[0], table.get("a").raw[0]];
  });
  assert.deepEqual(got, [1, 1]);
});

test("an edit that returns a new row is a crash, and any other result is ignored", () => {
  const Row = t.struct({ n: t.int, pet: t.struct({ n: t.int }) });
  assert.throws(() => inHandler(Row, (table) => table.updateOwned("a", "", (row) => ({ ...row, n: 1 }))), /change the row that it is given/);
  const got = inHandler(Row, (table) => {
    table.updateOwned("a", "", (row) => (row.pet = { n: 2 }));
    table.update("a", (row) => Object.assign(row, { n: 1 }));
    return table.get("a");
  });
  assert.deepEqual(got, { n: 1, pet: { n: 2 } });
});

test("a log record is one line, whatever its attributes", (context) => {
  const write = context.mock.method(process.stderr, "write", () => true);
  const loop = new Map();
  inHandler(Count, (_, w) => {
    w.logger.debug("unheard");
    w.logger.warn("low\nstock", { level: "no", id: 2n ** 63n, loop: loop.set("self", loop) });
  });
  const lines = write.mock.calls.map((call) => call.arguments[0]);
  assert.deepEqual(lines, [`{"level":"WARN","id":9223372036854775808,"loop":"<ref *1> Map(1) { 'self' => [Circular *1] }","msg":"low\\nstock","world":"test"}\n`]);
});

test("users' text stays text", () => {
  const Bag = t.struct({ bag: t.map(t.text) });
  const ann = newWorld(game((w) => f.handle(w, f.command("echo", Bag, Bag), (_, input) => input))).join("ann");
  const input = JSON.parse('{"bag":{"__proto__":"\\ufeffa","constructor":"\\ud83d"}}');
  assert.equal(JSON.stringify(ann.call("game.echo", input)), '{"bag":{"__proto__":"\ufeffa","constructor":"\ufffd"}}');
  assert.throws(() => ann.call("game.echo", JSON.parse('{"__proto__":{}}')), { code: "bad_input" });
  for (const key of ["", "\ud83d", "é".repeat(513)]) assert.throws(() => inHandler(Count, (table) => table.set(key, { n: 1 })), { code: "bad_input" });
});

test("a result has only the declared fields, and must be given", () => {
  assert.deepEqual(inHandler(Count, () => ({ n: 1, password: "x" }), Count), { n: 1 });
  assert.throws(() => inHandler(Count, () => {}, Count), /the handler of game.act returned no result/);
});

test("nothing but a job may be async, or change the world outside a step", async () => {
  assert.throws(() => inHandler(Count, async () => 1), /cannot be async/);
  assert.throws(() => newWorld(game(async () => {})), /cannot be async/);
  assert.throws(() => newWorld(game((w) => w.onJoin(async () => {}))).join("ann"), /cannot be async/);
  assert.throws(() => newWorld(game((w) => f.newTable(w, "rows", Count).set("a", { n: 1 }))), /only from a hook/);
  assert.throws(() => inHandler(Count, (_, w) => w.onTick(() => {})), /only in setup/);
  const w = newWorld(game((w) => {
    const job = f.newJob(w, "work", t.empty, t.int, () => w.rand.intN(5), () => {});
    w.onStart(() => job.start("a", {}));
  }));
  await assert.rejects(w.finishJobs(), /only from a hook/);
});

test("a mistake in setup names its cause", () => {
  for (const [setup, says] of [
    [(w) => f.newTable(w, "rows", { n: t.int }), /table game.rows needs a type/],
    [(w) => f.newTable(w, "rows", t.int), /a row is a t.struct/],
    [(w) => f.newTable(w, "rows", Count, f.Saved, f.Profile), /saved in two places/],
    [(w) => f.newTable(w, "rows", Count, f.Durable), /"durable" is not one of its options/],
    [(w) => f.handle(w, "spend", () => {}), /expected a command/],
    [() => f.newTable("rows", Count), /first argument must be the world/],
    [() => t.struct({ n: t.integer }), /the field n needs a type/],
    [() => t.struct({ pin: t.optional(t.private(t.int)) }), /put the mark outside/],
    [(w) => w.name && w.onTick(() => {}), /declared other tables/],
  ]) {
    assert.throws(() => newWorld(game(setup)), says);
  }
});

test("a config is read over its defaults, at any depth, and cannot be ignored", () => {
  const Config = t.struct({ box: t.struct({ w: t.int, h: t.int }), pause: t.duration, cap: t.optional(t.int) });
  let got;
  const start = (setup, config) => new World([game(setup)], { pluginConfigs: { game: config } });
  start((w) => (got = w.config(Config, { box: { w: 1, h: 2 }, pause: 5, cap: 3 })), { box: { h: 9 }, pause: "1m0.5s", cap: null });
  assert.deepEqual(got, { box: { w: 1, h: 9 }, pause: 60_500, cap: null });
  assert.throws(() => start(() => {}, { typo: 1 }), { name: "ConfigError", path: ["typo"] });
  assert.throws(() => start((w) => assert.throws(() => w.config(Config)), { box: { w: "1" } }), { name: "ConfigError", path: ["box", "w"] });
  start(() => [1, 9].forEach((w) => f.checkRange("box.w", w, 1, 9)), {});
  for (const w of [0, 10, NaN]) assert.throws(() => start(() => f.checkRange("box.w", w, 1, 9), {}), { path: ["box", "w"], message: new RegExp(`expected 1 to 9, found ${w}`) });
});

test("a limit rounds its burst down, and has none at Infinity", () => {
  const plugin = game((w) => {
    const knocks = f.newTimer(w, "knocks", t.int);
    f.handleAction(w, f.command("knock", t.empty), (c) => knocks.limit(c.user, Number(c.user), 60_000));
  });
  const world = newWorld(plugin);
  for (const [burst, passes] of [[2.5, 2], [-Infinity, 1], [Infinity, 9]]) {
    const player = world.join(String(burst));
    for (let n = 0; n < passes; n++) player.call("game.knock");
    if (burst !== Infinity) assert.throws(() => player.call("game.knock"), { code: "rate_limited" });
  }
});

test("rows migrate up and back, and are not lost to a wrong type", () => {
  const [Gold, Cents] = [t.struct({ gold: t.int, mood: t.transient(t.text) }), t.struct({ cents: t.int64 })];
  const version = (Row, ...options) => game((w) => {
    const table = f.newTable(w, "purses", Row, f.Profile, ...options);
    w.onJoin(({ user }) => table.has(user) || table.setOwned(user, user, { gold: 3, mood: "glad" }));
  });
  const w = newWorld(version(Gold));
  w.join("bob").leave();
  const ann = w.join("ann");
  w.restart();
  assert.deepEqual(ann.rows("game.purses"), { ann: { gold: 3, mood: "" } });
  w.restart(version(Cents, f.reversible(1, Gold, Cents, ({ gold }) => ({ cents: BigInt(gold) << 60n }), () => ({ gold: 0 }))));
  for (const player of [ann, w.join("bob")]) assert.deepEqual(player.row("game.purses", player.user), { cents: 3n << 60n });
  const wrong = version(Count, f.migrate(1, Gold, Cents, () => Cents.zero()), f.migrate(2, Gold, Count, () => Count.zero()));
  assert.throws(() => w.restart(wrong), /from version 2 to 3.*all would be lost/);
});

test("a row that is kept holds no memory but its own", () => {
  const rows = new Rows({ effects() {} }, "game.rows", Count, false);
  rows.set("written", "", { n: 1 });
  const writes = [{ table: 0, key: "sent", owner: "", grants: [], row: Uint8Array.of(2) }];
  rows.load(protocol.Answer.decode(protocol.Answer.encode({ instance: 1, writes })).writes[0], false);
  assert.deepEqual(Array.from(rows.entries.values(), ({ row }) => row.buffer.byteLength), [1, 1]);
});

test("a program serves the plugins of all its calls to serve", async (context) => {
  const source = `import { serve } from "${new URL("../index.js", import.meta.url)}"; for (const name of ["bank", "hill"]) serve({ name, setup() {} });`;
  const child = spawn(process.execPath, ["--input-type=module", "-e", source], { env: { GAMESERVER_PLUGIN: "child" } });
  context.after(() => child.kill());
  const [handshake] = await once(child.stdout, "data");
  const session = connect(`http://${String(handshake).split("|")[3]}`);
  for (const name of ["bank", "hill"]) {
    const message = protocol.SetupRequest.encode({ name, kind: "town", tickRate: 20 });
    const call = session.request({ ":method": "POST", ":path": "/gameserver.plugin.v1.Plugin/Setup" }).end(Uint8Array.of(0, 0, 0, 0, message.length, ...message));
    const { declaration, error } = protocol.SetupResponse.decode(Buffer.concat(await call.toArray()).subarray(5));
    assert.ok(declaration && !error, error);
  }
  session.destroy();
});

test("an edit may return what it takes from its row, or puts there", () => {
  const got = inHandler(t.struct({ name: t.text, cards: t.list(t.struct({ name: t.text })) }), (table) => {
    table.set("a", { name: "deck", cards: [{ name: "ace" }, { name: "two" }] });
    table.update("a", (deck) => deck.cards.pop());
    for (const name of ["six", "six"]) table.update("a", (deck) => (deck.cards[0] = { name }));
    return table.get("a").cards;
  });
  assert.deepEqual(got, [{ name: "six" }]);
});

test("times and durations have Go's forms", () => {
  for (const [type, value, text] of [
    [t.time, 0, '"0001-01-01T00:00:00Z"'], [t.time, 1e12, '"2001-09-09T01:46:40Z"'], [t.time, 1e12 + 120, '"2001-09-09T01:46:40.12Z"'],
    [t.intDuration, 1.5, "1500000"], [t.intDuration, 1e10, "10000000000000000"],
  ]) {
    assert.deepEqual([encode("it", type, value), accept("it", type, parse(text)), unpack(type, pack(type, value))], [text, value, value]);
  }
  assert.equal(accept("it", t.time, "2001-09-09T03:46:40.000000001+02:00"), 1e12);
  for (const text of ["2023-02-30T00:00:00Z", "2023-01-01", 5]) assert.throws(() => accept("it", t.time, text), { code: "bad_input" });
  for (const value of [NaN, 1e15, "now"]) assert.throws(() => pack(t.time, value), /expected Unix milliseconds/);
  assert.deepEqual(declareMessage(t.struct({ at: t.time })).fields, [{ name: "at", type: "text" }]);
  assert.equal(encode("it", f.Reserve.In, { hold: 30_000 }, "given"), '{"hold":30000000000}');
});

test("a forwarder's hook keeps its changes when its own check refuses, and not when the framework does", () => {
  for (const [refuse, kept] of [[() => f.checkUser(""), 1], [() => f.calendar("never"), 1], [(w, Ask) => Ask.mail(w, "", {}), 0], [(_w, _Ask, bells) => bells.repeat("a", "never", {}), 0]]) {
    const ann = newWorld(game((w) => {
      const [table, bells, Ask] = [f.newTable(w, "rows", Count), f.newAlarm(w, "bells", t.empty), f.command("game.ask", t.empty)];
      f.handleAction(w, Ask, () => {});
      const forwarder = f.newForwarder(w, "half", Ask, t.empty, t.empty, () => {
        table.set("refund", { n: 1 });
        refuse(w, Ask, bells);
      });
      f.handle(w, f.command("act", t.empty, t.empty), (c) => forwarder.forward(c, {}, {}));
    })).join("ann");
    assert.throws(() => ann.call("game.act"), { code: "bad_input" });
    assert.equal(Object.keys(ann.rows("game.rows")).length, kept, String(refuse));
  }
});

test("an index leaves out null, orders lists by their elements, and refuses what has no order", () => {
  const got = inHandler(t.struct({ guild: t.optional(t.text), score: t.int }), (table) => {
    for (const [key, guild, score] of [["a", "red", 10], ["b", null, 9], ["c", "blue", 100]]) table.set(key, { guild, score });
    const [guilds, scores] = [f.newIndex(table, (_, row) => row.guild), f.newIndex(table, (_, row) => [row.score, row.guild])];
    return [guilds.with("red"), guilds.with(null), guilds.with(undefined), guilds.all(), scores.all()].map((rows) => Array.from(rows, ([key]) => key).join(""));
  });
  assert.deepEqual(got, ["a", "", "", "ca", "bac"]);
  assert.deepEqual([f.compare(NaN, 0), f.compare(NaN, NaN), f.compare(2n, 1), f.compare([1], [1, 0])], [-1, 0, 1, -1]);
  for (const [a, b] of [[{}, {}], ["1", 1], [[1], 1]]) assert.throws(() => f.compare(a, b), /no default order/);
});

test("JSON loses no part of a value, at any depth", () => {
  const loop = {};
  loop.self = loop;
  for (const part of [new Map(), new Set(), Infinity, NaN, () => {}, undefined, Uint8Array.of(1)]) {
    assert.throws(() => inHandler(t.struct({ any: t.json }), (table) => table.set("a", { any: { bag: [part] } })), /any.bag.0: expected a value that JSON has/);
  }
  assert.throws(() => pack(t.json, loop), /contains itself/);
  assert.throws(() => inHandler(Count, (_, w) => w.setListing({ info: { bag: new Map() } })), /listing.info.bag: expected/);
  assert.equal(encode("it", t.json, { gone: undefined, at: new Date(0) }), '{"at":"1970-01-01T00:00:00.000Z"}');
  const deep = `${"[".repeat(1000)}9007199254740993${"]".repeat(1000)}`;
  assert.equal(encode("it", t.json, accept("it", t.json, parse(deep))), deep);
  let deeper = parse(`${"[".repeat(9000)}${deep}${"]".repeat(9000)}`);
  while (Array.isArray(deeper)) [deeper] = deeper;
  assert.equal(deeper, 2n ** 53n + 1n);
});

test("a 64-bit integer is never taken from a number that may be rounded", () => {
  for (const type of [t.int64, t.uint64]) {
    assert.throws(() => pack(type, 2 ** 53), /as a bigint/);
    assert.throws(() => accept("it", type, parse("9007199254740993.0")), { code: "bad_input" });
    assert.equal(accept("it", type, parse("9007199254740992")), 2n ** 53n);
  }
  assert.deepEqual(accept("it", t.json, parse("[1000000000000000000,9007199254740993]")), [1e18, 2n ** 53n + 1n]);
});
