import type { World } from "./world.js";
export type Match = {
    kind: string;
    name: string;
    team: number;
};
/**
 * @param {World} world
 * @param {AbortSignal} [signal]
 * @returns {Promise<Match>}
 */
export declare function awaitMatch(world: World, signal?: AbortSignal): Promise<Match>;
/**
 * Has a party take the match off the player's row, and waits skip it meanwhile. If that fails, the row loses it when the seat lapses.
 * @param {World} world
 * @param {Match} match
 */
export declare function tellParty(world: World, match: Match): void;
