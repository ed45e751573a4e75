// The pictures, in world units.

/** @typedef {CanvasRenderingContext2D} Pen */
/** @typedef {{min_x: number, max_x: number, min_z: number, max_z: number}} Bounds */

const shadow = "#0003";

/** @type {(pen: Pen, colour: string, x: number, y: number, rx: number, ry?: number) => void} */
function oval(pen, colour, x, y, rx, ry = rx) {
  pen.fillStyle = colour;
  pen.beginPath();
  pen.ellipse(x, y, rx, ry, 0, 0, 2 * Math.PI);
  pen.fill();
}

/** @type {(pen: Pen, colour: string, x: number, y: number, width: number, height: number, corner?: number) => void} */
function slab(pen, colour, x, y, width, height, corner = 0) {
  pen.fillStyle = colour;
  pen.beginPath();
  pen.roundRect(x, y, width, height, corner);
  pen.fill();
}

/** @type {(pen: Pen, colour: string, outline: string) => void} */
function shape(pen, colour, outline) {
  pen.fillStyle = colour;
  pen.fill(new Path2D(outline));
}

/**
 * The nth of a fixed scatter of points, moved down by fall and wrapped around.
 * @type {(bounds: Bounds, n: number, fall?: number) => [number, number]}
 */
function scatter({ min_x, max_x, min_z, max_z }, n, fall = 0) {
  const chance = (/** @type {number} */ seed) => Math.abs(Math.sin(n * seed) * 9973) % 1;
  return [min_x + chance(12.7) * (max_x - min_x), min_z + ((chance(31.1) * (max_z - min_z) + fall) % (max_z - min_z))];
}

/** @type {(pen: Pen, bounds: Bounds, meadow: {width: number, height: number}, weather?: string) => void} */
export function drawGround(pen, bounds, meadow, weather) {
  const { min_x, max_x, min_z, max_z } = bounds;
  const snowy = weather === "snow";
  slab(pen, snowy ? "#e6eef2" : "#86b862", min_x - 0.6, min_z - 0.6, max_x - min_x + 1.2, max_z - min_z + 1.2, 1);
  slab(pen, snowy ? "#f7fafc" : "#a9cb6c", -0.3, -0.3, meadow.width + 0.6, meadow.height + 0.6, 1.2);
  for (let n = 0; n < 400; n++) {
    const [x, z] = scatter(bounds, n);
    if (n % 4) slab(pen, "#6ea04f", x, z, 0.07, 0.24);
    else oval(pen, n % 8 ? "#fff6d8" : "#f2a3b3", x, z, 0.1);
  }
  slab(pen, "#dcc494", min_x, -3.2, max_x - min_x, 1.8, 0.9);
  slab(pen, "#dcc494", -7.9, min_z, 1.8, max_z - min_z, 0.9);
  oval(pen, "#dcc494", -6, 0, 4.4, 3.6);
  oval(pen, "#e6d3a9", -6, 0, 3.2, 2.5);
}

/** @type {(pen: Pen, box: {x: number, z: number, width: number, depth: number}) => void} */
export function drawHouse(pen, { x, z, width, depth }) {
  const [left, top, bottom] = [x - width / 2, z - depth / 2, z + depth / 2];
  const roof = depth - 1.3;
  slab(pen, shadow, left + 0.3, top + 0.3, width, depth, 0.2);
  slab(pen, "#f4e6c8", left, top, width, depth, 0.1);
  slab(pen, "#7a4b2c", x - 0.4, bottom - 1.05, 0.8, 1.05, 0.08);
  for (const side of [-1, 1]) slab(pen, "#8fc1d9", x + side * width * 0.3 - 0.35, bottom - 0.95, 0.7, 0.55, 0.08);
  slab(pen, "#b9553c", left - 0.25, top - 0.2, width + 0.5, roof + 0.2, 0.2);
  slab(pen, "#cf6c4d", left - 0.25, top - 0.2, width + 0.5, roof * 0.45, 0.2);
  for (let y = top + 0.3; y < top + roof; y += 0.5) slab(pen, "#0001", left - 0.25, y, width + 0.5, 0.07);
  slab(pen, "#857a72", left + width - 1.3, top - 0.45, 0.6, 1, 0.08);
}

