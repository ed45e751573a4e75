import { circle, rectangle, turnBetween } from "./camera.js";

/** @import { Camera, Vector } from "./camera.js" */
/** @import { Extent, Prop } from "./depth.js" */

/** @typedef {{min_x: number, max_x: number, min_z: number, max_z: number}} Bounds */
/** @typedef {{x: number, y: number, z: number, width: number, height: number, depth: number}} Box */
/** @typedef {{bounds: Bounds, boxes: Box[]}} Level */
/** @typedef {{width: number, height: number, radius: number}} Board */
/** @typedef {[hue: number, saturation: number, lightness: number]} Paint */

export const SHADOW = "rgb(16 30 60 / 0.3)";
const TILE = 4;
/** The strip outside the bounds, where the trees stand. */
const RIM = 3;
/** @type {Record<string, Paint>} */
const PAINT = { stone: [28, 52, 76], white: [30, 60, 94], red: [356, 72, 64], lamp: [46, 100, 84] };

/**
 * A number from 0 to 1 that looks random, and is the same in every tab.
 * @param {number} n
 */
const scatter = (n) => Math.abs(Math.sin(n * 12.9898) * 43758.5453) % 1;

/** @param {Bounds} bounds */
const shoreline = ({ min_x, max_x, min_z, max_z }) => rectangle(min_x - RIM, min_z - RIM, max_x + RIM, max_z + RIM);

/** @param {Camera} camera */
export function drawSky({ pen, width, height, horizon, yaw }) {
  // Flat bands suit the flat shapes, and cost less to draw than a gradient.
  const bands = ["#2b2760", "#38306f", "#4b397d", "#654488", "#85508f", "#ab6092", "#d17891", "#ee9a90"];
  const skyline = horizon + height * 0.05;
  bands.forEach((colour, i) => {
    pen.fillStyle = colour;
    pen.fillRect(0, Math.floor(skyline * (i / bands.length) ** 0.8), width, skyline);
  });
  const screenX = (/** @type {number} */ bearing) => width / 2 - turnBetween(yaw, bearing) * height;
  const disc = (/** @type {number} */ x, /** @type {number} */ y, /** @type {number} */ radius, stretch = 1) => {
    if (Math.abs(x - width / 2) > width / 2 + radius * stretch) return;
    pen.beginPath();
    pen.ellipse(x, y, radius * stretch, radius, 0, 0, 2 * Math.PI);
    pen.fill();
  };
  pen.fillStyle = "#fff9";
  for (let i = 1; i < 120; i++) disc(screenX(i), scatter(i) * skyline * 0.55, 0.6 + scatter(i + 0.5) * 0.7);
  pen.fillStyle = "#ffe3ad";
  disc(screenX(0.22), skyline - height * 0.02, height * 0.065);
  ["#f8bfa8", "#dc9fab", "#ad80a8", "#7f659c"].forEach((colour, row) => {
    const top = skyline + height * 0.035 * row * (1 + row / 3);
    pen.fillStyle = colour;
    pen.fillRect(0, top, width, height);
    for (let i = 0; i < 44; i++) disc(screenX(i / 7 + row), top + 2, height * (0.01 + scatter(i + row) * 0.02), 4);
  });
}

/**
 * @param {Camera} camera
 * @param {Level} level
 */
export function drawGround(camera, { bounds, boxes }) {
  const { min_x, max_x, min_z, max_z } = bounds;
  camera.fill(shoreline(bounds), "#3f9678");
  camera.fill(rectangle(min_x, min_z, max_x, max_z), "#5cb887");
  for (let x = min_x, column = 0; x < max_x; x += TILE, column++) {
    for (let z = min_z + (column % 2) * TILE; z < max_z; z += 2 * TILE) camera.fill(rectangle(x, z, x + TILE, z + TILE), "#63bf8b");
  }
  for (let i = 1; i < 160; i++) {
    const [x, z] = [min_x + scatter(i) * (max_x - min_x), min_z + scatter(i + 0.3) * (max_z - min_z)];
    camera.sphere([x, 0, z], 0.07, ["#fff6dc", "#ffd98a", "#ffc2d4"][i % 3]);
  }
  for (const { min, max } of boxes.map(extentOf)) {
    if (min[1] < 0.1) camera.fill(rectangle(min[0] - 0.2 - max[1] / 4, min[2] - 0.2 - max[1] / 4, max[0], max[2]), SHADOW);
  }
}

/**
 * The object simulation's board, which lies on the ground with a corner at the origin.
 * @param {Camera} camera
 * @param {Board} board
 */
export function drawCourt(camera, { width, height }) {
  const edge = rectangle(0, 0, width, height);
  camera.fill(rectangle(-0.3, -0.3, width + 0.3, height + 0.3), "#39468f");
  camera.fill(edge, "#4d60b8");
  camera.outline(edge, "#dfe5ff", 2);
  camera.outline(circle([width / 2, 0, height / 2], width / 6, 32), "#dfe5ff70", 1.5);
  camera.outline([[0, 0, height / 2], [width, 0, height / 2]], "#dfe5ff70", 1.5);
}

