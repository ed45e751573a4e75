/**
 * Keys by position, so that every layout has the same shape under the hand.
 * @type {Record<string, string>}
 */
const ACTIONS = {
  KeyW: "moveForward",
  ArrowUp: "moveForward",
  KeyS: "moveBack",
  ArrowDown: "moveBack",
  KeyA: "turnLeft",
  ArrowLeft: "turnLeft",
  KeyD: "turnRight",
  ArrowRight: "turnRight",
  KeyQ: "moveLeft",
  KeyE: "moveRight",
  ShiftLeft: "sprint",
  ShiftRight: "sprint",
  Space: "jump",
};

/** Turns keys into the motion plugin's actions, and into shortcuts. */
export class Keyboard {
  /** @type {Set<string>} */
  #down = new Set();
  #onChange;

  /**
   * @param {() => void} onChange Called when `held` may have changed.
   * @param {Record<string, () => void>} shortcuts By key code.
   */
  constructor(onChange, shortcuts) {
    this.#onChange = onChange;
    addEventListener("keydown", (event) => {
      if (!isForTheGame(event) || !(event.code in ACTIONS || event.code in shortcuts)) return;
      event.preventDefault();
      if (event.code in ACTIONS) {
        this.#down.add(event.code);
        onChange();
      } else if (!event.repeat) shortcuts[event.code]();
    });
    addEventListener("keyup", (event) => {
      // macOS reports no release for a key that is let go while Command is down.
      if (event.key === "Meta") this.#releaseAll();
      if (this.#down.delete(event.code)) onChange();
    });
    addEventListener("blur", () => this.#releaseAll());
    addEventListener("pagehide", () => this.#releaseAll());
    addEventListener("contextmenu", () => this.#releaseAll());
    addEventListener("focusin", (event) => event.target instanceof HTMLInputElement && this.#releaseAll());
  }

  get held() {
    return [...new Set(Array.from(this.#down, (code) => ACTIONS[code]))];
  }

  #releaseAll() {
    this.#down.clear();
    this.#onChange();
  }
}

/** @param {KeyboardEvent} event */
function isForTheGame({ target, code, ctrlKey, metaKey, altKey }) {
  if (ctrlKey || metaKey || altKey || target instanceof HTMLInputElement) return false;
  const onControl = target instanceof HTMLButtonElement || target instanceof HTMLAnchorElement;
  return !(onControl && (code === "Enter" || code === "Space"));
}
