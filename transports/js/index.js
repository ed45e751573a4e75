export { Client } from "./client.js";
export { GameError } from "./errors.js";
export { Interpolator } from "./interpolate.js";
export { parseJSON, stringifyJSON } from "./json.js";
export { watchKeys } from "./keys.js";

/** @typedef {import("./client.js").ClientOptions} ClientOptions */
/** @typedef {import("./client.js").WorldList} WorldList */
/** @typedef {import("./client.js").WorldListing} WorldListing */
/** @typedef {import("./commands.js").CommandOptions} CommandOptions */
/** @typedef {import("./input.js").Input} Input */
/** @typedef {import("./interpolate.js").InterpolatorOptions} InterpolatorOptions */
/** @typedef {import("./world.js").State} State */
/** @typedef {import("./world.js").World} World */
/**
 * @template [Row=any]
 * @typedef {import("./mirror.js").Table<Row>} Table
 */
