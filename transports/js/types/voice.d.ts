import { GameError } from "./errors.js";
import type { MixerOptions, Source } from "./mixer.js";
import type { World } from "./world.js";
export type VoiceOptions = MixerOptions & {
    context?: AudioContext;
};
export type VoiceState = "connecting" | "connected" | "unavailable" | "closed";
export type VoiceStatus = {
    slots?: Source[];
    positions?: string;
    listening?: boolean;
    recording?: boolean;
    muted?: boolean;
    consents?: boolean;
};
/**
 * A player's voice in a world, kept through reconnects and transfers. It plays what the player may hear, and asks for
 * the microphone only in `openMicrophone`. Whatever goes wrong, the game plays on, and `problem` says why there is no sound.
 */
export declare class Voice {
    #private;
    /**
     * @param {World} world
     * @param {VoiceOptions} [options]
     */
    constructor(world: World, options?: VoiceOptions);
    get state(): VoiceState;
    /** Why the player hears nothing or is not heard, if there is a reason. */
    get problem(): GameError | undefined;
    /** Whether the microphone is open, and not waiting for a push to talk. */
    get talking(): boolean;
    get microphoneOpen(): boolean;
    /** Whether a plugin turns what the player says into text. Show it to them. */
    get listening(): boolean;
    /** Whether the server is recording the player. Show it to them. */
    get recording(): boolean;
    get consents(): boolean;
    /** The node through which all sound passes. Its gain is the volume. */
    get output(): GainNode | undefined;
    /**
     * @param {() => void} callback Called when any of the properties may have changed.
     * @returns {() => void} Stops the callbacks.
     */
    onChange(callback: () => void): () => void;
    /**
     * Asks for the microphone. It never rejects: if it gives false, `problem` says why.
     * @param {{pushToTalk?: boolean | string, constraints?: MediaTrackConstraints}} [options] With `pushToTalk`, nothing
     *   is sent until `talk(true)`. If it is a `KeyboardEvent.code`, holding that key talks.
     */
    openMicrophone({ pushToTalk, constraints }?: {
        pushToTalk?: boolean | string;
        constraints?: MediaTrackConstraints;
    }): Promise<boolean>;
    /** Gives the microphone back to the browser. */
    closeMicrophone(): void;
    /** @param {boolean} talking Whether an open microphone is heard. */
    talk(talking: boolean): void;
    /** @param {boolean} given Whether the player agrees to be recorded. It lasts through reconnects, but not into another world. */
    consent(given: boolean): void;
    /** The browser's statistics for the connection, if there is one. */
    stats(): Promise<RTCStatsReport | undefined>;
    /** Connects afresh. That happens by itself, except after the problem "replaced". */
    reconnect(): void;
    /** Ends the voice for good. The world's closing does so too. */
    close(): void;
}
