import { Camera, turnBetween } from "./camera.js";
import { blocks, drawInOrder } from "./depth.js";
import { drawBall, drawKeeper, drawLabel, drawPerson, drawShadow, drawSheep } from "./figures.js";
import { drawCourt, drawGround, drawSky, drawViewRing, extentOf, scenery } from "./landscape.js";
import { colourOf, isPlayer, KEEPER, nameOf } from "./names.js";

/** @import { Extent, Prop } from "./depth.js" */
/** @import { Board, Level } from "./landscape.js" */
/** @import { Ball, Body, Game } from "./session.js" */

/**
 * A row as it is drawn.
 * @template Row
 * @typedef {{row: Row, opacity: number}} Sighting
 */

const FADE_SECONDS = 0.35;
const BODY_RADIUS = 0.3;
const BODY_HEIGHT = 1.8;

/** Draws the game, a frame at a time. */
export class Scene {
  #camera;
  #time = 0;
  /** @type {Map<string, Sighting<Body>>} */
  #bodies = new Map();
  /** @type {Map<string, Sighting<Ball>>} */
  #balls = new Map();
  /** @type {WeakMap<Sighting<Body>, Gait>} */
  #gaits = new WeakMap();

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.#camera = new Camera(/** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d", { alpha: false })));
  }

  /**
   * @param {Game | undefined} game
   * @param {Map<string, {text: string}>} bubbles
   * @param {number} time In seconds.
   */
  draw(game, bubbles, time) {
    const camera = this.#camera;
    const dt = time - this.#time;
    this.#time = time;
    const me = game?.bodies.get(game.world.user);
    camera.fit();
    if (me) camera.follow(me, dt);
    drawSky(camera);
    if (!game || !me) return;

    /** @type {[Level, Board, {view_radius: number}]} */
    const [level, board, settings] = [onlyRow(game, "motion.level"), onlyRow(game, "objectsim.board"), onlyRow(game, "island.settings")];
    drawGround(camera, level);
    drawCourt(camera, board);
    drawViewRing(camera, level.bounds, [me.x, me.y, me.z], settings.view_radius);

    fade(this.#bodies, game.bodies.all(), dt);
    fade(this.#balls, game.balls.all(), dt);
    const solids = level.boxes.map(extentOf);
    const props = [
      ...scenery(camera, level).map((prop) => (blocks(prop, camera.eye, [me.x, me.y + 1, me.z]) ? this.#faint(prop, 0.35) : prop)),
      ...Array.from(this.#bodies, ([key, seen]) => this.#faint(this.#bodyProp(key, seen, solids, dt), seen.opacity)),
      ...Array.from(this.#balls.values(), (seen) => this.#faint(this.#ballProp(seen.row, board.radius), seen.opacity)),
    ];
    drawInOrder(props, camera.eye);
    this.#drawLabels(bubbles);
  }

  /**
   * @param {string} key
   * @param {Sighting<Body>} seen
   * @param {Extent[]} solids
   * @param {number} dt
   * @returns {Prop}
   */
  #bodyProp(key, seen, solids, dt) {
    const camera = this.#camera;
    const { x, y, z } = seen.row;
    const gait = this.#gaits.get(seen) ?? new Gait(seen.row);
    this.#gaits.set(seen, gait);
    const pose = gait.step(seen.row, dt);
    const floor = floorUnder(seen.row, solids);
    const draw = () => {
      drawShadow(camera, pose, floor);
      if (isPlayer(key)) drawPerson(camera, pose, colourOf(key), colourOf(key, 50));
      else if (key === KEEPER) drawKeeper(camera, pose);
      else drawSheep(camera, pose);
    };
    return { min: [x - BODY_RADIUS, floor, z - BODY_RADIUS], max: [x + BODY_RADIUS, y + BODY_HEIGHT, z + BODY_RADIUS], draw };
  }

  /**
   * @param {Ball} ball
   * @param {number} radius
   * @returns {Prop}
   */
  #ballProp({ x, y: z, owner }, radius) {
    const draw = () => drawBall(this.#camera, [x, 0, z], radius, owner);
    return { min: [x - radius, 0, z - radius], max: [x + radius, 2 * radius, z + radius], draw };
  }

  /**
   * @param {Prop} prop
   * @param {number} opacity
   * @returns {Prop}
   */
  #faint(prop, opacity) {
    const { pen } = this.#camera;
    const draw = () => {
      pen.globalAlpha = opacity;
      prop.draw();
      pen.globalAlpha = 1;
    };
    return { ...prop, draw };
  }

  /** @param {Map<string, {text: string}>} bubbles */
  #drawLabels(bubbles) {
    const camera = this.#camera;
    const speakersLast = [...this.#bodies].sort(([a], [b]) => Number(bubbles.has(a)) - Number(bubbles.has(b)));
    for (const [key, { row, opacity }] of speakersLast) {
      camera.pen.globalAlpha = opacity;
      if (isPlayer(key)) drawLabel(camera, [row.x, row.y + 2.1, row.z], nameOf(key), bubbles.get(key)?.text);
      else if (key === KEEPER) drawLabel(camera, [row.x, row.y + 2.6, row.z], "The Keeper");
    }
    camera.pen.globalAlpha = 1;
  }
}

/** Works out a walk from how a body moves, since players are sent positions only. */
class Gait {
  #last;
  #heading;
  #phase = 0;
  #vigour = 0;

  /** @param {Body} body */
  constructor(body) {
    this.#last = body;
    this.#heading = body.heading;
  }

  /**
   * @param {Body} body
   * @param {number} dt
   */
  step(body, dt) {
    const moved = Math.hypot(body.x - this.#last.x, body.z - this.#last.z);
    const part = 1 - Math.exp(-14 * dt);
    this.#last = body;
    this.#phase += moved * 2.8;
    this.#vigour += (Number(moved > dt * 0.3) - this.#vigour) * part;
    this.#heading += turnBetween(this.#heading, body.heading) * part;
    return { ...body, heading: this.#heading, stride: Math.sin(this.#phase) * this.#vigour };
  }
}

/**
 * @param {Game} game
 * @param {string} table
 */
function onlyRow({ world }, table) {
  return world.table(table).rows.values().next().value;
}

/**
 * Fades rows in as they come into view, and out where they were last seen.
 * @template Row
 * @param {Map<string, Sighting<Row>>} sightings
 * @param {Map<string, Row>} rows
 * @param {number} dt
 */
function fade(sightings, rows, dt) {
  for (const [key, row] of rows) sightings.set(key, Object.assign(sightings.get(key) ?? { opacity: 0 }, { row }));
  for (const [key, seen] of sightings) {
    seen.opacity = Math.min(seen.opacity + (rows.has(key) ? dt : -dt) / FADE_SECONDS, 1);
    if (seen.opacity < 0) sightings.delete(key);
  }
}

/**
 * The height of whatever a body would land on.
 * @param {Body} body
 * @param {Extent[]} solids
 */
function floorUnder({ x, y, z }, solids) {
  const isBelow = (/** @type {Extent} */ { min, max }) =>
    max[1] < y + 0.05 && Math.max(min[0] - x, x - max[0], min[2] - z, z - max[2]) < BODY_RADIUS;
  return Math.max(0, ...solids.filter(isBelow).map(({ max }) => max[1]));
}
