/** @import { Body } from "./session.js" */
/** @typedef {[x: number, y: number, z: number]} Vector */
/** @typedef {{x: number, y: number, scale: number}} Spot A place on the screen, and the pixels to a unit there. */

const DISTANCE = 19;
const PITCH = 0.46;
const NEAR = 1;
/** How far down the screen the player is. */
const ANCHOR = 0.66;
const [SIN_PITCH, COS_PITCH] = [Math.sin(PITCH), Math.cos(PITCH)];

/** A camera that trails the player, and draws the world's shapes in perspective on a 2D canvas. */
export class Camera {
  /** @type {Vector} */
  eye = [0, 0, 0];
  yaw = 0;
  width = 0;
  height = 0;
  /** @type {Vector | undefined} */
  #target;
  #focal = 0;
  #sinYaw = 0;
  #cosYaw = 1;

  /** @param {CanvasRenderingContext2D} pen */
  constructor(pen) {
    this.pen = pen;
  }

  get horizon() {
    return this.height * ANCHOR - this.#focal * Math.tan(PITCH);
  }

  /** Matches the canvas to its size on the page. */
  fit() {
    const { canvas } = this.pen;
    const density = Math.min(devicePixelRatio, 2);
    [this.width, this.height] = [canvas.clientWidth, canvas.clientHeight];
    const [width, height] = [Math.round(this.width * density), Math.round(this.height * density)];
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    this.pen.setTransform(density, 0, 0, density, 0, 0);
    this.#focal = Math.min(this.height, this.width * 1.4);
  }