/**
 * Darkens the ground outside the ring within which the server sends things.
 * @param {Camera} camera
 * @param {Bounds} bounds
 * @param {Vector} centre
 * @param {number} radius
 */
export function drawViewRing(camera, bounds, [x, y, z], radius) {
  const { pen } = camera;
  // The view is a sphere, which meets the ground in a smaller circle as the player climbs.
  const reach = Math.sqrt(Math.max(radius ** 2 - y ** 2, 0));
  const ring = circle([x, 0, z], reach, 96);
  pen.save();
  camera.trace(shoreline(bounds));
  pen.clip();
  camera.trace(ring);
  pen.rect(0, 0, camera.width, camera.height);
  pen.fillStyle = "rgb(34 24 92 / 0.3)";
  pen.fill("evenodd");
  pen.setLineDash([9, 8]);
  camera.outline(ring, "#fff3cfd0", 2);
  const ahead = camera.spot([x + reach * Math.sin(camera.yaw), 0, z + reach * Math.cos(camera.yaw)]);
  Object.assign(pen, { font: "600 11px system-ui, sans-serif", textAlign: "center", textBaseline: "bottom", fillStyle: "#fff3cf" });
  if (ahead) pen.fillText("EDGE OF YOUR VIEW", ahead.x, ahead.y - 5);
  pen.restore();
}

/**
 * @param {Box} box
 * @returns {Extent}
 */
export function extentOf({ x, y, z, width, height, depth }) {
  return { min: [x - width / 2, y - height / 2, z - depth / 2], max: [x + width / 2, y + height / 2, z + depth / 2] };
}

/**
 * The boxes, of which the highest is the lighthouse, and the trees.
 * @param {Camera} camera
 * @param {Level} level
 * @returns {Prop[]}
 */
export function scenery(camera, { bounds, boxes }) {
  const highest = Math.max(...boxes.map((box) => box.y));
  const solids = boxes.map((box) => ({
    ...extentOf(box),
    draw: () => (box.y === highest ? drawLighthouse(camera, box) : drawBox(camera, box, PAINT.stone)),
  }));
  const trees = Array.from({ length: 64 }, (_, i) => tree(camera, bounds, i));
  return [...solids, ...trees.filter(({ min, max }) => camera.sees(min, max[1]))];
}

/**
 * @param {Camera} camera
 * @param {Bounds} bounds
 * @param {number} i
 * @returns {Prop}
 */
function tree(camera, { min_x, max_x, min_z, max_z }, i) {
  const [along, out] = [((i >> 2) + scatter(i + 1)) / 16, 1.2 + scatter(i + 0.7)];
  const [alongX, alongZ] = [min_x + along * (max_x - min_x), min_z + along * (max_z - min_z)];
  const [x, z] = [[alongX, min_z - out], [alongX, max_z + out], [min_x - out, alongZ], [max_x + out, alongZ]][i % 4];
  const size = 0.7 + scatter(i + 0.2) * 0.6;
  const draw = () => {
    camera.capsule([x, 0, z], [x, size, z], 0.15, "#463a52");
    for (const tier of [0, 1, 2]) camera.cone([x, size * (0.7 + tier * 0.8), z], size * (1.1 - tier * 0.25), size * 1.6, ["#2f7f73", "#24616a"]);
  };
  return { min: [x - size, 0, z - size], max: [x + size, 4 * size, z + size], draw };
}

/**
 * @param {Camera} camera
 * @param {Box} box
 */
function drawLighthouse(camera, box) {
  const { x, z, width } = box;
  const [stripe, top] = [box.height / 5, box.y + box.height / 2];
  for (let i = 0; i < 5; i++) drawBox(camera, { ...box, y: top - (4.5 - i) * stripe, height: stripe }, i % 2 ? PAINT.red : PAINT.white);
  drawBox(camera, { x, y: top + 0.45, z, width: width / 2, height: 0.9, depth: width / 2 }, PAINT.lamp);
  camera.cone([x, top + 1, z], width / 2, 0.9, ["#e0595f", "#b4425a"]);
  for (const radius of [1.3, 2, 2.8]) camera.sphere([x, top + 0.45, z], radius, "#ffe9a81c");
}

/**
 * @param {Camera} camera
 * @param {Box} box
 * @param {Paint} paint
 */
function drawBox(camera, box, [hue, saturation, lightness]) {
  const { min: [x0, y0, z0], max: [x1, y1, z1] } = extentOf(box);
  const [eyeX, eyeY, eyeZ] = camera.eye;
  const [x, z] = [eyeX < x0 ? x0 : x1, eyeZ < z0 ? z0 : z1];
  const shade = (/** @type {number} */ by) => `hsl(${hue - by} ${saturation - by}% ${lightness - by}%)`;
  if (eyeX < x0 || eyeX > x1) camera.fill([[x, y0, z0], [x, y0, z1], [x, y1, z1], [x, y1, z0]], shade(x === x0 ? 24 : 9));
  if (eyeZ < z0 || eyeZ > z1) camera.fill([[x0, y0, z], [x1, y0, z], [x1, y1, z], [x0, y1, z]], shade(z === z0 ? 17 : 5));
  if (eyeY > y1) camera.fill(rectangle(x0, z0, x1, z1, y1), shade(0));
}
