/** @import { Vector } from "./camera.js" */
/** @typedef {{min: Vector, max: Vector}} Extent */
/** @typedef {Extent & {draw: () => void}} Prop */

/** Positions arrive rounded, so things that touch may overlap by this much. */
const SLACK = 0.03;
/** Things further apart than this along the ground are ordered well enough by distance. */
const NEIGHBOURHOOD = 3;

/**
 * Draws from back to front. Distance alone would put a player on a wide box behind it.
 * @param {Prop[]} props
 * @param {Vector} eye
 */
export function drawInOrder(props, eye) {
  const distance = (/** @type {Extent} */ { min, max }) => Math.hypot((min[0] + max[0]) / 2 - eye[0], (min[2] + max[2]) / 2 - eye[2]);
  const waiting = new Set(props.toSorted((a, b) => distance(b) - distance(a)));
  const draw = (/** @type {Prop} */ prop) => {
    waiting.delete(prop);
    for (const other of waiting) {
      if (areNeighbours(prop, other) && mayHide(prop, other, eye) && !mayHide(other, prop, eye)) draw(other);
    }
    prop.draw();
  };
  for (const prop of waiting) draw(prop);
}

/**
 * Says whether a thing is on the straight line from the eye to a point.
 * @param {Extent} extent
 * @param {Vector} eye
 * @param {Vector} point
 */
export function blocks({ min, max }, eye, point) {
  let [enter, leave] = [0, 1];
  for (const axis of [0, 1, 2]) {
    const [a, b] = [min[axis], max[axis]].map((side) => (side - eye[axis]) / (point[axis] - eye[axis]));
    [enter, leave] = [Math.max(enter, Math.min(a, b)), Math.min(leave, Math.max(a, b))];
  }
  return enter < leave;
}

/**
 * @param {Extent} a
 * @param {Extent} b
 */
function areNeighbours(a, b) {
  return Math.max(a.min[0] - b.max[0], b.min[0] - a.max[0], a.min[2] - b.max[2], b.min[2] - a.max[2]) < NEIGHBOURHOOD;
}

/**
 * A thing cannot hide another if a plane has it on one side, and the other and the eye on the other.
 * @param {Extent} a
 * @param {Extent} b
 * @param {Vector} eye
 */
function mayHide(a, b, eye) {
  return eye.every((at, axis) => Math.max(at, b.max[axis] - SLACK) > a.min[axis] && Math.min(at, b.min[axis] + SLACK) < a.max[axis]);
}
