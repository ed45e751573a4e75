import { Client, GameError } from "gameserver-client";
import { showChat } from "./chat.js";
import { walk } from "./controls.js";
import { showQuest } from "./quest.js";
import { showScene } from "./scene.js";
import { showShop } from "./shop.js";
import { element, watch } from "./ui.js";

/** Comes back as the guest of the last visit. Each `?player=` keeps a guest of its own. */
async function join() {
  const slot = `village:${new URLSearchParams(location.search).get("player") ?? ""}`;
  const token = localStorage.getItem(slot);
  if (token) {
    try {
      return await new Client(".", { token }).join("village", "main");
    } catch (error) {
      if (!(error instanceof GameError && error.code === "unauthorized")) throw error;
    }
  }
  const client = new Client(".");
  localStorage.setItem(slot, (await client.guest()).token);
  return client.join("village", "main");
}

/** Waits for a server that is starting, or has no room just now. */
async function joinWhenPossible() {
  for (;;) {
    try {
      return await join();
    } catch (error) {
      status.textContent = `Could not join: ${/** @type {Error} */ (error).message}`;
      if (!(error instanceof GameError && error.retry)) throw error;
      await new Promise((resolve) => setTimeout(resolve, 1000));
    }
  }
}

const status = element("status");
const world = await joinWhenPossible();

status.textContent = "";
world.onState((state, error) => {
  if (state !== "closed") status.textContent = state === "connected" ? "" : "Reconnecting…";
  else if (error?.code === "unauthorized") location.reload(); // The token is stale, and join makes a new guest.
  else status.textContent = `Disconnected: ${error?.message}. Reload to come back.`;
});

const sky = world.table("weather.sky");
watch([sky], () => {
  const today = sky.rows.get("today");
  element("sky").textContent = today ? `Day ${today.day}: ${today.kind}` : "";
});

walk(world);
showScene(world);
showQuest(world);
showShop(world);
showChat(world);
