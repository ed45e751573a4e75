import { watchKeys } from "gameserver-client";
import { element } from "./ui.js";

const directions = {
  KeyW: "north", KeyA: "west", KeyS: "south", KeyD: "east",
  ArrowUp: "north", ArrowLeft: "west", ArrowDown: "south", ArrowRight: "east",
};

/** The part of the stick's radius in which a thumb rests without walking. */
const deadZone = 0.25;

/**
 * Calls action for each key pressed, unless the player is typing.
 * @param {(event: KeyboardEvent) => void} action
 */
export function onKey(action) {
  addEventListener("keydown", (event) => {
    const typing = event.target instanceof HTMLInputElement;
    if (!typing && !event.repeat && !event.ctrlKey && !event.metaKey) action(event);
  });
}

/**
 * The keys or the stick choose a heading, and the body walks forward along it.
 * @param {import("gameserver-client").World} world
 */
export function walk(world) {
  /** @type {(x: number, z: number) => void} */
  const steer = (x, z) => world.setInput(Math.hypot(x, z) > deadZone ? { held: ["moveForward"], heading: Math.atan2(x, z) } : {});

  watchKeys(directions, (held) => {
    const [north, west, south, east] = ["north", "west", "south", "east"].map((way) => Number(held.includes(way)));
    steer(east - west, south - north);
  });
  watchStick(element("stick"), steer);
}

/**
 * @param {HTMLElement} stick
 * @param {(x: number, y: number) => void} onChange Gets the thumb's place within the unit circle.
 */
function watchStick(stick, onChange) {
  /** @type {number | undefined} */
  let thumb;
  /** @type {typeof onChange} */
  const push = (x, y) => {
    stick.style.cssText = `--x: ${x}; --y: ${y}`;
    onChange(x, y);
  };
  const release = () => {
    thumb = undefined;
    push(0, 0);
  };
  /** @param {PointerEvent} event */
  const move = ({ pointerId, clientX, clientY }) => {
    if (pointerId !== thumb) return;
    const { left, top, width } = stick.getBoundingClientRect();
    const [x, y] = [(2 * (clientX - left)) / width - 1, (2 * (clientY - top)) / width - 1];
    const reach = Math.max(1, Math.hypot(x, y));
    push(x / reach, y / reach);
  };
  stick.onpointerdown = (event) => {
    stick.setPointerCapture((thumb = event.pointerId));
    move(event);
  };
  stick.onpointermove = move;
  stick.onpointerup = stick.onpointercancel = ({ pointerId }) => pointerId === thumb && release();
  stick.oncontextmenu = (event) => event.preventDefault();
  for (const type of ["blur", "pagehide"]) addEventListener(type, release);
}
