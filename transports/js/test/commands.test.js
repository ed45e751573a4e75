import assert from "node:assert/strict";
import { test } from "node:test";
import { Commands } from "../commands.js";

test("bytes go as they were at the call, in the form that each connection takes", async () => {
  const [commands, sent] = [new Commands(), []];
  const buffer = Uint8Array.of(9, 255, 0, 9);
  const result = commands.call("a.b", buffer.subarray(1, 3), { key: "k" });
  buffer.fill(7);
  for (const [binary, features] of [[true, ["binary_commands"]], [true, undefined], [false, ["binary_commands"]]]) {
    commands.attach({ binary, features, send: (frame) => sent.push(frame) });
    commands.detach();
  }
  const json = `{"t":"command","id":1,"name":"a.b","input":"/wA=","key":"k"}`;
  assert.deepEqual(sent, [Uint8Array.of(4, 1, 3, 97, 46, 98, 1, 107, 255, 0), json, json]);
  commands.settle({ id: 1, value: "done" });
  assert.equal(await result, "done");
});

test("a buffer and every view of one are bytes", () => {
  const [commands, sent] = [new Commands(), []];
  commands.attach({ binary: false, send: (frame) => sent.push(JSON.parse(frame).input) });
  const { buffer } = Uint8Array.of(0, 0, 128, 63);
  for (const input of [buffer, new DataView(buffer), new Float32Array(buffer), new Uint8Array(0)]) {
    commands.call("a.b", input, {});
    commands.settle({ id: sent.length });
  }
  assert.deepEqual(sent, ["AACAPw==", "AACAPw==", "AACAPw==", ""]);
});
