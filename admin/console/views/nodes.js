// The servers of a cluster, and the worlds that each owns.
import { get } from "../lib/api.js";
import { since } from "../lib/format.js";
import { badge, card, heading, muted, pagedList, table, worldLink } from "../lib/widgets.js";

/** @import { Page } from "../lib/page.js" */
/** @import { World } from "../lib/types.js" */
/** @typedef {{id: string, address: string, started_at: string, worlds: number, players: number, draining: boolean, self: boolean}} ClusterNode */

const worldsShown = 12;

/** @param {Page} page */
export function nodes(page) {
  /** @returns {Promise<{nodes: ClusterNode[], worlds: World[], next?: string}>} */
  async function load() {
    const [{ nodes }, { worlds }] = await Promise.all([get("v1/nodes"), get("v1/worlds?limit=250")]);
    return { nodes, worlds };
  }
  const list = pagedList(page, load, (answer) =>
    table(answer.nodes, (n) => n.id, "No node has reported.", [
      ["Node", (n) => [n.id, " ", n.self && badge("this node")]],
      ["Address", (n) => n.address],
      ["State", (n) => badge(n.draining ? "draining" : "running")],
      ["Up", (n) => since(n.started_at)],
      ["Players", (n) => n.players, "number"],
      ["Worlds", (n) => n.worlds, "number"],
      ["Owns", (n) => owned(n, answer.worlds), "wrap"],
    ]));
  return [heading("Nodes"), card("", "", list.element)];
}

/**
 * @param {ClusterNode} node
 * @param {World[]} worlds
 */
function owned(node, worlds) {
  const shown = worlds.filter((w) => w.node === node.address).slice(0, worldsShown);
  const more = node.worlds - shown.length;
  return [shown.map((w, i) => [i > 0 && ", ", worldLink(w.kind, w.name)]), more > 0 && muted(` +${more} more`)];
}
