import { byId, element } from "./hud.js";
import { colourOf, nameOf } from "./names.js";

const MAX_MESSAGES = 50;
const BUBBLE_MS = 6000;

/** The chat box, and what each player has just said. */
export class Chat {
  /** @type {Map<string, {text: string}>} */
  bubbles = new Map();
  #words = /** @type {HTMLInputElement} */ (byId("words"));

  /** @param {(text: string) => Promise<boolean>} send Says whether the message went. */
  constructor(send) {
    if (matchMedia("(pointer: coarse)").matches) this.#words.placeholder = "Tap to chat";
    byId("say").addEventListener("submit", async (event) => {
      event.preventDefault();
      const text = this.#words.value.trim();
      this.#words.value = "";
      this.#words.blur();
      if (text && !(await send(text))) this.#words.value ||= text;
    });
    this.#words.addEventListener("keydown", (event) => event.key === "Escape" && this.#words.blur());
  }

  focus() {
    this.#words.focus();
  }

  /** @param {{from: string, text: string}} message */
  hear({ from, text }) {
    const log = byId("messages");
    const item = element("li", element("b", nameOf(from)), element("bdi", text));
    item.style.setProperty("--colour", colourOf(from, 76));
    log.append(item);
    if (log.childElementCount > MAX_MESSAGES) log.firstElementChild?.remove();
    log.scrollTop = log.scrollHeight;

    const bubble = { text };
    this.bubbles.set(from, bubble);
    setTimeout(() => this.bubbles.get(from) === bubble && this.bubbles.delete(from), BUBBLE_MS);
  }
}
