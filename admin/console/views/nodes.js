// The servers of a cluster, and the worlds that each owns.
import { ask, toast, writeButton } from "../lib/actions.js";
import { get, send, url } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, since } from "../lib/format.js";
import { actions, badge, card, foreign, heading, muted, pagedList, table, worldLink } from "../lib/widgets.js";

/** @import { Page } from "../lib/page.js" */
/** @import { ClusterNode, World } from "../lib/types.js" */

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
      ["Node", (n) => [n.address, " ", n.self && badge("this node"), h("br"), h("small", {}, n.id)]],
      ["State", (n) => [badge(stateOf(n)), !n.draining && n.reason && [h("br"), h("small", {}, foreign(n.reason))]], "wrap"],
      ["Up", (n) => since(n.started_at)],
      ["Players", (n) => n.players, "number"],
      ["Worlds", (n) => n.worlds, "number"],
      ["Owns", (n) => owned(n, answer.worlds), "wrap"],
      ["", (n) => !n.draining && actions(writeButton("Drain", () => drain(n, answer.nodes.length > 1), "danger"))],
    ]));
  return [heading("Nodes"), card("", "", list.element)];
}

/** @param {ClusterNode} node */
const stateOf = (node) => (node.unresponsive ? "unresponsive" : node.draining ? "draining" : node.ready ? "ready" : "not ready");

/**
 * @param {ClusterNode} node
 * @param {World[]} worlds
 */
function owned(node, worlds) {
  const shown = worlds.filter((w) => w.node === node.address).slice(0, worldsShown);
  const more = node.worlds - shown.length;
  return [shown.map((w, i) => [i > 0 && ", ", worldLink(w.kind, w.name)]), more > 0 && muted(` +${more} more`)];
}

/**
 * @param {ClusterNode} node
 * @param {boolean} hasPeers
 */
export function drain(node, hasPeers) {
  ask({
    title: hasPeers ? `Drain the node at ${node.address}?` : "Drain this server?",
    text: [`It refuses new joins, saves its ${count(node.worlds, "world")} and stops. `,
      hasPeers && "Its players come back through the other nodes. ", node.self && "It is serving this page. ", "The console cannot start it again."],
    verb: "Drain", danger: true,
    run: () => send("POST", url`v1/drain?node=${node.id}`).then(() => toast("Draining.")),
  });
}
