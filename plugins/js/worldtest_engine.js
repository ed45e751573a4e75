// The server's part in a test: it holds the tables, and routes items between plugins. It is a model of one world.

import { createHash } from "node:crypto";
import { ByPlayer, ByPlugin, BySequel, ByVisitor } from "./command.js";
import { stringifyJSON } from "./json.js";
import { Runner } from "./runner.js";
import { compareText } from "./text.js";
import { accept, encode, pack, parse, unpack } from "./type.js";
import { Positions } from "./voice.js";
import { checkFields, positionsOf } from "./worldtest_link.js";

/** @import {DeclaredTable} from "./guest.js" */
/** @import {Failure, Item, Member, Notice, Outbox, Result, Write} from "./protocol.js" */
/** @import {Entry} from "./rows.js" */
/** @import {Plugin} from "./runner.js" */
/** @import {Type} from "./type.js" */

/** @typedef {{tickRate: number, seed: number, now: number, params?: unknown, pluginConfigs: Record<string, unknown>}} Config */
/** @typedef {(result: {value?: string, error?: Failure}) => void} Reply */
/** @typedef {Item & {reply?: Reply}} Pending */
/** @typedef {{runner: Runner, items: Pending[], changes: Write[], random: Uint8Array, lost: boolean, started: boolean, shown: Set<string>}} Slot */
/** @typedef {DeclaredTable & {slot: Slot, index: number, type: Type<any>, rows: Map<string, Entry>}} HeldTable */
/** @typedef {{table: string, version: number, key: string, owner: string, grants: string[], json: string}} StoredRow */

const MAX_SETTLING_STEPS = 100;

/**
 * @param {Partial<Pending>} fields
 * @returns {Pending}
 */
const item = (fields) => ({
  ...{ kind: "", quiet: false, caller: 0, name: "", key: "", user: "", sender: "", data: "", note: "", toPlayer: false, headers: [], traced: false, from: "" },
  ...fields,
});

export class Engine {
  tick = 0;
  /** @type {Map<string, Member>} */
  members = new Map();
  /** @type {Map<string, HeldTable>} */
  tables = new Map();
  /** @type {HeldTable | undefined} Where players stand. */
  positions;
  /** @type {Slot[]} */
  slots = [];
  /** @type {(() => Promise<void>)[]} */
  jobs = [];

  #config;
  #host;

  /**
   * @param {Config} config
   * @param {{serve(call: Pending): void, deliver(message: Notice): void, settled(): boolean}} host `settled` says whether it has made more work.
   */
  constructor(config, host) {
    this.#config = config;
    this.#host = host;
  }

  /**
   * Sets plugins up with empty tables. Those that were there before keep their random streams.
   * @param {Plugin[]} plugins
   */
  plug(plugins) {
    const { tickRate, seed, pluginConfigs } = this.#config;
    const earlier = this.slots;
    this.slots = plugins.map((plugin) => {
      const { name } = plugin;
      const runner = new Runner(plugin, { name, kind: "test", tickRate, config: stringifyJSON(pluginConfigs[name] ?? null), dir: ".", logLevel: 0 });
      const before = earlier.find((slot) => slot.runner.declaration.name === name);
      const seeded = createHash("sha256").update(seed.toString(16).padStart(16, "0"), "hex").update(name).digest().subarray(0, 16);
      const started = before !== undefined && runner.declaration.tables.some(({ keep }) => keep);
      const items = started ? [] : [item({ kind: "START" }), ...Array.from(this.members.values(), (member) => item({ kind: "JOIN", member }))];
      return { runner, items, changes: [], random: before?.random ?? seeded, lost: true, started, shown: new Set() };
    });
    [this.tables, this.jobs, this.positions] = [new Map(), [], undefined];
    for (const slot of this.slots) {
      const { declaration, probe } = slot.runner;
      declaration.tables.forEach((table, index) => this.tables.set(table.name, { ...table, slot, index, type: probe.own[index].type, rows: new Map() }));
    }
    const declarations = this.slots.map(({ runner }) => runner.declaration);
    this.positions = positionsOf(declarations, (name) => this.table(name));
    for (const { name, reads } of declarations) {
      for (const { table, fields } of reads) checkFields(`plugin ${name}: reading ${table}`, this.table(table).fields, fields);
    }
  }

