import { Client, GameError, Interpolator } from "gameserver-client";

/** @import { World } from "gameserver-client" */
/** @typedef {"websocket" | "http"} Transport */
/** @typedef {{x: number, y: number, z: number, heading: number}} Body */
/** @typedef {{x: number, y: number, owner: string}} Ball Its y is the world's z. */

/**
 * A joined world, with its moving tables smoothed for drawing.
 * @typedef {{world: World, bodies: Interpolator<Body>, balls: Interpolator<Ball>}} Game
 */

const RETRY_MS = 1000;
/** How far behind the server to draw. Long polls arrive less evenly. */
const DELAY_MS = { websocket: 75, http: 120 };
/** How long the page that a reload replaces may take to let go of its guest. */
const HANDOVER_MS = 1500;
/** Where a token outlasts its tab. */
const FIRST_GUEST = "demo-guest";

/** Keeps this tab's guest in the world, across reloads, server restarts and changes of transport. */
export class Session {
  /** @type {Game | undefined} */
  game;
  /** @type {Transport} */
  transport = sessionStorage.getItem("transport") === "http" ? "http" : "websocket";
  /** Why the server sent the player away, if it did. */
  refusal = "";
  #onJoin;
  #joins = 0;
  /** @type {Promise<string> | undefined} */
  #token;

  /** @param {(world: World) => void} onJoin Called with each new World. */
  constructor(onJoin) {
    this.#onJoin = onJoin;
  }

  /** @param {Transport} transport */
  use(transport) {
    this.transport = transport;
    sessionStorage.setItem("transport", transport);
    this.join();
  }

  /** Opens a connection and only then closes the last, so the player never leaves. */
  async join() {
    const turn = ++this.#joins;
    this.refusal = "";
    try {
      const token = await (this.#token ??= logIn());
      const client = new Client(".", { token, transport: this.transport === "http" ? "http" : "auto" });
      const world = await client.join("demo", "main");
      if (turn === this.#joins) this.#adopt(world);
      else world.close();
    } catch (error) {
      if (!(error instanceof GameError)) throw error;
      if (turn === this.#joins) this.#failed(error);
    }
  }

  /** @param {World} world */
  #adopt(world) {
    this.game?.world.close();
    const delay = DELAY_MS[world.transport ?? this.transport];
    this.game = {
      world,
      bodies: new Interpolator(world, "motion.bodies", { delay }),
      balls: new Interpolator(world, "objectsim.objects", { delay }),
    };
    world.onState((state, error) => {
      if (state === "closed" && error) this.#failed(error);
    });
    this.#onJoin(world);
  }

  /** @param {GameError} error */
  #failed(error) {
    this.#token = undefined;
    // Without --data the server makes a new secret at each start, which ends every earlier guest.
    const stale = error.code === "unauthorized";
    if (stale) forgetGuest();
    if (!stale && !error.retry) {
      this.refusal = error.message;
      return;
    }
    const turn = this.#joins;
    setTimeout(() => turn === this.#joins && this.join(), RETRY_MS);
  }
}

/** The token that this page has claimed. */
let claimed = "";

/** Gives the token of the tab's guest, or else of the browser's first guest if no tab has it, or else a new guest's. */
async function logIn() {
  const token = (await claim(sessionStorage.getItem("token"), { signal: AbortSignal.timeout(HANDOVER_MS) }))
    // Without locks, every tab would take the first guest.
    ?? (isSecureContext ? await claim(localStorage.getItem(FIRST_GUEST), { ifAvailable: true }) : undefined)
    ?? (await newGuest());
  sessionStorage.setItem("token", token);
  if (!localStorage.getItem(FIRST_GUEST)) localStorage.setItem(FIRST_GUEST, token);
  return token;
}

async function newGuest() {
  const { token } = await new Client(".").guest();
  await claim(token, {});
  return token;
}

function forgetGuest() {
  sessionStorage.removeItem("token");
  if (localStorage.getItem(FIRST_GUEST) === claimed) localStorage.removeItem(FIRST_GUEST);
}

/**
 * Holds a token for as long as the page lives, unless another does: a duplicated tab inherits the storage of its original.
 * @param {string | null} token
 * @param {LockOptions} patience
 * @returns {Promise<string | undefined>} The token, if it is now this page's.
 */
async function claim(token, patience) {
  if (!token) return undefined;
  if (token === claimed || !isSecureContext) return (claimed = token); // An insecure page has no locks.
  return new Promise((resolve) => {
    /** @param {Lock | null} lock */
    const hold = (lock) => {
      resolve(lock ? (claimed = token) : undefined);
      return lock && new Promise(() => {});
    };
    navigator.locks.request(token, patience, hold).catch(() => resolve(undefined));
  });
}
