import { GameError } from "./errors.js";
import { watchKeys } from "./keys.js";
import { Listeners } from "./listeners.js";
import { Microphone } from "./microphone.js";
import { Mixer } from "./mixer.js";
import { Signalling } from "./signalling.js";

/** @import { MixerOptions, Source } from "./mixer.js" */
/** @import { World } from "./world.js" */

/** @typedef {MixerOptions & {context?: AudioContext}} VoiceOptions */
/** @typedef {"connecting" | "connected" | "unavailable" | "closed"} VoiceState */
/** @typedef {{slots?: Source[], positions?: string, listening?: boolean, recording?: boolean, muted?: boolean, consents?: boolean}} VoiceStatus */

/** Eight tracks for voices, then eight for sounds. */
const SLOTS = 16;
const CONNECT_TIMEOUT_MS = 10_000;
const FIRST_RETRY_MS = 250;
const MAX_RETRY_MS = 30_000;
const MIX_INTERVAL_MS = 50;
const GESTURES = ["pointerdown", "pointerup", "keydown"];

/** Numbers the offers of all voices, so that none takes another's answer. */
let offers = 0;

/**
 * A player's voice in a world, kept through reconnects and transfers. It plays what the player may hear, and asks for
 * the microphone only in `openMicrophone`. Whatever goes wrong, the game plays on, and `problem` says why there is no sound.
 */
export class Voice {
  #signalling;
  #context;
  #output;
  #mixer;
  #microphone = new Microphone(() => this.#sendMicrophone());
  /** @type {{id: number, connection: RTCPeerConnection} | undefined} */
  #call;
  /** @type {VoiceState} */
  #state = "connecting";
  /** @type {GameError | undefined} */
  #problem;
  /** @type {VoiceStatus} */
  #status = {};
  #consents = false;
  #failures = 0;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #timer;
  /** @type {(() => void)[]} */
  #cleanUp = [];
  #stopKey = () => {};
  /** @type {Listeners<[]>} */
  #changed = new Listeners();

