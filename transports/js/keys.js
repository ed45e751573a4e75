import { watchPage } from "./page.js";

/**
 * Turns the keyboard into held actions. It ignores shortcuts and typing, and lets go of every key whenever the page
 * could miss a release.
 * @param {Record<string, string>} actions An action for each `KeyboardEvent.code`, such as `{ KeyW: "moveForward" }`.
 * @param {(held: string[]) => void} onChange
 * @returns {() => void} Lets go, and stops watching.
 */
export function watchKeys(actions, onChange) {
  /** @type {Set<string>} */
  const down = new Set();
  const report = () => onChange([...new Set(Array.from(down, (code) => actions[code]))]);
  const releaseAll = () => {
    if (down.size === 0) return;
    down.clear();
    report();
  };
  /** @param {KeyboardEvent} event */
  const press = (event) => {
    if (!Object.hasOwn(actions, event.code) || !isForTheGame(event)) return;
    event.preventDefault();
    if (down.has(event.code)) return;
    down.add(event.code);
    report();
  };
  /** @param {KeyboardEvent} event */
  const release = (event) => {
    // macOS reports no release for a key that is let go while Command is down.
    if (event.key === "Meta") releaseAll();
    else if (down.delete(event.code)) report();
  };

  const watching = new AbortController();
  const { signal } = watching;
  addEventListener("keydown", press, { signal });
  addEventListener("keyup", release, { signal, capture: true });
  addEventListener("contextmenu", releaseAll, { signal });
  addEventListener("focusin", (event) => takesTyping(event) && releaseAll(), { signal });
  const page = watchPage({ blurred: releaseAll, left: releaseAll, returned() {}, woke() {} });
  return () => {
    watching.abort();
    page.stop();
    releaseAll();
  };
}

/** @param {KeyboardEvent} event */
function isForTheGame(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || takesTyping(event)) return false;
  return !(["Enter", "Space"].includes(event.code) && targetOf(event)?.matches("button, a, summary"));
}

/** @param {Event} event */
function takesTyping(event) {
  const target = targetOf(event);
  return Boolean(target?.isContentEditable || target?.matches("input, textarea, select"));
}

/**
 * The element itself, even inside a shadow root.
 * @param {Event} event
 */
function targetOf(event) {
  const [target] = event.composedPath();
  return target instanceof HTMLElement ? target : undefined;
}
