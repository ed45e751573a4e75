import { Client, GameError } from "gameserver-client";
import { element, write } from "./dom.js";
import { showLobby } from "./lobby.js";
import { showMatch } from "./match.js";

/** @import { World } from "gameserver-client" */
/** @typedef {(name: string, input?: object, key?: string) => Promise<void>} Command Tells the player if it fails. */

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
  const stale = error.code === "unauthorized";
  if (stale) sessionStorage.removeItem("token");
  const matchIsGone = !error.retry && sessionStorage.getItem("match");
  if (matchIsGone) sessionStorage.removeItem("match");
  write("notice", matchIsGone ? "That match is over." : stale ? "Connecting…" : error.message);
  setTimeout(enter, RETRY_MS);
}

/** @param {World} world It follows transfers and reconnects by itself, even across a server restart. */
function show(world) {
  /** @type {Command} */
  const command = async (name, input, key) => {
    if (world.state === "connected") write("notice", "");
    await world.command(name, input, { key }).catch((error) => write("notice", error.message));
  };
  const showScreen = () => {
    for (const kind of ["lobby", "match"]) element(kind).hidden = kind !== world.kind;
  };
  /** @param {{kind: string, name: string}} place */
  const remember = ({ kind, name }) => sessionStorage.setItem("match", kind === "match" ? name : "");
  write("notice", "");
  showLobby(world, command);
  showMatch(world, command);
  showScreen();
  remember(world);

  world.onUpdate(showScreen);
  world.onTransfer(remember);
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

// The second click of a double click would land on whatever the first one brought: another card, or Cancel.
addEventListener("click", (event) => {
  if (event.detail < 2 || !(event.target instanceof HTMLButtonElement)) return;
  event.preventDefault();
  event.stopPropagation();
}, { capture: true });

enter();
