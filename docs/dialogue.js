// The example of dialogue.md, here for tsc to check.

/**
 * @param {import("gameserver-client").World} world
 * @param {(speaker: string | undefined, text: string) => Promise<void>} show
 * @param {(options: {id: string, eligible: boolean}[]) => Promise<string>} ask Gives the id of the player's pick.
 */
export async function talk(world, show, ask) {
  const flow = "host";
  await world.command("dialogue.open", { flow, scene: "bar" });
  for (;;) {
    const step = await world.command("dialogue.advance", { flow });
    if (step.type === "end") break;
    if (step.type === "choice") await world.command("dialogue.choose", { flow, option: await ask(step.options) });
    else if (step.text && !step.action) await show(step.speakerLabel, step.text);
  }
}
