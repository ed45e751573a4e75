// Draws the world from above, around the player: x runs right and z down.
import { Interpolator } from "gameserver-client";
import { drawGround, drawHen, drawHouse, drawPerson, drawWeather } from "./art.js";
import { element, nameOf } from "./ui.js";

const pixelsPerUnit = 38;
const leastUnitsAcross = 13;
const sight = 14; // The visibility radius in gameserver.yaml.

/** @param {import("gameserver-client").World} world */
export function showScene(world) {
  const canvas = /** @type {HTMLCanvasElement} */ (element("view"));
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  const bodies = new Interpolator(world, "motion.bodies");
  const hens = new Interpolator(world, "objectsim.objects", { fields: ["x", "y"], angles: [] });
  /** @type {(table: string, key: string) => any} */
  const row = (table, key) => world.table(table).rows.get(key);

  requestAnimationFrame(function frame(now) {
    requestAnimationFrame(frame);
    const me = bodies.get(world.user);
    if (!me) return;

    // Setting the size also clears the canvas.
    canvas.width = innerWidth * devicePixelRatio;
    canvas.height = innerHeight * devicePixelRatio;
    const scale = Math.min(pixelsPerUnit, Math.min(innerWidth, innerHeight) / leastUnitsAcross) * devicePixelRatio;
    pen.setTransform(scale, 0, 0, scale, canvas.width / 2 - me.x * scale, canvas.height / 2 - me.z * scale);

    const level = row("motion.level", "level");
    const weather = row("weather.sky", "today")?.kind;
    drawGround(pen, level.bounds, row("objectsim.board", "board"), weather);
    for (const box of level.boxes) drawHouse(pen, box);
    for (const hen of hens.all().values()) drawHen(pen, hen, now);
    for (const [key, body] of [...bodies.all()].sort(([, a], [, b]) => a.z - b.z)) {
      const look = key === "npc:maud" ? { name: "Maud", coat: "#8a5fa8", hat: "bonnet" }
        : key === world.user ? { name: "You", coat: "#d9553f" }
        : { name: nameOf(key), coat: "#3f7fc2" };
      drawPerson(pen, body, { hat: row("shop.hats", key)?.name, ...look });
    }
    drawWeather(pen, level.bounds, weather, now);

    // Dusk hides the edge beyond which the server sends nobody.
    const dusk = pen.createRadialGradient(me.x, me.z, sight - 4, me.x, me.z, sight + 2);
    dusk.addColorStop(0, "#1c302400");
    dusk.addColorStop(1, "#1c302488");
    pen.fillStyle = dusk;
    pen.fillRect(me.x - 100, me.z - 100, 200, 200);
  });
}
