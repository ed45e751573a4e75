import { onKey } from "./keys.js";
import { button, element, report, watch } from "./ui.js";

/** @typedef {import("gameserver-client").World} World */
/** @typedef {{type: string, text?: string, speakerLabel?: string, action?: boolean, options?: {id: string, prompt: {text: string}}[]}} Step */

const flow = "maud";

/** @param {World} world */
export function showQuest(world) {
  const progress = world.table("quest.progress");
  watch([progress], () => (element("task").textContent = describe(progress.rows.get(world.user))));

  // The conversation is drawn from its table, so it is still there after a reload.
  const flows = world.table("dialogue.flows");
  watch([flows], () => showStep(world, [...flows.rows.values()].find((row) => row.flow === flow)?.step));

  onKey(({ code }) => {
    if (code === "KeyE") act(world).catch(report);
  });
}

/** @param {{hens_left: number, paid: boolean} | undefined} progress */
function describe(progress) {
  if (!progress) return "Talk to Maud (E).";
  if (progress.hens_left > 0) return `Catch hens (E): ${progress.hens_left} to go.`;
  return progress.paid ? "Maud has paid you." : "Go back to Maud.";
}

/**
 * @param {World} world
 * @param {Step | null | undefined} step
 */
function showStep(world, step) {
  if (step === null || (step && isUnseen(step))) return; // The next line is on its way.
  element("talk").hidden = !step || step.type === "end";
  if (step?.type === "line" || step?.type === "text") {
    element("speaker").textContent = step.speakerLabel ?? "";
    element("line").textContent = step.text ?? "";
    element("answers").replaceChildren(button("Go on (E)", () => advance(world)));
  } else if (step?.options) {
    const answers = step.options.map(({ id, prompt }) =>
      button(prompt.text, async () => {
        await world.command("dialogue.choose", { flow, option: id });
        await advance(world);
      }),
    );
    element("answers").replaceChildren(...answers);
  }
}

/**
 * Game events and stage directions are not for players.
 * @param {Step} step
 */
function isUnseen(step) {
  return step.type === "gameEvent" || step.action;
}

/**
 * Goes to the next step that there is something to show for.
 * @param {World} world
 */
async function advance(world) {
  /** @type {Step} */
  let step;
  do step = await world.command("dialogue.advance", { flow });
  while (isUnseen(step));
}

/**
 * Goes on with the conversation, or else turns to whoever is nearest: Maud or a
 * hen. The server decides whether they are in reach.
 * @param {World} world
 */
async function act(world) {
  if (!element("talk").hidden) return advance(world);

  const bodies = world.table("motion.bodies").rows;
  const [me, maud] = [bodies.get(world.user), bodies.get("npc:maud")];
  const hunting = world.table("quest.progress").rows.get(world.user)?.hens_left > 0;
  let nearest = { id: 0, distance: maud ? Math.hypot(maud.x - me.x, maud.z - me.z) : Infinity };
  for (const [id, hen] of world.table("objectsim.objects").rows) {
    const distance = Math.hypot(hen.x - me.x, hen.y - me.z);
    if (hunting && distance < nearest.distance) nearest = { id: Number(id), distance };
  }
  if (nearest.id) return world.command("quest.catch", { id: nearest.id });
  await world.command("quest.talk");
  await advance(world);
}
