import assert from "node:assert/strict";
import { test } from "node:test";
import { Client } from "../index.js";
import { baseline, diff, fakeSockets, settle, welcome } from "./fakes.js";

/** A fake clock and network. `net.sockets` and `net.posts` say what becomes of each upgrade and POST. */
function network(t) {
  t.mock.timers.enable({ apis: ["setTimeout", "Date"] });
  const { WebSocket, sockets } = fakeSockets();
  const net = { sockets: "open", posts: "answer", opened: [], requests: [], posted: [] };
  let [queue, cursor, wake] = [[], 0, () => {}];
  net.push = async (...frames) => {
    queue.push(...frames);
    wake();
    await settle();
  };
  const answer = (body) => ({ ok: true, status: body ? 200 : 204, text: async () => JSON.stringify(body) });
  t.mock.method(globalThis, "fetch", (url, { method = "GET", headers, body, signal }) => {
    net.requests.push({ method, number: headers["Frame-Number"] });
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      signal.addEventListener("abort", () => reject(signal.reason));
      if (method === "GET") {
        wake = () => {
          if (queue.length === 0) return;
          wake = () => {};
          resolve(answer({ cursor: (cursor += queue.length), frames: queue.splice(0) }));
        };
        return wake();
      }
      if (method === "DELETE") return resolve(answer());
      if (net.posts === "swallow") return;
      if (!url.endsWith("/connections")) return net.posted.push(...JSON.parse(body)), resolve(answer());
      [queue, cursor] = [[welcome, baseline()], 0];
      resolve(answer({ id: "c", secret: "s" }));
    });
  });
  net.wait = async (ms) => {
    for (let passed = 0; passed < ms; passed += 50) {
      await settle();
      for (const socket of sockets.splice(0)) {
        if (net.sockets === "refuse") socket.onerror?.();
        else if (socket.onopen) net.opened.push(socket), await socket.accept();
      }
      t.mock.timers.tick(50);
    }
    await settle();
  };
  net.join = async (options) => {
    const joining = new Client("http://127.0.0.1", { token: "t", encoding: "json", WebSocket, ...options }).join("k", "n");
    await net.wait(100);
    const world = await joining;
    t.after(() => world.close());
    return world;
  };
  return net;
}

const event = (data) => ({ t: "event", name: "e", data });

test("after 1.5 s of refused upgrades and unanswered posts it is back on WebSocket within 2.1 s", async (t) => {
  const net = network(t);
  const world = await net.join();
  Object.assign(net, { sockets: "refuse", posts: "swallow" });
  net.opened[0].onclose();
  await net.wait(1500);
  assert.deepEqual([world.state, net.requests.length], ["reconnecting", 1]);
  Object.assign(net, { sockets: "open", posts: "answer" });
  await net.wait(600);
  assert.deepEqual([world.state, world.transport], ["connected", "websocket"]);
});

test("on HTTP alone, an unanswered join or post is repeated after 2 s", async (t) => {
  const net = network(t);
  const world = await net.join({ transport: "http" });
  const outage = async (begin) => {
    net.posts = "swallow";
    await begin();
    await net.wait(1500);
    net.posts = "answer";
    await net.wait(700);
  };
  await outage(() => net.push({ t: "error", code: "unavailable", fatal: true, retry: true }));
  assert.equal(world.state, "connected");
  await outage(() => world.setInput({ held: ["run"] }));
  world.setInput({});
  await settle();
  assert.deepEqual(net.requests.flatMap(({ number }) => number ?? []), ["1", "1", "2"]);
  assert.deepEqual([net.posted.length, net.opened.length], [2, 0]);
});

/** Joins by HTTP, and lets the next WebSocket open and join. */
async function upgrading(t, meanwhile = () => {}) {
  const net = network(t);
  net.sockets = "refuse";
  const world = await net.join();
  const log = [];
  world.onEvent("e", (data) => log.push(data));
  world.onState((state) => log.push(state));
  await net.wait(1000);
  assert.equal(world.transport, "http");
  const before = meanwhile(world);
  net.sockets = "open";
  await net.wait(1000);
  assert.deepEqual([net.opened.length, net.posted.at(-1)], [1, { t: "ping" }]);
  return { net, world, log, before, socket: net.opened[0] };
}

test("it moves from HTTP to a WebSocket with no event or result lost or repeated", async (t) => {
  const { net, world, log, before, socket } = await upgrading(t, (world) => {
    world.setInput({ held: ["run"] });
    return world.command("p.before");
  });
  const during = world.command("p.during");
  socket.push(event(2), event(3), diff(2));
  await net.push(event(1), event(2), { t: "pong" }, event(3), event(4), diff(2), diff(3));
  assert.equal(world.transport, "http");
  socket.push(event(4));
  await net.push(event(5), { t: "result", id: 1, value: "a" }, event(6));
  socket.push(diff(3), event(5), event(6), baseline({}, { revision: 4 }), event(6), { t: "result", id: 2, value: "b" });
  assert.deepEqual([await before, await during, log], ["a", "b", [1, 2, 3, 4, 5, 6, 6]]);
  await settle();
  assert.deepEqual([world.transport, world.revision, net.requests.at(-1).method], ["websocket", 4, "DELETE"]);
  assert.deepEqual(socket.sent.map((frame) => frame.name ?? frame.t), ["join", "resync", "input", "p.during", "input"]);
});

for (const [mishap, happen] of Object.entries({
  "the WebSocket closes": (socket) => socket.onclose(),
  "no pong comes": (_, net) => net.wait(1600),
})) {
  test(`if ${mishap} during the move, play goes on by HTTP`, async (t) => {
    const { net, world, log, socket } = await upgrading(t);
    world.command("p.during").catch(() => {});
    net.sockets = "refuse";
    await happen(socket, net);
    await net.push(event(1));
    assert.deepEqual([world.transport, log, net.posted.at(-1).name, socket.closed], ["http", [1], "p.during", true]);
  });
}

test("being replaced by its own WebSocket is no reason to stop", async (t) => {
  const { net, world, log } = await upgrading(t);
  await net.push({ t: "error", code: "replaced", fatal: true });
  await net.wait(200);
  assert.deepEqual([log, world.transport], [["reconnecting", "connected"], "websocket"]);
});