/** @type {(pen: Pen, hen: {x: number, y: number, vx: number}, now: number) => void} */
export function drawHen(pen, { x, y, vx }, now) {
  oval(pen, shadow, x, y + 0.28, 0.36, 0.12);
  pen.save();
  pen.translate(x, y - 0.08 * Math.abs(Math.sin(now / 130 + x)));
  pen.scale(vx < 0 ? -1 : 1, 1);
  shape(pen, "#eadfc8", "M-.15 .1 L-.52 -.32 L-.05 -.15Z");
  oval(pen, "#fffdf6", 0, 0, 0.36, 0.27);
  oval(pen, "#eadfc8", -0.05, 0.02, 0.18, 0.11);
  oval(pen, "#d9402f", 0.26, -0.43, 0.1, 0.08);
  shape(pen, "#f0a22e", "M.38 -.32 L.56 -.24 L.38 -.17Z");
  oval(pen, "#fffdf6", 0.26, -0.25, 0.17);
  oval(pen, "#43301f", 0.31, -0.28, 0.035);
  pen.restore();
}

/** @type {Record<string, [colour: string, outline: string]>} */
const hats = {
  bonnet: ["#f7f3ea", "M-.36 -.8 Q-.36 -1.16 0 -1.16 Q.36 -1.16 .36 -.8 Q0 -1 -.36 -.8Z"],
  straw: ["#d9a93f", "M-.56 -.86 L-.26 -1 Q0 -1.45 .26 -1 L.56 -.86Z"],
  wizard: ["#473a94", "M-.48 -.86 L-.24 -.98 L.1 -1.6 L.24 -.98 L.48 -.86Z"],
  crown: ["#f5b800", "M-.28 -.9 L-.34 -1.3 L-.15 -1.12 L0 -1.36 L.15 -1.12 L.34 -1.3 L.28 -.9Z"],
};

/** @type {(pen: Pen, body: {x: number, z: number, heading: number}, look: {name: string, coat: string, hat?: string}) => void} */
export function drawPerson(pen, { x, z, heading }, { name, coat, hat = "" }) {
  pen.save();
  pen.translate(x, z);
  oval(pen, shadow, 0, 0.2, 0.42, 0.15);
  slab(pen, coat, -0.32, -0.52, 0.64, 0.74, 0.22);
  oval(pen, "#5b3b24", 0, -0.77, 0.32);
  if (Math.cos(heading) > -0.5) {
    const glance = Math.sin(heading) * 0.09;
    oval(pen, "#f3cba5", glance / 2, -0.69, 0.27, 0.24);
    for (const side of [-0.1, 0.1]) oval(pen, "#43301f", glance + side, -0.7, 0.04);
  }
  if (hat in hats) shape(pen, ...hats[hat]);

  pen.scale(1 / 40, 1 / 40); // Fonts are drawn badly at a fraction of a pixel.
  pen.font = "600 12px system-ui, sans-serif";
  pen.textAlign = "center";
  const width = pen.measureText(name).width + 12;
  slab(pen, "#43301fcc", -width / 2, 17, width, 18, 9);
  pen.fillStyle = "#fff";
  pen.fillText(name, 0, 30);
  pen.restore();
}

/** @type {(pen: Pen, bounds: Bounds, weather: string | undefined, now: number) => void} */
export function drawWeather(pen, bounds, weather, now) {
  for (let n = 1000; n < 1400; n++) {
    if (weather === "rain") slab(pen, "#e3f1ffaa", ...scatter(bounds, n, now / 60), 0.05, 0.6);
    if (weather === "snow") oval(pen, "#fff", ...scatter(bounds, n, now / 700), 0.09);
  }
}
