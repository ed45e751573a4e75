// How the load generator speaks to the floor, whose frames hold nothing to decode.

/** @type {import("./load.mjs").Protocol} */
export default {
  locate: async (_, room) => ({ path: String(room), room }),
  async play(socket, { tally }) {
    socket.on("message", (/** @type {Buffer} */ frame) => tally.frame(frame));
    // The bytes that Colyseus is sent.
    return { steer: (dx, dz) => socket.send(Buffer.of(13, 0, 0x92, 0xd0, dx, 0xd0, dz)), entities: () => [] };
  },
};