  /** @param {string} name */
  table(name) {
    const table = name === Positions ? this.positions : this.tables.get(name);
    if (!table) throw new Error(`no plugin of the test has the table ${name}`);
    return table;
  }

  /**
   * @param {Partial<Pending>} fields
   * @param {(slot: Slot) => unknown} [wants]
   */
  tell(fields, wants = () => true) {
    for (const slot of this.slots) if (wants(slot)) slot.items.push(item(fields));
  }

  /** @param {Partial<Pending> & {name: string, caller: number, reply: Reply}} fields */
  invoke(fields) {
    const call = item({ kind: "COMMAND", ...fields });
    const { name, caller, user } = call;
    if (name.startsWith("host.") && caller & (ByPlugin | BySequel)) return this.#host.serve(call);
    const slot = this.slots.find(({ runner }) => runner.probe.commands.has(name));
    const callers = slot?.runner.declaration.commands.find((command) => command.name === name)?.callers ?? 0;
    const counted = caller === ByPlayer ? ByPlayer | ByVisitor : user && caller !== ByVisitor ? caller | ByPlayer : caller;
    /** @type {(code: string, message: string) => void} */
    const refuse = (code, message) => fields.reply({ error: { code, message } });
    if (!slot) refuse("unknown_command", `there is no command ${name}`);
    else if (!(callers & counted)) refuse("forbidden", `${name} is not for this caller`);
    else if (user && !(caller & (ByVisitor | BySequel)) && !this.members.has(user)) refuse("not_member", `${user} is not in this world`);
    else slot.items.push(call);
  }

