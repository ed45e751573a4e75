// How a plugin's defaults, the config file and the operator's settings make one config.
import { isMap } from "../../lib/form/field.js";
import { isObject, member, merge, namesIn, objectOf, patchBetween, same } from "../../lib/values.js";

/** @import { Schema } from "../../lib/types.js" */
/**
 * @typedef {{version: number, at: string, by: string, settings: object}} Revision
 * @typedef {{version: number, schema?: Schema, defaults?: object, config: object, settings: object, ignored: string[],
 *   history: Revision[]}} Settings
 */

/**
 * A plugin decodes its config over its defaults: a struct field by field, and a map entry by entry.
 * @param {Schema | undefined} schema
 * @param {unknown} defaults
 * @param {unknown} config
 * @returns {any}
 */
function over(schema, defaults, config) {
  if (!isObject(defaults) || !isObject(config)) return config ?? defaults;
  return objectOf(namesIn(defaults, config), (name) => (isMap(schema) ? member(config, name) ?? member(defaults, name)
    : over(member(schema?.properties, name), member(defaults, name), member(config, name))));
}

/**
 * The config that the plugin has under some settings.
 * @param {Settings} all
 * @param {object} settings
 */
export const configUnder = ({ schema, defaults, config }, settings) => over(schema, defaults, merge(config, settings));

/**
 * The least settings that give the plugin a config.
 * @param {Settings} all
 * @param {unknown} wanted
 * @returns {object}
 */
export const settingsFor = ({ schema, defaults, config }, wanted) => least(schema, defaults, config, wanted ?? {}) ?? {};

/**
 * @param {Schema | undefined} schema
 * @param {unknown} defaults
 * @param {unknown} config
 * @param {unknown} wanted
 * @returns {any}
 */
function least(schema, defaults, config, wanted) {
  if (same(over(schema, defaults, config), wanted)) return undefined;
  if (!isObject(defaults) || !isObject(wanted)) return patchBetween(config, wanted);
  const patch = objectOf(namesIn(config, wanted), (name) => {
    const [own, file, want] = [defaults, config, wanted].map((layer) => member(layer, name));
    if (isMap(schema)) return same(file ?? own, want) ? undefined : patchBetween(file, want);
    return least(member(schema?.properties, name), own, file, want);
  });
  return Object.keys(patch).length > 0 ? patch : undefined;
}
