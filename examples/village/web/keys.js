/** @type {Record<string, [x: number, z: number]>} */
const directions = {
  KeyW: [0, -1], KeyA: [-1, 0], KeyS: [0, 1], KeyD: [1, 0],
  ArrowUp: [0, -1], ArrowLeft: [-1, 0], ArrowDown: [0, 1], ArrowRight: [1, 0],
};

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
 * The keys choose a heading, and the body walks forward along it.
 * @param {import("gameserver-client").World} world
 */
export function walkWithKeys(world) {
  /** @type {Set<string>} */
  const down = new Set();

  function steer() {
    let [x, z] = [0, 0];
    for (const code of down) {
      x += directions[code][0];
      z += directions[code][1];
    }
    world.setInput(x || z ? { held: ["moveForward"], heading: Math.atan2(x, z) } : {});
  }

  onKey(({ code }) => {
    if (code in directions) down.add(code);
    steer();
  });
  addEventListener("keyup", ({ code }) => {
    down.delete(code);
    steer();
  });
  for (const type of ["blur", "pagehide"]) addEventListener(type, () => {
    down.clear();
    steer();
  });
}
