// The plugin protocol, for a plugin that keeps all of its state in tables.

import { join } from "node:path";
import { fileURLToPath } from "node:url";
import * as grpc from "@grpc/grpc-js";
import { loadSync } from "@grpc/proto-loader";
import { parseJSON, stringifyJSON } from "../../transports/js/json.js";
import { packRow, packWrites, unpackRow, unpackWrites } from "./packed.js";

/** @import {Field, Row, Write} from "./packed.js" */
/** @typedef {{kind: string, quiet: boolean, name: string, user: string, data: Buffer, member: {user: string}}} Item */
/** @typedef {{instance: string, state: {rows: Buffer} | null, changes: Buffer, items: Item[]}} Step */
/** @typedef {{value?: Buffer, error?: {code: string, message: string}}} Result */
/** @typedef {{tables: {name: string, fields: Field[], [more: string]: unknown}[], [more: string]: unknown}} Declaration */
/**
 * @typedef {object} Plugin
 * @property {Declaration} declaration
 * @property {(config: Row) => {path: string[], message: string} | undefined} configure Returns the config's mistake, if any.
 * @property {(world: World, item: Item) => Result | undefined} handle Returns a result for a command.
 * @property {(table: string, row: Row) => unknown} [runJob] Gives a job's value, or a promise of it.
 */

/** One table of one world. It notes each write for the step's answer. */
class Table {
  /** @type {Map<string, Buffer>} */
  rows = new Map();

  /**
   * @param {number} index
   * @param {Field[]} fields
   * @param {Write[]} writes
   */
  constructor(index, fields, writes) {
    this.index = index;
    this.fields = fields;
    this.writes = writes;
  }

  /** @param {string} key */
  get(key) {
    const row = this.rows.get(key);
    return row && unpackRow(this.fields, row);
  }

  /**
   * @param {string} key
   * @param {Row} value
   */
  set(key, value) {
    const row = packRow(this.fields, value);
    this.rows.set(key, row);
    this.writes.push({ table: this.index, key, row });
  }

  /** @param {string} key */
  delete(key) {
    if (this.rows.delete(key)) this.writes.push({ table: this.index, key });
  }
}

/** The plugin's instance in one world. */
export class World {
  /** @type {Write[]} */
  #writes = [];
  /** @type {{name: string, data: Buffer}[]} */
  #messages = [];

  /** @param {Declaration} declaration */
  constructor(declaration) {
    /** In the declaration's order. */
    this.tables = declaration.tables.map(({ fields }, index) => new Table(index, fields, this.#writes));
  }

  /**
   * Sends every member an event.
   * @param {string} name
   * @param {unknown} data
   */
  broadcast(name, data) {
    this.#messages.push({ name, data: json(data) });
  }

  /** @param {Buffer} packed The server's writes. */
  load(packed) {
    for (const { table, key, row } of unpackWrites(packed)) {
      if (row) this.tables[table].rows.set(key, Buffer.from(row));
      else this.tables[table].rows.delete(key);
    }
  }

  takeOutbox() {
    return { writes: packWrites(this.#writes.splice(0)), messages: this.#messages.splice(0) };
  }
}

/** @param {unknown} value */
export const json = (value) => Buffer.from(stringifyJSON(value));

/**
 * @param {Plugin} plugin
 * @param {Map<string, World>} worlds
 * @param {Step} step
 */
function answer(plugin, worlds, { instance, state, changes, items }) {
  let running = -1;
  try {
    if (state) worlds.set(instance, new World(plugin.declaration));
    const world = /** @type {World} */ (worlds.get(instance));
    if (state) world.load(state.rows);
    world.load(changes);
    const results = items.flatMap((item, index) => {
      running = index;
      return (!item.quiet && plugin.handle(world, item)) || [];
    });
    return { instance, results, ...world.takeOutbox() };
  } catch (error) {
    // The server discards the step, and sends the world's state with the next.
    return { instance, fault: { item: running, cause: String(error), stack: error instanceof Error ? error.stack : "" } };
  }
}

/**
 * @param {Plugin} plugin
 * @returns {grpc.UntypedServiceImplementation}
 */
function service(plugin) {
  return {
    /**
     * @param {{request: {config: Buffer}}} call
     * @param {grpc.sendUnaryData<any>} respond
     */
    Setup({ request }, respond) {
      const configError = plugin.configure(parseJSON(request.config.toString() || "null") ?? {});
      respond(null, { declaration: json(plugin.declaration), configError });
    },
    /**
     * @param {{request: {table: string, row: Buffer}}} call
     * @param {grpc.sendUnaryData<any>} respond
     */
    async RunJob({ request }, respond) {
      try {
        if (!plugin.runJob) throw new Error("the plugin has no runJob");
        respond(null, { value: json((await plugin.runJob(request.table, parseJSON(request.row.toString()))) ?? null) });
      } catch (error) {
        // The server logs this, and ends the job with plugin_failed.
        respond({ code: grpc.status.UNKNOWN, details: error instanceof Error ? error.stack : String(error) });
      }
    },
    /** @param {grpc.ServerDuplexStream<any, any>} stream */
    Run(stream) {
      /** @type {Map<string, World>} */
      const worlds = new Map();
      // Answering every message answers pings too.
      stream.on("data", (/** @type {{steps: Step[], closed: string[]}} */ { steps, closed }) => {
        stream.write({ answers: steps.map((step) => answer(plugin, worlds, step)) });
        for (const instance of closed) worlds.delete(instance);
      });
    },
  };
}

/** @param {Plugin} plugin */
export function serve(plugin) {
  if (process.env.GAMESERVER_PLUGIN !== "child") {
    console.error("This is a gameserver plugin, which the server starts. See README.md.");
    process.exit(2);
  }
  process.stdin.on("end", () => process.exit(1)).resume();

  const proto = fileURLToPath(new URL("../../plugins/plugin.proto", import.meta.url));
  const definitions = loadSync(proto, { longs: String, enums: String, defaults: true });
  const server = new grpc.Server({ "grpc.max_receive_message_length": -1, "grpc.max_send_message_length": -1 });
  server.addService(/** @type {grpc.ServiceDefinition} */ (definitions["gameserver.plugin.v1.Plugin"]), service(plugin));

  const socket = process.platform !== "win32" && join(process.env.PLUGIN_UNIX_SOCKET_DIR ?? "", "plugin.sock");
  server.bindAsync(socket ? `unix:${socket}` : "127.0.0.1:0", grpc.ServerCredentials.createInsecure(), (error, port) => {
    if (error) throw error;
    console.log(socket ? `1|1|unix|${socket}|grpc` : `1|1|tcp|127.0.0.1:${port}|grpc`);
  });
}
