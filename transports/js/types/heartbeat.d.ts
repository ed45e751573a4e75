/**
 * Notices a connection that has died without a sign. A page cannot see a WebSocket's own pings.
 * It goes by the wall clock, since a hidden tab's timers run late. Silence alone never ends a connection, so a page that
 * was stalled or asleep reads what has come first.
 */
export declare class Heartbeat {
    #private;
    /**
     * @param {() => void} ping Called once for each silence.
     * @param {() => void} dead Called if the silence goes on.
     */
    constructor(ping: () => void, dead: () => void);
    /** Any frame is a sign of life. */
    heard(): void;
    /** Tests the connection now, as when the page is shown or the network changes. */
    probe(): void;
    stop(): void;
}
