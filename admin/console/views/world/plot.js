// A canvas of points that can be panned and zoomed.
import { h } from "../../lib/dom.js";
import { clip } from "../../lib/format.js";
import { roundUp } from "./chart.js";

/**
 * @typedef {object} Point
 * @property {string} key
 * @property {Record<string, unknown>} row
 * @property {number} x
 * @property {number} y
 * @property {number} colour
 * @property {boolean} member whether its key is a player's
 * @property {number} [heading] in radians, 0 along +y and turning toward +x
 */

/** With more points than this, each is a speck. */
const crowd = 2000;
const maxLabels = 100;
/** @type {Record<string, [number, number] | undefined>} */
const arrows = { ArrowLeft: [40, 0], ArrowRight: [-40, 0], ArrowUp: [0, 40], ArrowDown: [0, -40] };

export class Plot {
  canvas = h("canvas", { tabindex: 0, role: "img" });
  /** @type {Point[]} */
  #points = [];
  /** The middle of the view, and pixels to the unit. */
  #view = { x: 0, y: 0, scale: 0 };
  /** 1 if y grows downward, or -1. */
  #down = 1;
  #following = true;
  #width = 0;
  #height = 0;
  /** @type {{x: number, y: number} | undefined} */
  #pointer;
  #onHover;

  /**
   * @param {AbortSignal} signal
   * @param {(point: Point | undefined) => void} onHover
   */
  constructor(signal, onHover) {
    this.#onHover = onHover;
    const { canvas } = this;
    const resizes = new ResizeObserver(() => this.#draw());
    resizes.observe(canvas);
    signal.addEventListener("abort", () => resizes.disconnect());
    canvas.onpointerdown = (event) => canvas.setPointerCapture(event.pointerId);
    canvas.onpointermove = (event) => {
      const last = this.#pointer;
      this.#pointer = { x: event.offsetX, y: event.offsetY };
      if (last && canvas.hasPointerCapture(event.pointerId)) this.#pan(event.offsetX - last.x, event.offsetY - last.y);
      else this.#hover();
    };
    canvas.onpointerleave = () => {
      this.#pointer = undefined;
      this.#hover();
    };
    canvas.addEventListener("wheel", (event) => {
      if (document.activeElement !== canvas && !event.ctrlKey) return; // the page is being scrolled
      event.preventDefault();
      this.#zoom(Math.exp(-event.deltaY / 400), event.offsetX - this.#width / 2, event.offsetY - this.#height / 2);
    }, { passive: false });
    canvas.onkeydown = (event) => this.#press(event);
  }

  /**
   * @param {Point[]} points
   * @param {boolean} yIsUp
   */
  show(points, yIsUp) {
    this.#points = points;
    this.#down = yIsUp ? -1 : 1;
    this.#draw();
  }

  /** Keeps every point in view, until the operator next moves the map. */
  fit() {
    this.#following = true;
    this.#view.scale = 0;
    this.#draw();
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const arrow = arrows[event.key];
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (arrow) this.#pan(...arrow);
    else if (event.key === "+" || event.key === "=") this.#zoom(1.4, 0, 0);
    else if (event.key === "-") this.#zoom(1 / 1.4, 0, 0);
    else if (event.key === "0") this.fit();
    else return;
    event.preventDefault();
  }

  /**
   * @param {number} dx
   * @param {number} dy
   */
  #pan(dx, dy) {
    this.#following = false;
    this.#view.x -= dx / this.#view.scale;
    this.#view.y -= (dy * this.#down) / this.#view.scale;
    this.#draw();
  }