  /** Steps, with no time passing, until nothing waits for the plugins or the host. */
  settle() {
    this.drain();
    for (let i = 0; i < MAX_SETTLING_STEPS && this.#host.settled(); i++) this.drain();
  }

  /** Steps, with no time passing, until nothing waits for the plugins. */
  drain() {
    for (let i = 0; i < MAX_SETTLING_STEPS && this.slots.some((slot) => slot.lost || slot.items.length + slot.changes.length > 0); i++) this.step(false);
  }

  /** @param {boolean} advance */
  step(advance) {
    if (advance) this.tick++;
    const time = (BigInt(this.tick) * 1_000_000_000n) / BigInt(this.#config.tickRate);
    const clock = { instance: 1, tick: this.tick, time, now: BigInt(this.#config.now) + time / 1_000_000n };
    for (const slot of this.slots) {
      if (slot.lost) {
        const items = slot.started ? [item({ kind: "RESTORE" })] : [];
        this.#apply(slot, items, slot.runner.step({ ...clock, state: this.#resetOf(slot), changes: [], items }));
      }
      const items = slot.items.splice(0);
      if (advance) items.push(...this.#dueTimers(slot, clock), ...(slot.runner.declaration.ticks ? [item({ kind: "TICK" })] : []));
      if (items.length + slot.changes.length > 0) this.#apply(slot, items, slot.runner.step({ ...clock, changes: slot.changes.splice(0), items }));
      slot.started = true;
    }
  }

  /** @param {Slot} slot */
  #resetOf(slot) {
    const { tables, reads } = slot.runner.declaration;
    const names = [...tables.map(({ name }) => name), ...reads.map(({ table }) => table)];
    const rows = names.flatMap((name, index) => [...this.table(name).rows].map(([key, entry]) => this.#writeFor(slot, index, this.table(name), key, entry)));
    [slot.lost, slot.changes, slot.shown] = [false, [], new Set()];
    const { tickRate, params } = this.#config;
    const [members, heard] = [slot.started ? [...this.members.values()] : [], this.slots.flatMap(({ runner }) => runner.declaration.subscribes)];
    return { kind: "test", world: "test", run: "test", tickRate, params: stringifyJSON(params ?? null), rows, members, heard, random: slot.random };
  }

  /**
   * Gives a row as a plugin has declared it.
   * @param {Slot} slot
   * @param {number} index
   * @param {HeldTable} table
   * @param {string} key
   * @param {Entry | undefined} entry
   * @returns {Write}
   */
  #writeFor({ runner: { probe } }, index, table, key, entry) {
    const reader = probe.read[index - probe.own.length];
    if (!entry || !reader) return { table: index, key, owner: "", grants: [], ...entry };
    const json = parse(encode(table.name, table.type, unpack(table.type, entry.row)));
    return { table: index, key, owner: entry.owner, grants: [], row: pack(reader.type, accept(table.name, reader.type, json)) };
  }

  /**
   * @param {Slot} slot
   * @param {{time: bigint, now: bigint}} clock
   */
  #dueTimers(slot, { time, now }) {
    /** @type {(role: string, until: bigint) => Pending[]} */
    const dueBy = (role, until) =>
      [...this.tables.values()]
        .filter((table) => table.slot === slot && table.role === role)
        .flatMap(({ name, type, rows }) => Array.from(rows, ([key, { row }]) => ({ name, key, due: BigInt(unpack(type, row).due) })))
        .filter(({ due }) => due <= until)
        .sort((a, b) => Number(a.due - b.due) || compareText(a.name, b.name) || compareText(a.key, b.key))
        .map(({ name, key }) => item({ kind: "TIMER", name, key }));
    return [...dueBy("timers", time), ...dueBy("alarms", now)];
  }

  /**
   * @param {Slot} slot
   * @param {Pending[]} items
   * @param {ReturnType<Runner["step"]>} out
   */
  #apply(slot, items, out) {
    const { name: sender, tables, controls } = slot.runner.declaration;
    if ("fault" in out) {
      slot.lost = true;
      throw new Error(`plugin ${sender} crashed in tick ${this.tick}: ${out.fault.stack || out.fault.cause}`);
    }
    for (const { table, key, owner, grants, row } of out.writes) {
      if (row && tables[table].keep === "profile" && !this.members.has(owner)) {
        throw new Error(`table ${tables[table].name}: a profile row's owner must be in the world, and ${owner} is not: reach absent users by mail`);
      }
      this.put(this.table(tables[table].name), key, row && { row, owner, grants });
    }
    for (const { table, key, user, hide } of out.shows) slot.shown[hide ? "delete" : "add"](JSON.stringify([controls[table], key, user]));
    slot.random = out.random ?? slot.random;
    this.#route(sender, slot, out);
    items.filter(({ reply }) => reply).forEach((asked, index) => this.#resolve(sender, asked, out.results[index]));
  }

  /**
   * @param {string} sender
   * @param {Slot} slot
   * @param {Outbox} out
   */
  #route(sender, slot, { messages, events, calls }) {
    for (const message of messages) this.#host.deliver(message);
    for (const { name, data } of events) this.tell({ kind: "EVENT", name, data }, ({ runner }) => runner.declaration.subscribes.includes(name));
    for (const { command, input, user = "", request, note } of calls) {
      /** @type {Reply} */
      const reply = ({ value = "", error }) => {
        if (request) slot.items.push(item({ kind: "REPLY", name: request, note, data: value, error }));
        else if (error) throw new Error(`plugin ${sender}: its call to ${command} failed: ${error.code}: ${error.message}`);
      };
      this.invoke({ name: command, data: input, user, caller: ByPlugin, sender, reply });
    }
  }

  /**
   * @param {string} sender
   * @param {Pending} asked
   * @param {Result} result
   */
  #resolve(sender, asked, result) {
    const [reply, { toPlayer }] = [/** @type {Reply} */ (asked.reply), asked];
    if (!result.forward) return reply(result);
    const { command, input, user = "", request, note } = result.forward;
    const call = { name: command, data: input, user, caller: ByPlugin, sender };
    if (!request) return this.invoke({ ...call, toPlayer, reply });
    /** @type {Reply} */
    const runSequel = ({ value, error }) =>
      this.invoke({ name: request, data: stringifyJSON({ note: parse(note), value: parse(value), error }), user, caller: BySequel, sender, toPlayer, reply });
    this.invoke({ ...call, reply: runSequel });
  }

  /**
   * Writes or deletes a row, and tells all that follow its table.
   * @param {HeldTable} table
   * @param {string} key
   * @param {Entry | undefined} entry
   */
  put(table, key, entry) {
    const before = table.rows.get(key);
    if (entry) table.rows.set(key, entry);
    else table.rows.delete(key);
    for (const slot of this.slots) {
      const { tables, reads } = slot.runner.declaration;
      reads.forEach(({ table: name }, index) => {
        if (this.table(name) !== table) return;
        const [old, next] = [before, entry].map((version) => this.#writeFor(slot, tables.length + index, table, key, version));
        if (!old.row || !next.row || old.owner !== next.owner || Buffer.compare(old.row, next.row) !== 0) slot.changes.push(next);
      });
      if (!entry) for (const user of this.members.keys()) slot.shown.delete(JSON.stringify([table.name, key, user]));
    }
    if (entry && !before && table.role === "jobs") {
      const row = encode(table.name, table.type, unpack(table.type, entry.row));
      this.startJob(table.slot, table.name, row, ({ value = "", error }) => table.slot.items.push(item({ kind: "JOB", name: table.name, key, data: value, error })));
    }
  }

  /**
   * @param {Slot} slot
   * @param {string} name
   * @param {string} input
   * @param {Reply} reply
   */
  startJob(slot, name, input, reply) {
    this.jobs.push(async () => {
      const { fault, ...result } = await slot.runner.runJob(name, input, new AbortController().signal);
      if (fault) throw new Error(`job ${name} crashed: ${fault.stack || fault.cause}`);
      reply(result);
    });
  }

  /**
   * Takes rows out of the world, and gives those that are saved as a store has them.
   * @param {(table: HeldTable, entry: Entry) => boolean} chosen
   * @returns {StoredRow[]}
   */
  takeRows(chosen) {
    const stored = [];
    for (const table of this.tables.values()) {
      for (const [key, entry] of table.rows) {
        if (!chosen(table, entry)) continue;
        const json = encode(table.name, table.type, unpack(table.type, entry.row), "stored");
        if (table.keep) stored.push({ table: table.stored_as ?? table.name, version: table.version, key, owner: entry.owner, grants: entry.grants, json });
        this.bring(table, key, undefined);
      }
    }
    return stored;
  }

  /**
   * Migrates stored rows, and puts them in the world.
   * @param {StoredRow[]} stored
   */
  loadRows(stored) {
    for (const { table: name, version, key, owner, grants, json } of stored) {
      const table = [...this.tables.values()].find((table) => (table.stored_as ?? table.name) === name);
      if (!table) continue;
      const [migrated] = table.slot.runner.migrate(table.name, version, table.version, [json]);
      this.bring(table, key, { owner, grants, row: pack(table.type, accept(name, table.type, parse(migrated))) });
    }
  }

  /**
   * Makes a write that the table's own plugin must be told of.
   * @param {HeldTable} table
   * @param {string} key
   * @param {Entry | undefined} entry
   */
  bring(table, key, entry) {
    table.slot.changes.push(this.#writeFor(table.slot, table.index, table, key, entry));
    this.put(table, key, entry);
  }
}
