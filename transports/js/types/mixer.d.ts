/** @import { World } from "./world.js" */
import type { World } from "./world.js";
export type Position = {
    x: number;
    y?: number;
    z: number;
};
export type Source = {
    user?: string;
    near?: boolean;
    table?: string;
    key?: string;
};
export type MixerOptions = {
    /**
     * Where a player is. The default reads the kind's table of positions.
     */
    position?: (user: string) => Position | undefined;
    /**
     * The way that the player looks. The default is -z, which puts +x on their right.
     */
    facing?: () => {
        x: number;
        z: number;
    };
    /**
     * The distance at which a sound fades out, unless it or the voice plugin gives one.
     */
    range?: number;
    /**
     * "HRTF" also tells front from back, at more cost.
     */
    panning?: PanningModelType;
};
/** Plays a connection's tracks, each from the place of whatever it carries. */
export declare class Mixer {
    #private;
    /** @type {Source[]} */
    sources: Source[];
    /** @type {string | undefined} The table that says where players stand. */
    positions: string | undefined;
    /**
     * @param {World} world
     * @param {AudioNode} output
     * @param {MixerOptions} options
     */
    constructor(world: World, output: AudioNode, options: MixerOptions);
    /** @param {MediaStreamTrack[]} tracks In the order of the offer. Each is silent until it has a source. */
    connect(tracks: MediaStreamTrack[]): void;
    /** A browser may refuse to play until the player has used the page. */
    resume(): void;
    disconnect(): void;
    /** Brings each track's direction and volume up to date. */
    update(): void;
}
