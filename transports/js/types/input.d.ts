import type { Link } from "./dial.js";
export type Input = {
    /**
     * Action names.
     */
    held?: Iterable<string>;
    /**
     * Action name to a strength in 0..1.
     */
    analog?: Record<string, number>;
    /**
     * In -1..1, +y down.
     */
    pointer?: {
        x: number;
        y: number;
        active?: boolean;
    };
    /**
     * In radians.
     */
    heading?: number;
};
export type InputFrame = Omit<Input, "held"> & {
    held: string[];
};
/** Holds the input in force, and sends it when it changes and on each new connection. */
export declare class InputSender {
    #private;
    /** @param {Input} input */
    set(input: Input): void;
    /** Lets go of every control, and keeps the aim. */
    release(): void;
    /** Sends the input in force, though it has not changed. */
    repeat(): void;
    /** @param {Link} link */
    attach(link: Link): void;
    detach(): void;
}
/**
 * @param {number} seq
 * @param {InputFrame} frame
 */
export declare function encodeInput(seq: number, { held, analog, pointer, heading }: InputFrame): Uint8Array<ArrayBufferLike>;