  /**
   * It follows height slowly, so that a jump shows as one.
   * @param {Body} body
   * @param {number} dt In seconds.
   */
  follow({ x, y, z, heading }, dt) {
    const part = (/** @type {number} */ rate) => (this.#target ? 1 - Math.exp(-rate * dt) : 1);
    const [tx, ty, tz] = this.#target ?? [0, 0, 0];
    this.yaw += turnBetween(this.yaw, heading) * part(9);
    [this.#sinYaw, this.#cosYaw] = [Math.sin(this.yaw), Math.cos(this.yaw)];
    const target = (this.#target = [tx + (x - tx) * part(10), ty + (y - ty) * part(2.5), tz + (z - tz) * part(10)]);
    const back = DISTANCE * COS_PITCH;
    this.eye = [target[0] - this.#sinYaw * back, target[1] + DISTANCE * SIN_PITCH, target[2] - this.#cosYaw * back];
  }

  /**
   * Gives nothing for a point behind the camera.
   * @param {Vector} point
   */
  spot(point) {
    const seen = this.#toView(point);
    return seen[2] < NEAR ? undefined : this.#toScreen(seen);
  }

  /**
   * Says whether a ball around a point may reach the screen from the side.
   * @param {Vector} centre
   * @param {number} radius
   */
  sees(centre, radius) {
    const [right, , depth] = this.#toView(centre);
    return Math.abs(right) - radius < ((depth + radius) * this.width) / (2 * this.#focal);
  }

  /**
   * Starts a path around a flat polygon, less any part behind the camera.
   * @param {Vector[]} corners
   */
  trace(corners) {
    const seen = corners.map((corner) => this.#toView(corner));
    const lineTo = (/** @type {Vector} */ point) => {
      const { x, y } = this.#toScreen(point);
      this.pen.lineTo(x, y);
    };
    this.pen.beginPath();
    seen.forEach((from, i) => {
      const to = seen[(i + 1) % seen.length];
      if (from[2] >= NEAR) lineTo(from);
      if (from[2] >= NEAR === to[2] >= NEAR) return;
      const part = (NEAR - from[2]) / (to[2] - from[2]);
      lineTo([from[0] + (to[0] - from[0]) * part, from[1] + (to[1] - from[1]) * part, NEAR]);
    });
    this.pen.closePath();
  }

  /**
   * @param {Vector[]} corners
   * @param {string} colour
   */
  fill(corners, colour) {
    this.trace(corners);
    this.pen.fillStyle = colour;
    this.pen.fill();
  }

  /**
   * @param {Vector[]} corners
   * @param {string} colour
   * @param {number} width In pixels.
   */
  outline(corners, colour, width) {
    this.trace(corners);
    Object.assign(this.pen, { strokeStyle: colour, lineWidth: width, lineJoin: "round" });
    this.pen.stroke();
  }

  /**
   * @param {Vector} centre
   * @param {number} radius
   * @param {string} colour
   */
  sphere(centre, radius, colour) {
    const at = this.spot(centre);
    if (!at || !this.sees(centre, radius)) return;
    this.pen.beginPath();
    this.pen.arc(at.x, at.y, radius * at.scale, 0, 2 * Math.PI);
    this.pen.fillStyle = colour;
    this.pen.fill();
  }

  /**
   * @param {Vector} from
   * @param {Vector} to
   * @param {number} radius
   * @param {string} colour
   */
  capsule(from, to, radius, colour) {
    const [a, b] = [this.spot(from), this.spot(to)];
    if (!a || !b) return;
    Object.assign(this.pen, { strokeStyle: colour, lineWidth: 2 * radius * a.scale, lineCap: "round" });
    this.pen.beginPath();
    this.pen.moveTo(a.x, a.y);
    this.pen.lineTo(b.x, b.y);
    this.pen.stroke();
  }

  /**
   * An upright cone, lit from the left.
   * @param {Vector} base
   * @param {number} radius
   * @param {number} height
   * @param {[lit: string, shaded: string]} colours
   */
  cone([x, y, z], radius, height, colours) {
    const [base, tip] = [this.spot([x, y, z]), this.spot([x, y + height, z])];
    if (!base || !tip) return;
    colours.forEach((colour, i) => {
      this.pen.beginPath();
      this.pen.ellipse(base.x, base.y, radius * base.scale, radius * base.scale * 0.3, 0, 0, Math.PI / (1 + 1.4 * i));
      this.pen.lineTo(tip.x, tip.y);
      this.pen.fillStyle = colour;
      this.pen.fill();
    });
  }

  /**
   * @param {Vector} point
   * @returns {Vector} Right, up and depth.
   */
  #toView(point) {
    const dx = point[0] - this.eye[0];
    const dy = point[1] - this.eye[1];
    const dz = point[2] - this.eye[2];
    const ahead = dx * this.#sinYaw + dz * this.#cosYaw;
    return [dz * this.#sinYaw - dx * this.#cosYaw, dy * COS_PITCH + ahead * SIN_PITCH, ahead * COS_PITCH - dy * SIN_PITCH];
  }

  /**
   * @param {Vector} seen
   * @returns {Spot}
   */
  #toScreen([right, up, depth]) {
    const scale = this.#focal / depth;
    return { x: this.width / 2 + right * scale, y: this.height * ANCHOR - up * scale, scale };
  }
}

/**
 * The shorter turn from one heading to another.
 * @param {number} from
 * @param {number} to
 */
export const turnBetween = (from, to) => Math.atan2(Math.sin(to - from), Math.cos(to - from));

/**
 * A level circle.
 * @param {Vector} centre
 * @param {number} radius
 * @returns {Vector[]}
 */
export function circle([x, y, z], radius, sides = 16) {
  const step = (2 * Math.PI) / sides;
  return Array.from({ length: sides }, (_, i) => [x + radius * Math.sin(i * step), y, z + radius * Math.cos(i * step)]);
}

/**
 * A level rectangle.
 * @param {number} x0
 * @param {number} z0
 * @param {number} x1
 * @param {number} z1
 * @returns {Vector[]}
 */
export function rectangle(x0, z0, x1, z1, y = 0) {
  return [[x0, y, z0], [x1, y, z0], [x1, y, z1], [x0, y, z1]];
}
