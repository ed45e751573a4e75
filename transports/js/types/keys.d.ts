/**
 * Turns the keyboard into held actions. It ignores shortcuts and typing, and lets go of every key whenever the page
 * could miss a release.
 * @param {Record<string, string>} actions An action for each `KeyboardEvent.code`, such as `{ KeyW: "moveForward" }`.
 * @param {(held: string[]) => void} onChange
 * @returns {() => void} Lets go, and stops watching.
 */
export declare function watchKeys(actions: Record<string, string>, onChange: (held: string[]) => void): () => void;
