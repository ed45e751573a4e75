// The worlds in the store, running or not.
import { ask, toast } from "../lib/actions.js";
import { download, get, send, url } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { card, check, field, heading, pagedList, table, worldLink } from "../lib/widgets.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { Page } from "../lib/page.js" */

/** @param {Page} page */
export function saves(page) {
  const list = pagedList(page, (after) => get(url`v1/saves?after=${after}`), (/** @type {{worlds: {kind: string, name: string}[], next?: string}} */ answer) =>
    table(answer.worlds, (w) => `${w.kind}/${w.name}`, "No world has been saved yet.", [
      ["Worlds in the store, running or not", (w) => worldLink(w.kind, w.name, "saves")],
    ]));
  return [heading("Saves"), card("", "", list.element)];
}

/**
 * Asks for an exported slot or profile, and uploads it.
 * @param {Child} title
 * @param {Child} fields
 * @param {(overwrite: boolean) => string} path the import route's, with its query
 */
export function askImport(title, fields, path) {
  const file = h("input", { type: "file", accept: ".json,application/json", required: true });
  const overwrite = h("input", { type: "checkbox", name: "overwrite" });
  const force = h("input", { type: "checkbox", name: "force" });
  ask({
    title, verb: "Import",
    fields: [fields, field("Exported file", file), check("Overwrite what is there", overwrite), check("Force, if it is from another kind or profile group", force)],
    async run() {
      await send("POST", `${path(overwrite.checked)}&force=${force.checked}`, file.files?.[0]).catch((error) => {
        throw new Error(error.message.replace("add ?overwrite=true", "tick Overwrite").replace("add ?force=true", "tick Force"));
      });
      toast("Imported.");
    },
  });
}

/**
 * Downloads a slot or profile, and complains if it is not up to date.
 * @param {string} path
 * @param {string} filename
 */
export async function exportTo(path, filename) {
  const start = await (await download(path, filename)).slice(0, 32).text();
  if (start.includes('"stale"')) throw new Error(`${filename} lacks the latest changes, because the running world could not be saved.`);
}
