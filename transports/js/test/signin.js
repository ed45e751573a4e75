// Run by signin_test.go against two real servers, whose tokens last an hour and two seconds.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Client } from "../index.js";
import { until } from "./until.js";

const [lasting, adminURL, adminToken, fleeting] = process.argv.slice(2);
const [realFetch, realNow] = [fetch, Date.now];
const HOUR = 3_600_000;
const signedOut = { code: "signed_out" };
const unavailable = async () => Response.json({ code: "unavailable", message: "busy" }, { status: 503 });

async function expectEnd(world) {
  await until(() => world.state === "closed");
  return world.ending?.code;
}

/** One computer's storage, wall clock and network. */
function computer(t, url = lasting) {
  const [items, sockets] = [new Map(), []];
  let [asked, shift] = [[], 0];
  class Socket extends WebSocket {
    constructor(...args) {
      sockets.push(super(...args));
    }
  }
  const pc = {
    storage: { getItem: async (key) => items.get(key), setItem: async (key, text) => void items.set(key, text) },
    /** If set, it handles the requests under /v1/auth, and visitors' calls. */
    meddle: undefined,
    /** Gives the last word of each of those since it was last called. */
    asked: () => asked.splice(0),
    moveClock: (ms) => (shift += ms),
    cutSockets: () => sockets.splice(0).forEach((socket) => socket.onclose?.()),
    client: (options) => new Client(url, { storage: pc.storage, WebSocket: Socket, ...options }),
    async signIn(options) {
      const client = pc.client(options);
      return [client, await client.signIn()];
    },
    async join(client) {
      const world = await client.join("town", "main");
      world.onState((_, error) => (world.ending = error));
      t.after(() => world.leave());
      return world;
    },
    /** Ends the stored sign-in at the server, behind the client's back. */
    endFamily: () => realFetch(`${url}/v1/auth/logout`, { method: "POST", body: items.get(`gameserver ${url}/ 1`) }),
    loseNextAnswer() {
      pc.meddle = async (send) => {
        pc.meddle = undefined;
        await send();
        throw new TypeError("the answer was lost");
      };
    },
    /** Resolves, once the server has answered the next request, with a function that delivers the answer. */
    delayNextAnswer: () =>
      new Promise((answered) => {
        pc.meddle = async (send) => {
          pc.meddle = undefined;
          const response = await send();
          await new Promise(answered);
          return response;
        };
      }),
  };
  t.mock.method(Date, "now", () => realNow() + shift);
  t.mock.method(globalThis, "fetch", (to, init) => {
    const send = () => realFetch(to, init);
    if (!/\/v1\/auth\/|\/commands\//.test(String(to))) return send();
    asked.push(String(to).split("/").at(-1));
    return pc.meddle?.(send) ?? send();
  });
  return pc;
}

const userOf = async (client) => (await client.me()).user;
const earn = async (world, coins) => assert.equal(await world.command("purse.earn", {}, { key: `k${coins}` }), coins);

test("the next visit is the same player, for each server and player name", async (t) => {
  const pc = computer(t);
  assert.equal(await pc.client().resume(), undefined);
  pc.loseNextAnswer();
  const [, user] = await pc.signIn();
  assert.deepEqual(pc.asked(), ["device", "device"]);
  assert.notEqual((await pc.signIn({ player: "2" }))[1], user);
  await new Client(fleeting, { storage: pc.storage }).signIn();
  assert.deepEqual(pc.asked(), ["device", "device"]);

  const [client, again] = await pc.signIn();
  assert.deepEqual([again, await pc.client().resume(), pc.asked()], [user, user, ["refresh", "refresh"]]);
  assert.equal((await client.match("town")).kind, "town");
  assert.notEqual(await new Client(lasting).signIn(), await new Client(lasting).signIn());
});

test("a menu needs no join", async (t) => {
  const pc = computer(t);
  const [playing, user] = await pc.signIn();
  await earn(await pc.join(playing), 1);
  const [menu] = await pc.signIn();
  const { worlds, identities } = await menu.me();
  assert.deepEqual([worlds.map(({ kind, name }) => `${kind}/${name}`), identities.map(({ provider }) => provider)], [["town/main"], ["device"]]);
  assert.equal((await menu.profile("town")).tables["purse.coins"][user].coins, 1);
});

test("a guest keeps their id, and another takes the device only by choice", async (t) => {
  const pc = computer(t);
  const guest = await pc.client().guest();
  const [client, user] = await pc.signIn({ token: guest.token });
  assert.equal(user, guest.user);
  await client.logOut();
  const second = await client.guest();
  const { code, accounts } = await client.signIn().catch((error) => error);
  assert.deepEqual([code, accounts.other.user, await userOf(client)], ["identity_taken", guest.user, second.user]);
  await client.link("device", undefined, { move: true });
  assert.equal(await client.signIn(), second.user);
  assert.match((await pc.signIn({ player: "2", token: "expired" }))[1], /^user-/);
});

test("linking", async (t) => {
  const pc = computer(t);
  const [phone, ann] = await pc.signIn({ storage: null });
  await phone.link("studio", "I am Ann");
  await earn(await pc.join(phone), 1);
  const [laptop, other] = await pc.signIn();
  const { code, accounts } = await laptop.link("studio", "I am Ann").catch((error) => error);
  assert.deepEqual([code, accounts.current.user, accounts.other.user, accounts.other.identities.length], ["identity_taken", other, ann, 2]);
  assert.equal(accounts.other.profiles.town.tables["purse.coins"][ann].coins, 1);
  await assert.rejects(laptop.unlink("device"), { code: "last_identity", accounts: undefined });
  await assert.rejects(laptop.signInWith("studio", "forged"), { code: "unauthorized" });
  pc.asked();
  await assert.rejects(laptop.link("studio", "forged"), { code: "bad_provider_token" });
  assert.deepEqual([await userOf(laptop), pc.asked()], [other, []]);

  // The player switches, and nothing that was the other user's becomes theirs.
  const [[tab], world] = [await pc.signIn(), await pc.join(laptop)];
  assert.equal(await laptop.signInWith("studio", "I am Ann"), ann);
  await assert.rejects(tab.me(), signedOut);
  pc.cutSockets();
  assert.deepEqual([await expectEnd(world), await tab.signIn()], ["signed_out", ann]);

  // A device leads back in only while it is linked.
  await laptop.link("device", undefined, { move: true });
  await laptop.unlink("device", (await laptop.me()).identities[0].id);
  await assert.rejects(phone.me(), signedOut);
  await pc.endFamily();
  assert.equal(await userOf(laptop), ann);
  await laptop.unlink("device");
  await pc.endFamily();
  pc.asked();
  await assert.rejects(laptop.me(), signedOut);
  assert.deepEqual(pc.asked(), ["refresh"]);
});

test("a provider's sign-in that has ended is reported", async (t) => {
  const pc = computer(t);
  const [client] = await pc.signIn();
  await client.signInWith("studio", "I am Cy");
  const world = await pc.join(client);
  await pc.endFamily();
  assert.equal(await expectEnd(world), "signed_out");
  await assert.rejects(pc.client().signIn(), signedOut);
  assert.equal(await pc.client().resume(), undefined);
});

test("a logout holds in every tab, even if the server cannot be told", async (t) => {
  const pc = computer(t);
  const [[client, user], [tab]] = [await pc.signIn(), await pc.signIn()];
  const [own, others, token] = [await pc.join(client), await pc.join(tab), await client.token()];
  pc.asked();
  await client.logOut();
  assert.deepEqual([await expectEnd(own), await expectEnd(others)], [undefined, "signed_out"]);
  for (const one of [client, tab]) await assert.rejects(one.me(), signedOut);
  await assert.rejects(pc.client({ token }).me(), { code: "unauthorized" });
  assert.deepEqual(pc.asked(), ["logout"]);

  assert.equal(await client.signIn(), user);
  pc.meddle = unavailable;
  await assert.rejects(client.logOut(), { code: "unavailable" });
  await assert.rejects(tab.me(), signedOut);
});

test("a late answer undoes neither a logout nor a sign-in", async (t) => {
  const pc = computer(t);
  const [client] = await pc.signIn();
  let delayed = pc.delayNextAnswer();
  const signIns = [client.signInWith("studio", "I am Di"), client.signIn()].map((late) => assert.rejects(late, signedOut));
  let deliver = await delayed;
  await client.logOut();
  deliver();
  await Promise.all(signIns);
  assert.equal(await pc.client().resume(), undefined);

  // Another object is what a tab with no Web Locks has.
  await client.signIn();
  pc.moveClock(HOUR);
  delayed = pc.delayNextAnswer();
  const renewal = assert.rejects(client.me(), signedOut);
  deliver = await delayed;
  const ed = await pc.client({ storage: { ...pc.storage } }).signInWith("studio", "I am Ed");
  deliver();
  await renewal;
  assert.equal(await pc.client().resume(), ed);
});

test("tabs that take no turns keep the newest refresh token", async (t) => {
  const pc = computer(t);
  const fay = await pc.client().signInWith("studio", "I am Fay");
  const delayed = pc.delayNextAnswer();
  const slow = pc.client().resume();
  const deliver = await delayed;
  for (let i = 0; i < 4; i++) await pc.client({ storage: { ...pc.storage } }).resume();
  deliver();
  assert.deepEqual([await slow, await pc.client().resume()], [fay, fay]);
});

test("a full or blocked storage stops no game, and an unreadable one makes no account", async (t) => {
  const pc = computer(t);
  const warn = t.mock.method(console, "warn", () => {});
  const [, kept] = await pc.signIn();
  const fail = () => assert.fail("no storage");
  const blocked = () => Promise.reject(new DOMException("denied", "SecurityError"));
  const setItem = t.mock.fn();
  for (const storage of [{ ...pc.storage, setItem: fail }, { getItem: blocked, setItem }]) {
    const [client, user] = await pc.signIn({ storage });
    assert.equal(user === kept, storage.setItem === fail);
    pc.asked();
    for (let i = 0; i < 3; i++) {
      pc.moveClock(HOUR);
      assert.equal(await userOf(client), user);
    }
    assert.deepEqual(pc.asked(), ["refresh", "refresh", "refresh"]);
  }
  assert.equal(warn.mock.callCount(), 2);
  for (const getItem of [fail, () => "my notes", () => "[1]", () => "null"]) {
    const client = pc.client({ storage: { getItem, setItem } });
    for (const call of [client.signIn, client.resume, client.logOut, () => client.signInWith("studio", "I am Al"), () => client.link("device")]) {
      await assert.rejects(call.call(client), { code: "storage_unreadable", retry: false });
    }
  }
  assert.deepEqual([pc.asked(), setItem.mock.callCount(), (await pc.signIn())[1]], [[], 0, kept]);
});

for (const transport of ["websocket", "http"]) {
  test(`a game outlasts its tokens, by ${transport}`, async (t) => {
    const pc = computer(t, fleeting);
    const [client, user] = await pc.signIn({ transport });
    const world = await pc.join(client);
    const awaitExpiry = async () => {
      const old = pc.client({ token: await client.token() });
      await until(() => old.me().then(() => false, (error) => error.code === "unauthorized"));
    };
    await earn(world, 1);
    await until(() => pc.asked().includes("refresh"));

    // The server cannot renew for a while, and the player is transferred meanwhile.
    pc.meddle = unavailable;
    await awaitExpiry();
    await earn(world, 2);
    world.command("purse.travel", "east").catch(() => {}); // The transfer may come before the answer.
    await until(() => world.state === "reconnecting");
    pc.asked();
    let tries = 0;
    await until(() => (tries += pc.asked().length) > 4);
    pc.meddle = undefined;
    await earn(world, 3);

    await awaitExpiry();
    pc.cutSockets();
    await earn(world, 4);
    assert.deepEqual([world.user, world.name, pc.asked().includes("device")], [user, "east", false]);
  });
}

test("a jump of the clock either way renews once", async (t) => {
  const pc = computer(t);
  const [client] = await pc.signIn();
  pc.moveClock(HOUR / 2);
  const world = await pc.join(client);
  assert.deepEqual(pc.asked(), ["device"]);
  for (const [i, jump] of [HOUR / 3, -24 * HOUR].entries()) {
    pc.moveClock(jump);
    pc.cutSockets();
    await earn(world, i + 1);
    assert.deepEqual(pc.asked(), ["refresh"]);
  }
});

test("callers share a renewal, and clients take turns", async (t) => {
  const pc = computer(t);
  const clients = Array.from({ length: 4 }, () => pc.client());
  await Promise.all(clients.map((client) => client.signIn()));
  assert.deepEqual(pc.asked(), ["device", "refresh", "refresh", "refresh"]);
  pc.moveClock(HOUR);
  const users = await Promise.all(clients.flatMap((client) => Array.from({ length: 10 }, () => userOf(client))));
  assert.deepEqual([new Set(users).size, pc.asked()], [1, ["refresh", "refresh", "refresh", "refresh"]]);
});

test("a lost answer or an outage keeps the sign-in", async (t) => {
  const pc = computer(t);
  const client = pc.client();
  const user = await client.signInWith("studio", "I am Gus");
  pc.moveClock(HOUR);
  pc.loseNextAnswer();
  assert.deepEqual([await userOf(client), pc.asked()], [user, ["studio", "refresh", "refresh"]]);

  // A stall loses every answer, on this page and the next.
  pc.moveClock(HOUR);
  pc.meddle = (send) => send().then(() => Promise.reject(new TypeError("the answer was lost")));
  assert.equal(await userOf(client), user);
  await assert.rejects(pc.client().resume(), { code: "disconnected" });
  pc.meddle = undefined;
  assert.equal(await userOf(client), user);

  pc.moveClock(HOUR);
  const portal = async () => new Response("<h1>Sign in to the Wi-Fi</h1>", { status: 401 });
  for (pc.meddle of [unavailable, portal, async () => Response.json({})]) {
    assert.equal(await userOf(client), user); // by the token that it has
    await assert.rejects(pc.client().signIn(), { retry: true });
  }
  pc.meddle = undefined;
  assert.equal(await pc.client().signIn(), user);
});

test("a device signs in again, unless it is banned", async (t) => {
  const pc = computer(t);
  const [client, user] = await pc.signIn();
  await pc.endFamily();
  assert.equal(await userOf(client), user);
  await pc.endFamily();
  const world = await pc.join(client);
  await pc.endFamily();
  await earn(world, 1);
  const asked = [];
  await until(() => asked.push(...pc.asked()) === 7);
  assert.deepEqual(asked, ["device", "refresh", "device", "refresh", "device", "refresh", "device"]);
  await earn(world, 2);

  const ban = (method) => realFetch(`${adminURL}/v1/bans/${user}`, { method, headers: { Authorization: `Bearer ${adminToken}` } });
  await ban("PUT");
  assert.equal(await expectEnd(world), "banned");
  pc.moveClock(HOUR);
  await assert.rejects(client.me(), { code: "banned" });
  assert.deepEqual(pc.asked(), ["refresh"]);
  await ban("DELETE");
  assert.equal(await userOf(client), user);
});

test("a join whose new token is refused too is given up", async (t) => {
  const pc = computer(t);
  const [client] = await pc.signIn();
  pc.meddle = async (send) => Response.json({ ...(await (await send()).json()), token: "mangled" });
  pc.moveClock(HOUR);
  await assert.rejects(client.join("town", "main"), { code: "unauthorized" });
  assert.deepEqual(pc.asked(), ["device", "refresh", "refresh"]);
});

/** Signs in, and gives a function that donates to a new world's fund as a visitor. */
async function donor(pc, name) {
  const [client] = await pc.signIn();
  await realFetch(`${adminURL}/v1/worlds/town/${name}`, { method: "PUT", headers: { Authorization: `Bearer ${adminToken}` } });
  pc.asked();
  return [client, (coins, options) => client.visit("town", name, "purse.donate", coins, options)];
}

test("a visitor's call is repeated only with a key", async (t) => {
  const pc = computer(t);
  const [client, donate] = await donor(pc, "repeats");
  const answerInTurn = (...codes) => (pc.meddle = (send) => (codes.length ? Response.json({ code: codes.shift() }, { status: 503 }) : send()));
  pc.loseNextAnswer();
  await assert.rejects(donate(1), { code: "outcome_unknown" });
  answerInTurn("unavailable");
  await assert.rejects(donate(1), { code: "unavailable" });
  assert.equal(pc.asked().length, 2);

  pc.loseNextAnswer();
  assert.equal(await donate(10, { key: "first" }), 11);
  answerInTurn("unavailable", "rate_limited");
  assert.equal(await donate(100, { key: "second" }), 111);
  assert.equal(await donate(0), 111);

  pc.asked();
  await assert.rejects(client.visit("town", "repeats", "purse.earn", {}, { key: "third" }), { code: "forbidden" });
  assert.deepEqual(pc.asked(), ["purse.earn"]);
  await assert.rejects(client.visit("town", "never", "purse.donate", 1), { code: "not_found" });
  await assert.rejects(donate(1, { key: "🐑" }), TypeError);
  answerInTurn("outcome_unknown", "paused");
  await assert.rejects(donate(1, { key: "fourth" }), { code: "outcome_unknown" });
  pc.meddle = unavailable;
  await assert.rejects(donate(1, { key: "fifth", timeout: 200 }), { code: "unavailable" });
});

test("a visitor renews the token until a logout", async (t) => {
  const pc = computer(t);
  const [client, donate] = await donor(pc, "renewals");
  await pc.endFamily();
  assert.equal(await donate(1), 1);
  assert.deepEqual(pc.asked(), ["purse.donate", "refresh", "device", "purse.donate"]);
  await client.logOut();
  await assert.rejects(donate(1, { key: "k" }), signedOut);
});

/** Joins a world as a new player. */
async function enter(t, pc, kind, name) {
  const [client] = await pc.signIn({ storage: null });
  const world = await client.join(kind, name);
  t.after(() => world.leave());
  return [client, world];
}

test("a queue is followed across a reconnect", async (t) => {
  const pc = computer(t);
  const [ann, queue] = await enter(t, pc, "queue", "pair");
  await queue.command("matchmaker.enter");
  const following = ann.follow(queue);
  pc.cutSockets();
  const [bob, his] = await enter(t, pc, "queue", "pair");
  await his.command("matchmaker.enter");
  const arena = await following;
  t.after(() => arena.leave());
  const matches = [await ann.awaitMatch(queue), await bob.awaitMatch(his)];
  assert.deepEqual(matches.sort((a, b) => a.team - b.team), [0, 1].map((team) => ({ kind: "town", name: arena.name, team })));
  assert.equal(queue.state, "connected");
});

test("a wait in a queue says why it ends", async (t) => {
  const pc = computer(t);
  const [client, queue] = await enter(t, pc, "queue", "lonely");
  await assert.rejects(client.follow(queue), { code: "cancelled" });
  await queue.command("matchmaker.enter");
  await assert.rejects(client.follow(queue, { signal: AbortSignal.abort() }), { name: "AbortError" });
  await assert.rejects(client.follow(queue, { signal: AbortSignal.timeout(1) }), { name: "TimeoutError" });
  await Promise.all([assert.rejects(client.follow(queue), { code: "cancelled" }), queue.command("matchmaker.cancel")]);
  await queue.command("matchmaker.enter");
  await Promise.all([assert.rejects(client.follow(queue), { code: "left" }), queue.leave()]);
  await assert.rejects(client.follow(queue), { code: "left" });

  const [other, hasty] = await enter(t, pc, "hasty", "main");
  await hasty.command("matchmaker.enter");
  await assert.rejects(other.follow(hasty), { code: "expired" });
});

test("a party is followed, and stays open", async (t) => {
  const pc = computer(t);
  const [client, party] = await enter(t, pc, "party", "friends");
  const queue = { kind: "queue", name: "parties" };
  const cancelled = assert.rejects(client.follow(party), { code: "cancelled" });
  await party.command("party.queue", queue);
  await party.command("party.cancel");
  await cancelled;

  const following = client.follow(party); // The cancelled ticket is not this wait's.
  await party.command("party.queue", queue);
  const [solo, his] = await enter(t, pc, queue.kind, queue.name);
  await his.command("matchmaker.enter");
  const arena = await following;
  t.after(() => arena.leave());
  await assert.rejects(client.follow(party, { signal: AbortSignal.timeout(1) }), { name: "TimeoutError" }); // It waits for the next.
  assert.equal(arena.name, (await solo.awaitMatch(his)).name);
  await party.command("party.chat", { text: "see you there" });
  assert.ok(!party.table("party.members").rows.get(party.user).match);
});
