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
export type StepSource = {
    /**
     * Called just before the input changes.
     */
    changing: (next: InputFrame) => void;
    /**
     * Called as the connection changes.
     */
    restart: (connected: boolean) => void;
};
/** Holds the input in force, and sends it when it changes and on each new connection. */
export declare class InputSender {
    #private;
    /** The input in force. */
    get current(): InputFrame;
    /** Whether there is a connection, and its server takes steps. */
    get takesSteps(): boolean;
    /** @param {Input} input */
    set(input: Input): void;
    /** Lets go of every control, and keeps the aim. */
    release(): void;
    /** Sends the input in force, though it has not changed. */
    repeat(): void;
    /** @param {Link} link */
    attach(link: Link): void;
    detach(): void;
    /** @param {StepSource | undefined} steps Sends the input from now on. With none, it is held input again. */
    handTo(steps: StepSource | undefined): void;
    /**
     * @param {InputFrame} frame
     * @param {number} view
     * @returns {number} The step's number.
     */
    sendStep(frame: InputFrame, view: number): number;
}
