import { Client } from "gameserver-client";
import { complain, element, field, write } from "./dom.js";
import { play } from "./game.js";
import { LaggySocket } from "./lag.js";
import { joinParty, showBest, showParty } from "./lobby.js";

// The browser keeps a player for each `?player=` number.
const player = Number(new URLSearchParams(location.search).get("player")) || 1;
const client = new Client(".", { player: String(player), WebSocket: LaggySocket });
let inRound = false;

/** @param {"lobby" | "game"} screen */
function show(screen) {
  for (const id of ["lobby", "game"]) element(id).hidden = id !== screen;
  if (screen === "lobby") showBest(client);
}

/** @param {Promise<import("gameserver-client").World>} joining The arena. The player stays in the party meanwhile. */
async function playRound(joining) {
  inRound = true;
  try {
    const world = await joining;
    world.command("arena.rename", { name: field("name").value }).catch(complain);
    show("game");
    await play(world);
  } finally {
    inRound = false;
    show("lobby");
  }
}

async function start() {
  await client.signIn();
  const party = await joinParty(client);
  const seat = (await client.me()).worlds.find(({ kind }) => kind === "arena");
  write("notice", "");
  showParty(party, player);

  function followParty() {
    const match = party.table("party.members").rows.get(party.user)?.match;
    if (match && !inRound) playRound(client.follow(party)).catch(complain);
  }
  followParty();
  if (seat && !inRound) playRound(client.join("arena", seat.name)).catch(complain);
  if (!inRound) show("lobby");
  party.onUpdate(followParty);
  party.onState((state, error) => {
    if (state === "closed") write("notice", `${error?.message ?? "The party has closed"}. Reload to play on.`);
    else write("notice", state === "reconnecting" ? "Reconnecting…" : "");
  });
}

addEventListener("hashchange", () => location.reload());
start().catch(complain);