  /**
   * @param {World} world
   * @param {VoiceOptions} [options]
   */
  constructor(world, options = {}) {
    this.#signalling = Signalling.of(world);
    if (typeof RTCPeerConnection === "undefined" || typeof AudioContext === "undefined") {
      [this.#state, this.#problem] = ["unavailable", new GameError("unsupported", "voice needs a browser with WebRTC")];
      return;
    }
    const context = (this.#context = options.context ?? new AudioContext());
    this.#output = new GainNode(context);
    this.#output.connect(context.destination);
    const mixer = (this.#mixer = new Mixer(world, this.#output, options));
    const mixing = setInterval(() => mixer.update(), MIX_INTERVAL_MS);
    const listening = new AbortController();
    const resume = () => {
      mixer.resume();
      if (context.state !== "running") context.resume().catch(() => {});
    };
    for (const gesture of GESTURES) addEventListener(gesture, resume, { capture: true, signal: listening.signal });
    context.addEventListener("statechange", () => this.#changed.emit(), { signal: listening.signal });
    this.#cleanUp = [
      this.#signalling.linkChanged.add(() => this.#problem?.code === "replaced" || this.reconnect()),
      this.#signalling.received.add((data) => this.#receive(data)),
      world.onUpdate(() => mixer.update()), // A hidden tab's timers hardly run.
      world.onTransfer(() => this.consent(false)),
      world.onState((state) => state === "closed" && this.close()),
      () => clearInterval(mixing),
      () => listening.abort(),
      () => void (options.context ? this.#output?.disconnect() : context.close()),
    ];
    if (world.state === "closed") this.close();
    else this.reconnect();
  }

  get state() {
    return this.#state;
  }

  /** Why the player hears nothing or is not heard, if there is a reason. */
  get problem() {
    if (this.#state === "closed") return undefined;
    if (this.#problem || this.#microphone.problem) return this.#problem ?? this.#microphone.problem;
    if (this.#context?.state === "suspended") return new GameError("needs_gesture", "click or press a key to hear sound");
    return this.#status.muted ? new GameError("muted", "an operator has muted you") : undefined;
  }

  /** Whether the microphone is open, and not waiting for a push to talk. */
  get talking() {
    return this.microphoneOpen && this.#microphone.live;
  }

  get microphoneOpen() {
    return this.#microphone.track !== null;
  }

  /** Whether a plugin turns what the player says into text. Show it to them. */
  get listening() {
    return Boolean(this.#status.listening);
  }

  /** Whether the server is recording the player. Show it to them. */
  get recording() {
    return Boolean(this.#status.recording);
  }

  get consents() {
    return this.#consents;
  }

  /** The node through which all sound passes. Its gain is the volume. */
  get output() {
    return this.#output;
  }

  /**
   * @param {() => void} callback Called when any of the properties may have changed.
   * @returns {() => void} Stops the callbacks.
   */
  onChange(callback) {
    return this.#changed.add(callback);
  }

  /**
   * Asks for the microphone. It never rejects: if it gives false, `problem` says why.
   * @param {{pushToTalk?: boolean | string, constraints?: MediaTrackConstraints}} [options] With `pushToTalk`, nothing
   *   is sent until `talk(true)`. If it is a `KeyboardEvent.code`, holding that key talks.
   */
  async openMicrophone({ pushToTalk = false, constraints } = {}) {
    if (this.#state === "closed" || !this.#context) return false;
    this.#stopKey();
    this.#stopKey = typeof pushToTalk === "string" ? watchKeys({ [pushToTalk]: "talk" }, (held) => this.talk(held.length > 0)) : () => {};
    this.#microphone.live = !pushToTalk;
    await this.#microphone.open(constraints);
    return this.microphoneOpen;
  }

  /** Gives the microphone back to the browser. */
  closeMicrophone() {
    this.#stopKey();
    this.#microphone.close();
  }

  /** @param {boolean} talking Whether an open microphone is heard. */
  talk(talking) {
    this.#microphone.live = talking;
    this.#changed.emit();
  }

  /** @param {boolean} given Whether the player agrees to be recorded. It lasts through reconnects, but not into another world. */
  consent(given) {
    this.#consents = given === true;
    this.#holdForWithdrawal();
    this.#signalling.send({ consent: this.#consents });
    this.#changed.emit();
  }

  /** Sound does not wait for the game's connection, so none is sent until the server has a withdrawal. */
  #holdForWithdrawal() {
    this.#microphone.hold(!this.#consents && Boolean(this.#status.consents));
  }

  /** The browser's statistics for the connection, if there is one. */
  async stats() {
    return this.#call?.connection.getStats();
  }

  /** Connects afresh. That happens by itself, except after the problem "replaced". */
  reconnect() {
    if (this.#state === "closed" || !this.#context) return;
    [this.#state, this.#problem, this.#failures] = ["connecting", undefined, 0];
    this.#dial();
  }

  /** Ends the voice for good. The world's closing does so too. */
  close() {
    if (this.#state === "closed") return;
    this.#state = "closed";
    this.#consents = false;
    this.#signalling.send({ stop: true, consent: false });
    this.#hangUp();
    for (const stop of this.#cleanUp) stop();
    this.closeMicrophone();
  }

  #hangUp() {
    clearTimeout(this.#timer);
    this.#call?.connection.close();
    this.#mixer?.disconnect();
    [this.#call, this.#status] = [undefined, {}];
  }

  async #dial() {
    this.#hangUp();
    if (!this.#signalling.link) return this.#changed.emit();
    if (!this.#signalling.supported) return this.#fail(new GameError("no_voice", "this server has no voice"));
    const id = ++offers;
    try {
      this.#call = { id, connection: new RTCPeerConnection({ bundlePolicy: "max-bundle" }) };
    } catch (cause) {
      return this.#fail(new GameError("unsupported", `the browser does not allow WebRTC: ${cause}`, { cause }));
    }
    const { connection } = this.#call;
    try {
      const unreachable = () => this.#call?.id === id && this.#fail(unreachableError());
      this.#timer = setTimeout(unreachable, CONNECT_TIMEOUT_MS);
      connection.onconnectionstatechange = () => ["disconnected", "failed"].includes(connection.connectionState) && unreachable();
      const opus = RTCRtpReceiver.getCapabilities("audio")?.codecs.filter(({ mimeType }) => mimeType === "audio/opus") ?? [];
      for (let i = 0; i < SLOTS; i++) {
        connection.addTransceiver("audio", { direction: i === 0 ? "sendrecv" : "recvonly" }).setCodecPreferences?.(opus);
      }
      this.#sendMicrophone();
      const offer = await connection.createOffer();
      await connection.setLocalDescription(offer);
      if (this.#call?.id === id) this.#signalling.send({ id, offer: offer.sdp, consent: this.#consents });
    } catch (cause) {
      this.#failed(id, cause);
    }
  }

  /**
   * @param {number} id
   * @param {unknown} cause What the browser threw. It does not count if that call has been given up.
   */
  #failed(id, cause) {
    if (this.#call?.id === id) this.#fail(new GameError("unsupported", `the browser cannot set up voice: ${cause}`, { retry: true, cause }));
  }

  #sendMicrophone() {
    const call = this.#call;
    const sender = call?.connection.getTransceivers()[0]?.sender;
    if (call) sender?.replaceTrack(this.#microphone.track).catch((cause) => this.#failed(call.id, cause));
    this.#changed.emit();
  }

  /** @param {{id: number, answer?: string, status?: VoiceStatus, error?: {code: string, message: string}}} data */
  #receive({ id, answer, status, error }) {
    if (id !== this.#call?.id) return;
    const { connection } = this.#call;
    if (error?.code === "unreachable") return this.#fail(unreachableError());
    if (error) return this.#fail(new GameError(error.code, error.message, { retry: error.code !== "replaced" }));
    if (answer) {
      this.#mixer?.connect(connection.getTransceivers().map(({ receiver }) => receiver.track));
      connection.setRemoteDescription({ type: "answer", sdp: answer }).catch((cause) => this.#failed(id, cause));
    }
    if (!status || !this.#mixer) return;
    // The first status says that the server has the connection.
    clearTimeout(this.#timer);
    [this.#state, this.#problem, this.#failures, this.#status] = ["connected", undefined, 0, status];
    this.#holdForWithdrawal();
    this.#mixer.sources = status.slots ?? [];
    this.#mixer.positions = status.positions;
    this.#mixer.update();
    this.#changed.emit();
  }

  /** @param {GameError} problem It stays until a later try succeeds. */
  #fail(problem) {
    this.#hangUp();
    [this.#state, this.#problem] = ["unavailable", problem];
    const wait = Math.min(FIRST_RETRY_MS * 2 ** this.#failures++, MAX_RETRY_MS);
    if (problem.retry) this.#timer = setTimeout(() => this.#dial(), wait * (1 + Math.random()));
    this.#changed.emit();
  }
}

function unreachableError() {
  return new GameError("unreachable", "no sound gets through to the server: the network may block UDP", { retry: true });
}