  /**
   * Zooms about a pixel, counted from the middle.
   * @param {number} factor
   * @param {number} dx
   * @param {number} dy
   */
  #zoom(factor, dx, dy) {
    const before = this.#view.scale;
    this.#view.scale = Math.min(1e4, Math.max(1e-8, before * factor));
    const shrink = 1 - this.#view.scale / before;
    this.#pan(dx * shrink, dy * shrink);
  }

  /** @param {number} x */
  #toX = (x) => this.#width / 2 + (x - this.#view.x) * this.#view.scale;
  /** @param {number} y */
  #toY = (y) => this.#height / 2 + (y - this.#view.y) * this.#view.scale * this.#down;

  /** Moves the view only when the points have left it or fill little of it, so that it is mostly still. */
  #follow() {
    let [left, right, top, bottom] = this.#points.length > 0 ? [Infinity, -Infinity, Infinity, -Infinity] : [0, 0, 0, 0];
    for (const { x, y } of this.#points) [left, right, top, bottom] = [Math.min(left, x), Math.max(right, x), Math.min(top, y), Math.max(bottom, y)];
    const scale = 0.78 * Math.min(this.#width / Math.max(right - left, 10), this.#height / Math.max(bottom - top, 10));
    const inside = [left, right].every((x) => Math.abs(x - this.#view.x) * this.#view.scale < this.#width / 2 - 16)
      && [top, bottom].every((y) => Math.abs(y - this.#view.y) * this.#view.scale < this.#height / 2 - 16);
    if (!inside || this.#view.scale < scale * 0.6) this.#view = { x: (left + right) / 2, y: (top + bottom) / 2, scale };
  }

  #hover() {
    const pointer = this.#pointer;
    let nearest, least = 14;
    for (const point of pointer ? this.#points : []) {
      const distance = Math.hypot(this.#toX(point.x) - (pointer?.x ?? 0), this.#toY(point.y) - (pointer?.y ?? 0));
      if (distance < least) [nearest, least] = [point, distance];
    }
    this.#onHover(nearest);
  }

  #draw() {
    const { canvas } = this;
    const pen = canvas.getContext("2d");
    [this.#width, this.#height] = [canvas.clientWidth, canvas.clientHeight];
    if (!pen || this.#width === 0 || this.#height === 0) return;
    [canvas.width, canvas.height] = [this.#width * devicePixelRatio, this.#height * devicePixelRatio];
    pen.scale(devicePixelRatio, devicePixelRatio);
    if (this.#following) this.#follow();
    const style = getComputedStyle(canvas);
    pen.font = `11px ${style.fontFamily}`;
    this.#drawGrid(pen, style);
    this.#drawPoints(pen, style);
    this.#drawLabels(pen, style);
    this.#hover();
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {CSSStyleDeclaration} style
   */
  #drawGrid(pen, style) {
    const { x, y, scale } = this.#view;
    const step = roundUp(56 / scale);
    /** @type {(middle: number, pixels: number) => number[]} */
    const lines = (middle, pixels) => Array.from({ length: Math.ceil(pixels / 56) + 1 },
      (_, i) => +((Math.ceil((middle - pixels / 2 / scale) / step) + i) * step).toPrecision(12));
    const [across, down] = [lines(x, this.#width), lines(y, this.#height)];
    pen.fillStyle = style.getPropertyValue("--grid");
    for (const at of across) pen.fillRect(Math.round(this.#toX(at)), 0, 1, this.#height);
    for (const at of down) pen.fillRect(0, Math.round(this.#toY(at)), this.#width, 1);
    pen.fillStyle = style.getPropertyValue("--muted");
    for (const at of across) if (this.#toX(at) > 32) pen.fillText(String(at), this.#toX(at) + 4, this.#height - 5);
    for (const at of down) if (this.#toY(at) < this.#height - 16) pen.fillText(String(at), 5, this.#toY(at) - 4);
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {CSSStyleDeclaration} style
   */
  #drawPoints(pen, style) {
    let colour = -1;
    for (const point of this.#points) {
      if (point.colour !== colour) pen.fillStyle = style.getPropertyValue(`--series-${(colour = point.colour)}`);
      const [x, y] = [this.#toX(point.x), this.#toY(point.y)];
      if (this.#points.length > crowd && !point.member) {
        pen.fillRect(x - 1, y - 1, 2, 2);
        continue;
      }
      const radius = point.member ? 5.5 : 3;
      pen.beginPath();
      if (point.heading === undefined) {
        pen.arc(x, y, radius, 0, 2 * Math.PI);
      } else { // a drop whose tip points ahead
        const angle = Math.PI / 2 - point.heading;
        pen.arc(x, y, radius, angle + Math.PI / 3, angle - Math.PI / 3);
        pen.lineTo(x + 2 * radius * Math.cos(angle), y + 2 * radius * Math.sin(angle));
      }
      pen.fill();
    }
  }

  /**
   * Names the players in view, leaving out a name that would cover another.
   * @param {CanvasRenderingContext2D} pen
   * @param {CSSStyleDeclaration} style
   */
  #drawLabels(pen, style) {
    pen.fillStyle = style.color;
    pen.textAlign = "center";
    /** @type {{x: number, y: number, half: number}[]} */
    const placed = [];
    for (const point of this.#points) {
      const [x, y] = [this.#toX(point.x), this.#toY(point.y) - 13];
      if (!point.member || placed.length >= maxLabels || x < 0 || y < 0 || x > this.#width || y > this.#height) continue;
      const text = clip(point.key, 16);
      const half = pen.measureText(text).width / 2;
      if (placed.some((other) => Math.abs(other.y - y) < 12 && Math.abs(other.x - x) < other.half + half)) continue;
      placed.push({ x, y, half });
      pen.fillText(text, x, y);
    }
  }
}
