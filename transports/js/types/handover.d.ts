import type { Commands } from "./commands.js";
import type { Frame } from "./decode.js";
import type { InputSender } from "./input.js";
import type { Attempt } from "./world.js";
export type HandoverWorld = {
    commands: Commands;
    input: InputSender;
    /**
     * The connection that the player is on.
     */
    current: () => Attempt | undefined;
    /**
     * Makes that the new one.
     */
    adopt: () => void;
    handle: (frame: Frame, attempt: Attempt) => void;
};
/**
 * Moves a player from one live connection to another, with no event or result lost or heard twice.
 *
 * 1. The new connection joins. Its events are kept, and the old one's are noted.
 * 2. New commands wait, and the old connection is pinged. Its pong follows every event that the new one lacks.
 * 3. With the pong and every result in, the new connection takes over, and asks for a baseline that is no older than
 *    the tables. Until that comes, it skips the events that the old one gave.
 */
export declare class Handover {
    #private;
    /** Resolves when the new connection has ended, whether or not it took over. */
    over: Promise<void>;
    /**
     * @param {Attempt} old
     * @param {Attempt} next
     * @param {HandoverWorld} world
     */
    constructor(old: Attempt, next: Attempt, world: HandoverWorld);
    /** Call it just before the new connection sends its join. */
    joining(): void;
    /**
     * @param {Frame} frame
     * @param {Attempt} from
     */
    receive(frame: Frame, from: Attempt): undefined;
}
