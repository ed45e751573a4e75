/** @import { World } from "./world.js" */

/** @typedef {{x: number, y?: number, z: number}} Position */
/** @typedef {{user?: string, near?: boolean, table?: string, key?: string}} Source A player's voice, or the row of a sound. */

/**
 * @typedef {object} MixerOptions
 * @property {(user: string) => Position | undefined} [position] Where a player is. The default reads the kind's table of positions.
 * @property {() => {x: number, z: number}} [facing] The way that the player looks. The default is -z, which puts +x on their right.
 * @property {number} [range] The distance at which a sound fades out, unless it or the voice plugin gives one.
 * @property {PanningModelType} [panning] "HRTF" also tells front from back, at more cost.
 */

const DEFAULT_RANGE = 20;
/** A sound is at its loudest within this share of its range. */
const FULL_VOLUME_SHARE = 0.15;
/** A voice that the server still sends stays just audible. */
const FAINTEST_VOICE = 0.05;
const GLIDE_SECONDS = 0.03;
const TAIL_SECONDS = 1;

/** Plays a connection's tracks, each from the place of whatever it carries. */
export class Mixer {
  #world;
  #options;
  #output;
  /** @type {{element: HTMLAudioElement, input: AudioNode, panner: PannerNode, placed: GainNode, plain: GainNode, knownAt: number}[]} */
  #slots = [];
  /** @type {Source[]} */
  sources = [];
  /** @type {string | undefined} The table that says where players stand. */
  positions;

  /**
   * @param {World} world
   * @param {AudioNode} output
   * @param {MixerOptions} options
   */
  constructor(world, output, options) {
    this.#world = world;
    this.#output = output;
    this.#options = options;
  }

  /** @param {MediaStreamTrack[]} tracks In the order of the offer. Each is silent until it has a source. */
  connect(tracks) {
    const context = /** @type {AudioContext} */ (this.#output.context);
    this.#slots = tracks.map((track) => {
      const stream = new MediaStream([track]);
      // Chromium decodes a remote track only while an element plays it.
      const element = Object.assign(new Audio(), { srcObject: stream, muted: true });
      const input = context.createMediaStreamSource(stream);
      const panner = new PannerNode(context, { panningModel: this.#options.panning, rolloffFactor: 0, channelCount: 1, channelCountMode: "explicit" });
      const [placed, plain] = [new GainNode(context, { gain: 0 }), new GainNode(context, { gain: 0 })];
      input.connect(panner).connect(placed).connect(this.#output);
      input.connect(plain).connect(this.#output);
      return { element, input, panner, placed, plain, knownAt: 0 };
    });
    this.resume();
  }

  /** A browser may refuse to play until the player has used the page. */
  resume() {
    for (const { element } of this.#slots) if (element.paused) element.play().catch(() => {});
  }

  disconnect() {
    for (const { element, input, placed, plain } of this.#slots.splice(0)) {
      element.srcObject = null;
      for (const node of [input, placed, plain]) node.disconnect();
    }
    this.sources = [];
  }

  /** Brings each track's direction and volume up to date. */
  update() {
    const now = this.#output.context.currentTime;
    if (this.#output.context.state !== "running") return;
    /** @type {(parameter: AudioParam, value: number) => void} */
    const glide = (parameter, value) => void (Math.abs(parameter.value - value) > 0.001 && parameter.setTargetAtTime(value, now, GLIDE_SECONDS));
    const me = this.#positionOf(this.#world.user);
    const facing = this.#options.facing?.() ?? { x: 0, z: -1 };
    const length = Math.hypot(facing.x, facing.z);
    const [fx, fz] = length > 0 ? [facing.x / length, facing.z / length] : [0, -1];
    this.#slots.forEach((slot, i) => {
      const { panner, placed, plain } = slot;
      const source = this.sources[i];
      if (!source?.user && !source?.table) return;
      const { at, range, floor } = this.#placeOf(source);
      if (at === null) {
        // The sound has ended. Its last moments play from where it was, and the next one waits for its row.
        if (now - slot.knownAt > TAIL_SECONDS) for (const { gain } of [placed, plain]) glide(gain, 0);
        return;
      }
      slot.knownAt = now;
      glide(plain.gain, at && me ? 0 : 1);
      if (!at || !me) return glide(placed.gain, 0);
      const [dx, dy, dz] = [at.x - me.x, (at.y ?? 0) - (me.y ?? 0), at.z - me.z];
      const nearness = (1 - Math.hypot(dx, dy, dz) / range) / (1 - FULL_VOLUME_SHARE);
      glide(placed.gain, Math.min(1, Math.max(floor, nearness)));
      // The context's listener stays at the origin and looks along -z.
      glide(panner.positionX, fx * dz - fz * dx);
      glide(panner.positionY, dy);
      glide(panner.positionZ, -(fx * dx + fz * dz));
    });
  }

  /**
   * @param {string} user
   * @returns {Position | undefined}
   */
  #positionOf(user) {
    if (this.#options.position) return this.#options.position(user);
    const row = this.positions ? this.#world.table(this.positions).rows.get(user) : undefined;
    // The server takes these fields in either case, and does not send one that is private.
    const [x, y, z] = [row?.x ?? row?.X, row?.y ?? row?.Y ?? 0, row?.z ?? row?.Z].map(Number);
    return Number.isNaN(x + z) ? undefined : { x, y, z };
  }

  /**
   * @param {Source} source
   * @returns {{at: Position | undefined | null, range: number, floor: number}}
   */
  #placeOf({ user, near, table = "", key = "" }) {
    const range = this.#world.table("voice.space").rows.get("space")?.range ?? this.#options.range ?? DEFAULT_RANGE;
    if (user) return { at: near ? this.#positionOf(user) : undefined, range, floor: FAINTEST_VOICE };
    const sound = this.#world.table(table).rows.get(key);
    return { at: sound ? (sound.at ?? undefined) : null, range: sound?.range || range, floor: 0 };
  }
}
