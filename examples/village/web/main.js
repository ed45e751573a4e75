import { Client, GameError } from "gameserver-client";
import { showChat } from "./chat.js";
import { walkWithKeys } from "./keys.js";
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

const status = element("status");
const world = await join().catch((error) => {
  status.textContent = `Could not join: ${error.message}`;
  throw error;
});

status.textContent = "";
world.onState((state, error) => {
  if (state === "closed") status.textContent = `Disconnected: ${error?.message}`;
  else status.textContent = state === "connected" ? "" : "Reconnecting…";
});

const sky = world.table("weather.sky");
watch([sky], () => {
  const today = sky.rows.get("today");
  element("sky").textContent = today ? `Day ${today.day}: ${today.kind}` : "";
});

walkWithKeys(world);
showScene(world);
showQuest(world);
showShop(world);
showChat(world);
