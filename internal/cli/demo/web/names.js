export const KEEPER = "npc:keeper";

const MOODS = "Bold Brisk Calm Clever Cosy Daring Eager Fuzzy Gentle Happy Jolly Keen Lucky Merry Nimble Plucky Quiet Sunny Swift Witty Zesty Dapper Sleepy".split(" ");
const ANIMALS = "Otter Puffin Heron Fox Badger Wren Newt Seal Hare Lynx Crab Finch Mole Gecko Panda Robin Stoat Tern Vole Walrus Yak Koala Moth Owl Squid".split(" ");

/** @param {string} key */
export const isPlayer = (key) => !key.startsWith("npc:");

/**
 * Every tab works out the same name from a user id, so none has to be sent.
 * @param {string} user
 */
export function nameOf(user) {
  const n = hash(user);
  return `${MOODS[n % MOODS.length]} ${ANIMALS[n % ANIMALS.length]}`;
}

/**
 * @param {string} user Empty for the server, whose things are white.
 * @param {number} [lightness] In percent.
 */
export function colourOf(user, lightness = 68) {
  return user ? `hsl(${(170 + ((hash(user) >>> 10) % 250)) % 360} 90% ${lightness}%)` : `hsl(40 30% ${lightness + 20}%)`;
}

/** @param {string} text */
function hash(text) {
  let n = 0x811c9dc5; // FNV-1a
  for (let i = 0; i < text.length; i++) n = Math.imul(n ^ text.charCodeAt(i), 0x01000193);
  return n >>> 0;
}
