/** @template {unknown[]} Args */
export declare class Listeners<Args extends unknown[]> {
    #private;
    get empty(): boolean;
    /**
     * @param {(...args: Args) => void} callback
     * @returns {() => void} Removes the callback.
     */
    add(callback: (...args: Args) => void): () => void;
    /** @param {Args} args */
    emit(...args: Args): void;
    /**
     * Returns a function that calls those who listen now and still do then.
     * @param {Args} args
     */
    prepare(...args: Args): () => void;
}
