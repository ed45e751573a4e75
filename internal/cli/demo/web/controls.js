import { watchKeys } from "gameserver-client";
import { byId } from "./hud.js";

/** Keys by position, so that every layout has the same shape under the hand. */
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

/** How far the stick is pushed to walk or turn, and to sprint, where its rim is 1. */
const [NUDGE, SHOVE] = [0.35, 0.9];

/** Turns the keyboard, the stick and the jump button into the motion plugin's actions. */
export class Controls {
  /** @type {Record<string, string[]>} */
  #held = {};

  /** @param {() => void} onChange Called when `held` may have changed. */
  constructor(onChange) {
    /** @type {(source: string, actions: string[]) => void} */
    const hold = (source, actions) => {
      this.#held[source] = actions;
      onChange();
    };
    watchKeys(ACTIONS, (actions) => hold("keys", actions));
    watchFinger(byId("jump"), (at) => hold("button", at ? ["jump"] : []));
    const stick = byId("stick");
    watchFinger(stick, ({ x, y } = { x: 0, y: 0 }) => {
      stick.style.cssText = `--x: ${x}; --y: ${y}`;
      const wanted = { moveForward: y < -NUDGE, sprint: y < -SHOVE, moveBack: y > NUDGE, turnLeft: x < -NUDGE, turnRight: x > NUDGE };
      hold("stick", Object.entries(wanted).flatMap(([action, on]) => (on ? [action] : [])));
    });
  }

  get held() {
    return [...new Set(Object.values(this.#held).flat())];
  }
}

/**
 * Follows one finger on a round control.
 * @param {HTMLElement} control
 * @param {(at?: {x: number, y: number}) => void} onChange Gets the place within the unit circle, or nothing on release.
 */
function watchFinger(control, onChange) {
  /** @type {number | undefined} */
  let finger;
  const release = () => {
    finger = undefined;
    onChange();
  };
  /** @param {PointerEvent} event */
  const move = ({ pointerId, clientX, clientY }) => {
    if (pointerId !== finger) return;
    const { left, top, width } = control.getBoundingClientRect();
    const [x, y] = [(2 * (clientX - left)) / width - 1, (2 * (clientY - top)) / width - 1];
    const reach = Math.max(1, Math.hypot(x, y));
    onChange({ x: x / reach, y: y / reach });
  };
  control.onpointerdown = (event) => {
    control.setPointerCapture((finger = event.pointerId));
    move(event);
  };
  control.onpointermove = move;
  control.onpointerup = control.onpointercancel = ({ pointerId }) => pointerId === finger && release();
  control.oncontextmenu = (event) => event.preventDefault();
  for (const type of ["blur", "pagehide"]) addEventListener(type, release);
}

/** @param {Record<string, () => void>} shortcuts By key code. None runs while the player types. */
export function watchShortcuts(shortcuts) {
  addEventListener("keydown", (event) => {
    const { target, code } = event;
    if (event.ctrlKey || event.metaKey || event.altKey || target instanceof HTMLInputElement || !(code in shortcuts)) return;
    if (code === "Enter" && target instanceof Element && target.matches("button, a")) return;
    event.preventDefault();
    if (!event.repeat) shortcuts[code]();
  });
}
