// How the load generator speaks to Colyseus.
import { Decoder } from "@colyseus/schema";
import { states } from "./states.mjs";

const JOIN_ROOM = 10, ROOM_DATA = 13, ROOM_STATE = 14, PATCH = 15;

/** @type {import("../load/load.mjs").Protocol} */
export default {
  matches: true,
  async locate({ port, workload }) {
    const response = await fetch(`http://127.0.0.1:${port}/matchmake/joinOrCreate/${workload.name}`,
      { method: "POST", headers: { "content-type": "application/json" }, body: "{}" });
    if (!response.ok) throw new Error(`matchmake: ${response.status} ${await response.text()}`);
    const seat = await response.json();
    return { path: `${seat.processId}/${seat.roomId}?sessionId=${seat.sessionId}`, room: seat.roomId };
  },
  async play(socket, { workload, decodes, tally }) {
    const decoder = decodes ? new Decoder(new states[workload.name]()) : undefined;
    socket.on("message", (frame) => {
      if (frame[0] === JOIN_ROOM) return socket.send(Buffer.of(JOIN_ROOM));
      if (frame[0] === PATCH) tally.frame(frame);
      if (frame[0] === PATCH || frame[0] === ROOM_STATE) decoder?.decode(frame, { offset: 1 });
    });
    return {
      // Message type 0, then the MessagePack array [int8 dx, int8 dz].
      steer: (dx, dz) => socket.send(Buffer.of(ROOM_DATA, 0, 0x92, 0xd0, dx, 0xd0, dz)),
      entities: () => [...(decoder?.state.entities?.values() ?? [])],
    };
  },
};
