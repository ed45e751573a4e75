import { colourOf, isPlayer, nameOf } from "./names.js";

/** @import { World } from "gameserver-client" */
/** @import { Session } from "./session.js" */

const NOTICE_MS = 3500;
const TRANSPORT_NAMES = { websocket: "WebSocket", http: "HTTP" };

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * Makes an element. Strings become text, never markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {...(string | Node)} children
 */
export function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

let noticeTimer = 0;

/** @param {string} text Shown for a moment. */
export function notify(text) {
  const notice = byId("notice");
  [notice.textContent, notice.hidden] = [text, false];
  clearTimeout(noticeTimer);
  noticeTimer = window.setTimeout(() => (notice.hidden = true), NOTICE_MS);
}

/** @param {Session} session */
export function showConnection({ game, transport, refusal }) {
  const world = game?.world;
  const using = world?.state === "connected" && world.transport;
  const state = refusal ? "closed" : using ? "connected" : "connecting";
  const waiting = world ? "Reconnecting…" : "Connecting…";
  setText("status", refusal ? `Disconnected: ${refusal}` : using ? `Connected by ${TRANSPORT_NAMES[using]}` : waiting);
  byId("status").dataset.state = state;
  byId("rejoin").hidden = !refusal;
  for (const name of Object.keys(TRANSPORT_NAMES)) byId(`use-${name}`).ariaPressed = String(name === (using || transport));
}

/**
 * Keeps the list of players and the count of balls current.
 * @param {World} world
 */
export function followWorld(world) {
  const bodies = world.table("motion.bodies");
  const balls = world.table("objectsim.objects");
  const showPlayers = () => {
    const others = [...bodies.rows.keys()].filter((key) => isPlayer(key) && key !== world.user);
    byId("roster").replaceChildren(playerItem(world.user, " (you)"), ...others.map((user) => playerItem(user)));
    byId("invite").hidden = others.length > 0;
  };
  const showBalls = () => {
    const own = [...balls.rows.values()].filter((ball) => ball.owner === world.user).length;
    setText("balls", `Balls: ${balls.rows.size} in view, ${own} yours`);
  };
  bodies.onAdd((_, key) => isPlayer(key) && showPlayers());
  bodies.onRemove((_, key) => isPlayer(key) && showPlayers());
  balls.onAdd(showBalls);
  balls.onRemove(showBalls);
  showBalls();
}

/**
 * @param {string} user
 * @param {string} [suffix]
 */
function playerItem(user, suffix = "") {
  const item = element("li", nameOf(user) + suffix);
  item.style.setProperty("--colour", colourOf(user));
  return item;
}

/**
 * Leaves the same text alone, which a screen reader would announce again.
 * @param {string} id
 * @param {string} text
 */
function setText(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}
