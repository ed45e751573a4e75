// How the load generator speaks to gameserver. Clients that decode do so with the JavaScript client's own code.
import { createHmac } from "node:crypto";
import { Decoder } from "../../../transports/js/decode.js";
import { Mirror } from "../../../transports/js/mirror.js";

const [BASELINE, DIFF, INPUT] = [1, 2, 3];
const HAS_POINTER = 2;

/** @type {import("./load.mjs").Protocol} */
export default {
  subprotocol: "gameserver.v1.bin",
  locate: async ({ workload }, room) => ({ path: `v1/worlds/${workload.name}/w${room}/ws`, room }),
  async play(socket, { number, secret, table, decodes, tally }) {
    const state = decodes ? new State() : undefined;
    /** @type {number[]} When each input that is not yet acknowledged was sent. */
    const sentAt = [];
    let seq = 0;
    const joined = new Promise((resolve) => {
      socket.on("message", (/** @type {Buffer} */ frame) => {
        if (frame[0] !== BASELINE && frame[0] !== DIFF) return throwIfError(frame);
        tally.frame(frame);
        state?.apply(frame);
        if (frame[0] === BASELINE) return resolve(undefined);
        const waiting = seq - ackOf(frame);
        while (sentAt.length > waiting) tally.latencies.push(performance.now() - Number(sentAt.shift()));
      });
    });
    // A user id is as long as a Colyseus session id.
    socket.send(JSON.stringify({ t: "join", token: token(secret, `p${String(number).padStart(8, "0")}`) }));
    await joined;
    return {
      steer(dx, dz) {
        sentAt.push(performance.now());
        socket.send(pointerInput(++seq, dx / 100, dz / 100));
      },
      entities: () => [...(state?.mirror.table(table).rows.values() ?? [])],
    };
  },
};

class State {
  decoder = new Decoder();
  mirror = new Mirror();

  /** @param {Buffer} bytes */
  apply(bytes) {
    const frame = /** @type {import("../../../transports/js/decode.js").StateFrame} */ (this.decoder.decode(bytes));
    if (frame.t === "diff" && this.mirror.judge(frame) !== "apply") throw new Error(`diff ${frame.revision} follows a gap`);
    this.mirror.apply(frame);
  }
}

/** @param {Buffer} frame */
function throwIfError(frame) {
  const { t, code, message } = JSON.parse(frame.toString());
  if (t === "error") throw new Error(`${code}: ${message}`);
}

/**
 * The ack is a diff's fourth varint.
 * @param {Buffer} diff
 */
function ackOf(diff) {
  let at = 1;
  for (let skipped = 0; skipped < 3; at++) if (diff[at] < 0x80) skipped++;
  let ack = 0;
  for (let shift = 0; ; shift += 7) {
    ack |= (diff[at] & 0x7f) << shift;
    if (diff[at++] < 0x80) return ack;
  }
}

/**
 * The client's own encoder would make the load generator the bottleneck in large runs.
 * @param {number} seq
 * @param {number} x
 * @param {number} y
 */
function pointerInput(seq, x, y) {
  const frame = Buffer.allocUnsafe(16);
  let at = frame.writeUInt8(INPUT);
  for (; seq >= 0x80; seq >>= 7) frame[at++] = seq | 0x80;
  frame[at++] = seq;
  frame[at++] = HAS_POINTER;
  frame[at++] = 0; // nothing is held
  return frame.subarray(0, frame.writeFloatLE(y, frame.writeFloatLE(x, at)));
}

/**
 * @param {string} secret
 * @param {string} user
 */
function token(secret, user) {
  const signed = [{ alg: "HS256", typ: "JWT" }, { sub: user }].map((part) => Buffer.from(JSON.stringify(part)).toString("base64url")).join(".");
  return `${signed}.${createHmac("sha256", secret).update(signed).digest("base64url")}`;
}
