/** Notices a connection that has died without a sign. A page cannot see a WebSocket's own pings. */
export declare class Heartbeat {
    #private;
    /**
     * @param {() => void} ping Called once for each silence.
     * @param {() => void} dead Called if the silence goes on.
     */
    constructor(ping: () => void, dead: () => void);
    /** Any frame is a sign of life. */
    heard(): void;
    stop(): void;
}
