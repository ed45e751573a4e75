import { circle } from "./camera.js";
import { SHADOW } from "./landscape.js";
import { colourOf } from "./names.js";

/** @import { Camera, Vector } from "./camera.js" */
/** @import { Body } from "./session.js" */
/** @typedef {Body & {stride: number}} Pose The stride swings between -1 and 1 while the body walks. */

const DARK = "#2a2545";

/**
 * Gives a function from a body's own axes to the world's.
 * @param {Body} body
 * @returns {(right: number, up: number, ahead: number) => Vector}
 */
function axesOf({ x, y, z, heading }) {
  const [sin, cos] = [Math.sin(heading), Math.cos(heading)];
  return (right, up, ahead) => [x + ahead * sin - right * cos, y + up, z + ahead * cos + right * sin];
}

/**
 * Draws a body's parts from the furthest to the nearest.
 * @param {Camera} camera
 * @param {[at: Vector, draw: (at: Vector) => void][]} parts
 */
function drawParts({ eye }, parts) {
  const distance = (/** @type {Vector} */ at) => Math.hypot(at[0] - eye[0], at[2] - eye[2]);
  for (const [at, draw] of parts.sort(([a], [b]) => distance(b) - distance(a))) draw(at);
}

/**
 * A shadow on whatever is below, and a plumb line that shows how far down that is.
 * @param {Camera} camera
 * @param {Body} body
 * @param {number} floor
 */
export function drawShadow(camera, { x, y, z }, floor) {
  camera.fill(circle([x, floor, z], 0.6 / (1 + (y - floor) / 5)), SHADOW);
  for (let at = floor + 0.1; at < y - 0.1; at += 0.25) camera.sphere([x, at, z], 0.04, "#fffd");
}

/**
 * @param {Camera} camera
 * @param {Pose} pose
 * @param {string} colour
 * @param {string} trim
 */
export function drawPerson(camera, pose, colour, trim) {
  const at = axesOf(pose);
  const swing = pose.stride * 0.3;
  for (const side of [-1, 1]) camera.capsule(at(side * 0.19, 0.5, 0), at(side * 0.19, 0.13, side * swing), 0.14, DARK);
  const drawFace = () => {
    camera.capsule(at(-0.13, 1.38, 0.3), at(0.13, 1.38, 0.3), 0.2, "#fff7ec");
    for (const side of [-1, 1]) camera.capsule(at(side * 0.12, 1.42, 0.4), at(side * 0.12, 1.35, 0.4), 0.045, DARK);
  };
  drawParts(camera, [
    [at(0, 0.8, 0), (hips) => camera.capsule(hips, at(0, 1.35, 0), 0.45, colour)],
    [at(0, 1.38, 0.3), drawFace],
    [at(0, 0.85, -0.4), (pack) => camera.capsule(pack, at(0, 1.1, -0.4), 0.26, trim)],
    [at(-0.52, 0.8, swing), (hand) => camera.sphere(hand, 0.13, trim)],
    [at(0.52, 0.8, -swing), (hand) => camera.sphere(hand, 0.13, trim)],
  ]);
}

/**
 * @param {Camera} camera
 * @param {Pose} pose
 */
export function drawKeeper(camera, pose) {
  drawPerson(camera, pose, "#ffcf4d", "#d9962b");
  camera.cone([pose.x, pose.y + 1.72, pose.z], 0.56, 0.65, ["#3d4c94", "#2c3672"]);
}

/**
 * @param {Camera} camera
 * @param {Pose} pose
 */
export function drawSheep(camera, pose) {
  const at = axesOf(pose);
  for (const side of [-1, 1]) {
    for (const end of [-1, 1]) {
      camera.capsule(at(side * 0.22, 0.5, end * 0.3), at(side * 0.22, 0.07, end * (0.3 + side * pose.stride * 0.15)), 0.07, DARK);
    }
  }
  const drawFleece = () => {
    for (const end of [-1, 1]) camera.sphere(at(0, 0.68, end * 0.27), 0.44, "#ded7ee");
    for (const end of [-1, 0, 1]) camera.sphere(at(0, end ? 0.82 : 0.92, end * 0.33), 0.34, "#fffaf4");
  };
  const drawHead = (/** @type {Vector} */ head) => {
    camera.capsule(at(-0.27, 0.98, 0.66), at(0.27, 0.98, 0.66), 0.06, DARK);
    camera.capsule(head, at(0, 0.8, 0.84), 0.18, DARK);
  };
  drawParts(camera, [
    [at(0, 0.7, 0), drawFleece],
    [at(0, 0.92, 0.7), drawHead],
  ]);
}

/**
 * @param {Camera} camera
 * @param {Vector} ground
 * @param {number} radius
 * @param {string} owner
 */
export function drawBall(camera, [x, y, z], radius, owner) {
  camera.fill(circle([x, y, z], radius), SHADOW);
  camera.sphere([x, y + radius, z], radius, colourOf(owner, 54));
  camera.sphere([x, y + radius * 1.16, z], radius * 0.84, colourOf(owner));
  camera.sphere([x, y + radius * 1.6, z], radius * 0.2, "#fffc");
}

/**
 * A name over a head, and above it what they have just said.
 * @param {Camera} camera
 * @param {Vector} above
 * @param {string} name
 * @param {string} [speech]
 */
export function drawLabel(camera, above, name, speech) {
  const at = camera.spot(above);
  if (!at) return;
  drawTag(camera.pen, name, at.x, at.y - 10, "#161430c0", "#fff");
  if (speech) drawTag(camera.pen, speech.replace(/^(.{40}).+/su, "$1…"), at.x, at.y - 35, "#fffaf0", DARK);
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {string} text
 * @param {number} x
 * @param {number} y
 * @param {string} paper
 * @param {string} ink
 */
function drawTag(pen, text, x, y, paper, ink) {
  Object.assign(pen, { font: "600 12px system-ui, sans-serif", textAlign: "center", textBaseline: "middle", fillStyle: paper });
  const width = pen.measureText(text).width + 16;
  pen.beginPath();
  pen.roundRect(x - width / 2, y - 10, width, 20, 10);
  pen.fill();
  pen.fillStyle = ink;
  pen.fillText(text, x, y + 0.5);
}
