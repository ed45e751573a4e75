// Webhook endpoints and their deliveries.
import { ask, jsonButton, toast, writeButton } from "../lib/actions.js";
import { get, send, url } from "../lib/api.js";
import { h, patch } from "../lib/dom.js";
import { clip, clock, count, relative } from "../lib/format.js";
import { actions, badge, card, foreign, heading, muted, pagedList, table } from "../lib/widgets.js";

/** @import { Page } from "../lib/page.js" */
/** @typedef {{name: string, scheme: string, kind: string, world?: string, world_from?: string, command: string, totals: Record<string, number>}} Inbound */
/** @typedef {{name: string, events: string[], pending: number, failed: number, disabled?: string, totals: Record<string, number>}} Outbound */
/**
 * @typedef {{direction: string, endpoint: string, id?: string, at: string, result: string, status?: number, error?: string,
 *   world?: string, event?: string, attempts?: number, due?: string}} Delivery
 */

/** The server counts a queue no further. */
const maxCounted = 1000;

/** @param {Page} page */
export function webhooks(page) {
  const [endpoint, queue] = page.params;
  const endpoints = h("div", { class: "view" });
  page.poll(3000, async () => {
    /** @type {{inbound: Inbound[], outbound: Outbound[]}} */
    const { inbound, outbound } = await get("v1/webhooks");
    patch(endpoints, card("Inbound", "", inboundTable(inbound)), card("Outbound", "", outboundTable(outbound)));
  });
  const list = pagedList(page, (after) => get(queue ? url`v1/webhooks/outbound/${endpoint}/${queue}?after=${after}` : "v1/webhooks/deliveries"),
    (/** @type {{deliveries: Delivery[], next?: string}} */ answer) => deliveryTable(answer.deliveries, queue === "failed"));
  return [
    heading("Webhooks"),
    endpoints,
    card(queue ? `${endpoint}: ${queue}` : "Latest deliveries", queue && h("a", { href: "#/webhooks" }, "Latest deliveries"), list.element),
  ];
}

/** @param {{totals: Record<string, number>}} endpoint */
function totals(endpoint) {
  return Object.entries(endpoint.totals).filter(([, n]) => n > 0).map(([result, n]) => `${n.toLocaleString()} ${result}`).join(", ") || muted("none");
}

/** @param {Inbound[]} endpoints */
function inboundTable(endpoints) {
  return table(endpoints, (e) => e.name, "The config has no webhooks.inbound.", [
    ["Endpoint", (e) => h("strong", {}, e.name)],
    ["Scheme", (e) => e.scheme],
    ["World", (e) => [`${e.kind}/`, e.world ?? muted(`from ${e.world_from}`)]],
    ["Command", (e) => e.command],
    ["Requests", totals, "wrap"],
  ]);
}

/** @param {Outbound[]} endpoints */
function outboundTable(endpoints) {
  /** @param {"pending" | "failed"} queue */
  const link = (queue) => (/** @type {Outbound} */ e) =>
    h("a", { href: url`#/webhooks/${e.name}/${queue}` }, `${e[queue]}${e[queue] >= maxCounted ? "+" : ""} ${queue}`);
  return table(endpoints, (e) => e.name, "The config has no webhooks.outbound.", [
    ["Endpoint", (e) => [h("strong", {}, e.name), e.disabled && [" ", badge("disabled")]]],
    ["Events", (e) => e.events.join(", "), "wrap"],
    ["Attempts", totals, "wrap"],
    ["Waiting", link("pending")],
    ["Given up", link("failed")],
    ["", (e) => actions(e.disabled && writeButton("Enable", () => enable(e.name)), e.failed > 0 && writeButton("Resend all", () => resendAll(e.name)))],
  ]);
}

/**
 * @param {Delivery[]} deliveries
 * @param {boolean} resendable a failure among the latest deliveries may have been resent already
 */
function deliveryTable(deliveries, resendable) {
  return table(deliveries, (d) => `${d.endpoint} ${d.id} ${d.at}`, "None.", [
    ["Time", (d) => clock(d.at)],
    ["Endpoint", (d) => [muted(d.direction === "in" ? "from " : "to "), d.endpoint]],
    ["Event", (d) => d.event],
    ["World", (d) => d.world],
    ["Result", (d) => [badge(d.result), d.due && muted(Date.parse(d.due) > Date.now() + 1000 ? [" next ", relative(d.due)] : " due now")]],
    ["Answer", (d) => (d.error ? foreign(clip(d.error, 200)) : d.status), "wrap"],
    ["", (d) => actions(jsonButton("Details", foreign(d.id ?? d.endpoint), d), resendable && writeButton("Resend", () => resend(d)),
      d.result === "refused" && writeButton("Clear id", () => clearID(d)))],
  ]);
}

/** @param {Delivery} delivery */
async function resend({ endpoint, id = "" }) {
  await send("POST", url`v1/webhooks/outbound/${endpoint}/failed/${id}/resend`);
  toast("Queued again.");
}

/** @param {string} endpoint */
function resendAll(endpoint) {
  ask({
    title: `Resend every failed message to ${endpoint}?`, text: "Each keeps its id.", verb: "Resend",
    run: () => send("POST", url`v1/webhooks/outbound/${endpoint}/resend`).then(({ resent }) => toast(`Queued ${count(resent, "message")} again.`)),
  });
}

/** @param {string} endpoint */
async function enable(endpoint) {
  await send("POST", url`v1/webhooks/outbound/${endpoint}/enable`);
  toast("Enabled.");
}

/** @param {Delivery} delivery */
function clearID({ endpoint, id = "", world = "" }) {
  const [kind, name] = world.split("/");
  ask({
    title: "Clear this delivery's id?", text: "When the sender repeats the delivery, its command will run again.", verb: "Clear",
    run: () => send("DELETE", url`v1/worlds/${kind}/${name}/webhooks/${endpoint}?id=${id}`).then(() => toast("Cleared. Now have the sender repeat it.")),
  });
}
