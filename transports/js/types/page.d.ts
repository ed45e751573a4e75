/**
 * @typedef {object} PageCallbacks
 * @property {() => void} blurred The page will not hear keys or buttons being let go.
 * @property {() => void} left The browser is closing the page, or putting it in the back-forward cache.
 * @property {() => void} returned It has come back from that cache.
 * @property {() => void} woke It has been shown or thawed, or the network is back.
 */
export type PageCallbacks = {
    /**
     * The page will not hear keys or buttons being let go.
     */
    blurred: () => void;
    /**
     * The browser is closing the page, or putting it in the back-forward cache.
     */
    left: () => void;
    /**
     * It has come back from that cache.
     */
    returned: () => void;
    /**
     * It has been shown or thawed, or the network is back.
     */
    woke: () => void;
};
/**
 * Follows the life of the page, if there is one.
 * @param {PageCallbacks} callbacks
 */
export declare function watchPage({ blurred, left, returned, woke }: PageCallbacks): {
    stop: () => void;
    /** Makes `left` follow the page's own pagehide listeners, which may still want the connection. */
    goLast(): void;
};
