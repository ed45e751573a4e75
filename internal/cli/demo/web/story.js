import { byId, element, notify } from "./hud.js";
import { KEEPER } from "./names.js";

/** @import { World } from "gameserver-client" */

/**
 * @typedef {object} Step What dialogue.advance gives.
 * @property {"line" | "text" | "gameEvent" | "choice" | "end"} type
 * @property {string} [text]
 * @property {string} [speakerLabel]
 * @property {boolean} [action] A stage direction, which is not for players.
 * @property {{id: string, eligible: boolean, prompt: {text: string}}[]} [options]
 */

const flow = "keeper";
/** Along the ground, so that a player whom the keeper throws stays in the conversation. */
const EARSHOT = 4.5;

/** The conversation with the keeper. The server runs the story; this shows its steps. */
export class Story {
  /** @type {World | undefined} */
  #world;
  #open = false;
  #waiting = false;

  /**
   * Offers the conversation near the keeper, and ends it when the player walks off.
   * @param {World} world
   */
  update(world) {
    const { rows } = world.table("motion.bodies");
    const [me, keeper] = [rows.get(world.user), rows.get(KEEPER)];
    const near = me && keeper && Math.hypot(me.x - keeper.x, me.z - keeper.z) < EARSHOT;
    if (!near || world.user !== this.#world?.user) this.close();
    this.#world = world;
    byId("talk").hidden = !near || this.#open;
  }

  /** Starts the conversation, or takes its only option. */
  proceed() {
    if (this.#open) {
      if (byId("options").childElementCount === 1) this.pick(0);
    } else if (!byId("talk").hidden) {
      this.#open = true;
      this.#advance("dialogue.open");
    }
  }

  /** @param {number} index */
  pick(index) {
    if (this.#open) byId("options").querySelectorAll("button")[index]?.click();
  }

  close() {
    this.#open = false;
    byId("story").hidden = true;
  }

  /**
   * Runs a command, if one is given, and shows the next step that has something to show.
   * @param {string} [command]
   * @param {object} [input]
   */
  async #advance(command, input) {
    const world = this.#world;
    if (!world || this.#waiting) return;
    this.#waiting = true;
    try {
      if (command) await world.command(command, { flow, ...input });
      /** @type {Step} */
      let step;
      do step = await world.command("dialogue.advance", { flow });
      while (step.type === "gameEvent" || step.action);
      if (step.type === "end") this.close();
      else if (this.#open) this.#show(step);
    } catch (error) {
      this.close();
      notify(/** @type {Error} */ (error).message);
    } finally {
      this.#waiting = false;
    }
  }

  /** @param {Step} step */
  #show({ text = "", speakerLabel = "", options }) {
    // A choice keeps the line that led to it.
    if (!options) [byId("speaker").textContent, byId("line").textContent] = [speakerLabel, text];
    const buttons = options?.map(({ id, eligible, prompt }, i) => {
      const choice = button(String(i + 1), prompt.text, () => this.#advance("dialogue.choose", { option: id }));
      choice.disabled = !eligible;
      return choice;
    });
    byId("options").replaceChildren(...(buttons ?? [button("F", "Continue", () => this.#advance())]));
    byId("story").hidden = false;
  }
}

/**
 * @param {string} key
 * @param {string} label
 * @param {() => void} onClick
 */
function button(key, label, onClick) {
  const made = element("button", element("kbd", key), label);
  // The second click of a double click would answer the next step.
  made.addEventListener("click", ({ detail }) => detail > 1 || onClick());
  return made;
}
