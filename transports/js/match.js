import { GameError } from "./errors.js";

/** @import { World } from "./world.js" */

/** @typedef {{kind: string, name: string, team: number}} Match Where a seat is kept for the player. Teams count from 0. */

/** The states of a ticket that has ended with no match. */
const ENDS = new Map([
  ["cancelled", "the ticket was cancelled"],
  ["expired", "no match was found in time"],
  ["declined", "the match on offer was not accepted"],
  ["refused", "the queue or the world would not take the party"],
]);

/** @type {WeakMap<World, string>} The last match that the player has joined from each party. */
const followed = new WeakMap();

/**
 * @param {World} world
 * @param {AbortSignal} [signal]
 * @returns {Promise<Match>}
 */
export function awaitMatch(world, signal) {
  /** @type {(() => void)[]} */
  const stops = [];
  const waiting = new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const left = () => new GameError("left", "the player is no longer in the queue's or the party's world");
    if (world.state === "closed") throw left();
    const earlierTrip = tripOf(world);
    const look = () => {
      const outcome = judge(world, earlierTrip);
      if (outcome instanceof GameError) reject(outcome);
      else if (outcome) resolve(outcome);
    };
    const abort = () => reject(signal?.reason);
    signal?.addEventListener("abort", abort);
    stops.push(
      () => signal?.removeEventListener("abort", abort),
      world.onState((state, error) => state === "closed" && reject(error ?? left())),
      world.onUpdate(look),
    );
    look();
  });
  return waiting.finally(() => stops.forEach((stop) => stop()));
}

/**
 * Has a party take the match off the player's row, and waits skip it meanwhile. If that fails, the row loses it when the seat lapses.
 * @param {World} world
 * @param {Match} match
 */
export function tellParty(world, match) {
  if (!world.table("party.members").rows.has(world.user)) return;
  followed.set(world, outing(world, match));
  world.command("party.followed", match).catch(() => {});
}

/**
 * Names a party's match. The end of its trip tells apart two trips to one world.
 * @param {World} world
 * @param {Match} match
 */
function outing(world, { kind, name }) {
  return `${kind}/${name} ${tripOf(world)?.until}`;
}

/** @param {World} world */
function tripOf(world) {
  return world.table("party.trips").rows.get("latest");
}

/**
 * @param {World} world
 * @param {unknown} earlierTrip The party's row as the wait began. Any change brings another object.
 * @returns {Match | GameError | undefined} Nothing while the wait goes on.
 */
function judge(world, earlierTrip) {
  const member = world.table("party.members").rows.get(world.user);
  if (member?.match && outing(world, member.match) !== followed.get(world)) return member.match;
  if (member) return tripOf(world) === earlierTrip ? undefined : endOf(tripOf(world)?.state);
  const ticket = world.table("matchmaker.tickets").rows.get(world.user);
  if (!ticket) return new GameError("cancelled", "the player has no ticket here: it was cancelled, or never entered");
  if (!ticket.match && ticket.state === "matched") return new GameError("already_matched", "the player has already gone to this ticket's match");
  return ticket.match ?? endOf(ticket.state);
}

/** @param {string} state */
function endOf(state) {
  const message = ENDS.get(state);
  return message === undefined ? undefined : new GameError(state, message);
}
