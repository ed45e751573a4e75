/** @param {string} id */
export function element(id) {
  const found = document.getElementById(id);
  if (!found) throw new Error(`the page has no #${id}`);
  return found;
}

/**
 * All text reaches the page this way, so a player's name is never read as HTML.
 * @param {string} id
 * @param {string} text
 */
export function write(id, text) {
  const target = element(id);
  // A screen reader would announce the same text again.
  if (target.textContent !== text) target.textContent = text;
}
