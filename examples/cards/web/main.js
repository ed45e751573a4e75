import { Client, GameError } from "gameserver-client";
import { element, write } from "./dom.js";
import { showLobby } from "./lobby.js";
import { showMatch } from "./match.js";

/** @import { World } from "gameserver-client" */

const RETRY_MS = 1000;

/** Joins the tab's match, or else the lobby. Each tab has its own sessionStorage, and so is its own player. */
async function enter() {
  const match = sessionStorage.getItem("match");
  try {
    const client = new Client(".", { token: sessionStorage.getItem("token") ?? undefined });
    if (!client.token) sessionStorage.setItem("token", (await client.guest()).token);
    show(await (match ? client.join("match", match) : client.join("lobby", "main")));
  } catch (error) {
    if (!(error instanceof GameError)) throw error;
    recover(error);
  }
}

/** @param {GameError} error Why a join failed, or a stay ended. */
function recover(error) {
  if (error.code === "replaced") return write("notice", "You are playing in another tab.");
  if (error.code === "unauthorized") sessionStorage.removeItem("token");
  const matchIsGone = !error.retry && sessionStorage.getItem("match");
  if (matchIsGone) sessionStorage.removeItem("match");
  write("notice", matchIsGone ? "That match is over." : error.message);
  setTimeout(enter, RETRY_MS);
}

/** @param {World} world It follows transfers and reconnects by itself, even across a server restart. */
function show(world) {
  /** @type {(name: string, input?: object) => void} */
  const command = (name, input) => {
    write("notice", "");
    world.command(name, input).catch((error) => write("notice", error.message));
  };
  const showScreen = () => {
    for (const kind of ["lobby", "match"]) element(kind).hidden = kind !== world.kind;
  };
  write("notice", "");
  showLobby(world, command);
  showMatch(world, command);
  showScreen();

  world.onUpdate(showScreen);
  world.onTransfer(({ kind, name }) => sessionStorage.setItem("match", kind === "match" ? name : ""));
  world.onState((state, error) => {
    if (state === "closed" && error) recover(error);
    else write("notice", state === "reconnecting" && error?.code !== "transferred" ? "Reconnecting…" : "");
  });
  element("leave").onclick = async () => {
    element("match").hidden = true;
    sessionStorage.removeItem("match");
    await world.leave();
    enter();
  };
}

enter();
