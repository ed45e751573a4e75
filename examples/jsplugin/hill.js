// King of the hill: whoever last sent hill.claim scores every tick.

import { json, serve } from "./serve.js";

const BY_PLAYER = 1;
let pointsPerTick = 1n;

serve({
  declaration: {
    name: "hill",
    version: "1.0.0",
    tables: [
      { name: "hill.scores", fields: [{ name: "points", type: "int" }], audience: "everyone", keep: "world", version: 1 },
      { name: "hill.crown", fields: [{ name: "holder", type: "text" }], audience: "everyone", keep: "world", version: 1 },
    ],
    commands: [{ name: "hill.claim", callers: BY_PLAYER }],
    ticks: true,
  },

  configure({ points_per_tick = 1, ...unknown }) {
    const [typo] = Object.keys(unknown);
    if (typo) return { path: [typo], message: "unknown key" };
    const whole = typeof points_per_tick === "bigint" || Number.isInteger(points_per_tick);
    if (!whole) return { path: ["points_per_tick"], message: "expected a whole number" };
    pointsPerTick = BigInt(points_per_tick);
  },

  handle(world, item) {
    const [scores, crown] = world.tables;
    const holder = crown.get("crown")?.holder;
    switch (item.kind) {
      case "JOIN":
        scores.set(item.member.user, { points: 0 });
        break;
      case "LEAVE":
        scores.delete(item.member.user);
        if (holder === item.member.user) crown.delete("crown");
        break;
      case "COMMAND":
        // Refuse before writing: the server takes nothing back for a command that fails.
        if (holder === item.user) return { error: { code: "already_king", message: "you hold the crown" } };
        crown.set("crown", { holder: item.user });
        world.broadcast("hill.crowned", { user: item.user });
        return { value: json({ from: holder ?? null }) };
      case "TICK":
        if (holder) scores.set(holder, { points: BigInt(scores.get(holder)?.points ?? 0) + pointsPerTick });
    }
  },
});
