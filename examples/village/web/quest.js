import { onKey } from "./controls.js";
import { Talk } from "./talk.js";
import { element, report, watch } from "./ui.js";

/** @typedef {import("gameserver-client").World} World */

/** @param {World} world */
export function showQuest(world) {
  const progress = world.table("quest.progress");
  watch([progress], () => (element("task").textContent = describe(progress.rows.get(world.user))));

  const talk = new Talk(world);
  onKey(({ code }) => code === "KeyE" && act(world, talk).catch(report));
  // A second finger makes no click, and the first may be on the stick.
  element("act").onpointerdown = () => element("talk").hidden && act(world, talk).catch(report);
}

/** @param {{hens_left: number, paid: boolean} | undefined} progress */
function describe(progress) {
  if (!progress) return "Talk to Maud.";
  if (progress.hens_left > 0) return `Catch hens: ${progress.hens_left} to go.`;
  return progress.paid ? "Maud has paid you." : "Go back to Maud.";
}

/**
 * Goes on with the conversation, or else turns to whoever is nearest: Maud or a
 * hen. The server decides whether they are in reach.
 * @param {World} world
 * @param {Talk} talk
 */
async function act(world, talk) {
  if (talk.open) return talk.goOn();

  const bodies = world.table("motion.bodies").rows;
  const [me, maud] = [bodies.get(world.user), bodies.get("npc:maud")];
  const hunting = world.table("quest.progress").rows.get(world.user)?.hens_left > 0;
  let nearest = { id: 0, distance: maud ? Math.hypot(maud.x - me.x, maud.z - me.z) : Infinity };
  for (const [id, hen] of world.table("objectsim.objects").rows) {
    const distance = Math.hypot(hen.x - me.x, hen.y - me.z);
    if (hunting && distance < nearest.distance) nearest = { id: Number(id), distance };
  }
  return nearest.id ? world.command("quest.catch", { id: nearest.id }) : talk.start();
}
