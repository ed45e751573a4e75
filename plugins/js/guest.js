// One plugin's side of one world: it calls the hooks for each step, and collects the answer.

import { MAX_USER_BYTES, failureOf } from "./errors.js";
import { isName } from "./text.js";

/** @import {Effects, Env, Item, Member, Outbox, Request, Result, State, Step, WorldInfo} from "./protocol.js" */
/** @import {Rows} from "./rows.js" */
/** @import {Declared, DeclaredField} from "./type.js" */

/**
 * @typedef {object} DeclaredTable
 * @property {string} name
 * @property {DeclaredField[]} fields
 * @property {number} version
 * @property {string} [audience]
 * @property {string} [keep]
 * @property {string} [role]
 * @property {number} [back_to]
 * @property {string} [stored_as]
 * @property {boolean} [durable]
 */
/**
 * @typedef {object} Declaration
 * @property {string} name
 * @property {string} [version]
 * @property {DeclaredTable[]} tables
 * @property {{table: string, fields: DeclaredField[]}[]} reads
 * @property {string[]} controls
 * @property {string} [positions]
 * @property {string} [default_positions]
 * @property {{name: string, callers: number, durable?: boolean, input?: object, takes?: Declared, gives?: Declared}[]} commands
 * @property {string[]} needs
 * @property {string[]} mails
 * @property {{kind: string, command: string}[]} mails_to
 * @property {string[]} subscribes
 * @property {string[]} publishes
 * @property {{name: string, data: Declared}[]} [sends]
 * @property {boolean} [ticks]
 * @property {boolean} [inputs]
 * @property {boolean} [admits]
 * @property {boolean} [erases]
 */
/** @typedef {{owners: (string | undefined)[], revert: () => void}} Undo */

const MAX_CONCERNS = 128;

/**
 * Refuses an async function, whose later half would run outside its step.
 * @template T
 * @param {() => T} hook
 */
export function runHook(hook) {
  const result = hook();
  if (!(result instanceof Promise)) return result;
  result.catch(() => {});
  throw new TypeError("setup, hooks, handlers and migrations cannot be async: slow work belongs in newJob or handleJob");
}

export class Guest {
  declaring = true;
  tick = 0;
  time = 0n;
  now = 0;
  /** The index of the item that is being handled. */
  running = -1;
  stream = { state: 0n };
  /** @type {Map<string, Member>} In order of joining. */
  members = new Map();
  /** @type {string[]} */
  heard = [];
  /** @type {Rows<any>[]} */
  own = [];
  /** @type {Rows<any>[]} */
  read = [];
  /** @type {Undo[] | undefined} Is set during a command. */
  undo;

  /** @type {Map<string, (item: Item) => Result>} */
  commands = new Map();
  /** @type {Map<string, (row: string, signal: AbortSignal) => Promise<string>>} */
  jobs = new Map();
  /** @type {Map<string, (row: string) => string>} By "TABLE FROM TO". */
  migrations = new Map();
  /** @type {object | undefined} Describes the first config that was read. */
  config;
  /** @type {Error | undefined} From the last reading of the config. */
  configError;
  /** @type {Map<string, string>} The hash of each file that setup read. */
  files = new Map();

  /** @type {Map<string, ((argument: any) => unknown)[]>} */
  #hooks = new Map();
  /** @type {Effects | undefined} Is set during a step. */
  #effects;

  /**
   * @param {{name: string, version?: string}} plugin
   * @param {Env} env
   * @param {WorldInfo} info
   * @param {Map<string, unknown>} shared
   */
  constructor({ name, version }, env, info, shared) {
    this.env = env;
    this.info = info;
    this.shared = shared;
    /** @type {Declaration} */
    this.declared = { name, version, tables: [], reads: [], controls: [], commands: [], needs: [], mails: [], mails_to: [], subscribes: [], publishes: [] };
  }

  /** Gives the declaration for setup to add to. */
  declare() {
    if (!this.declaring) throw new Error("tables, commands and hooks can be declared only in setup");
    return this.declared;
  }

  /** Gives what a hook adds to. */
  effects() {
    if (!this.#effects) throw new Error("the world can be changed only from a hook: not in setup (use onStart), a job, a migration or a callback");
    return this.#effects;
  }

  /**
   * Puts the plugin's name before a name that has no dot.
   * @param {string} name
   */
  qualify(name) {
    return name.includes(".") ? name : `${this.declared.name}.${name}`;
  }

  /**
   * @param {string} occasion An item's kind, and then its name if it has one.
   * @param {(argument: any) => unknown} hook
   */
  on(occasion, hook) {
    this.declare();
    this.#hooks.set(occasion, [...(this.#hooks.get(occasion) ?? []), hook]);
  }

  /** @param {string} occasion */
  hasHook(occasion) {
    return this.#hooks.has(occasion);
  }

  /**
   * @param {string} occasion
   * @param {unknown} [argument]
   */
  #run(occasion, argument) {
    for (const hook of this.#hooks.get(occasion) ?? []) runHook(() => hook(argument));
  }

  /** @param {number} index */
  #table(index) {
    return this.own[index] ?? this.read[index - this.own.length];
  }

  /** @param {State} state */
  reset(state) {
    this.stream.state = BigInt(`0x${Buffer.from(state.random).toString("hex")}`);
    this.heard = state.heard;
    for (const member of state.members) this.members.set(member.user, { ...member });
    for (const write of state.rows) this.#table(write.table).load(write, false);
  }

  /**
   * @param {Step} step
   * @returns {Outbox}
   */
  step({ tick, time, now, changes, items }) {
    /** @type {Outbox} */
    const out = { writes: [], shows: [], events: [], messages: [], calls: [], results: [] };
    const { state } = this.stream;
    [this.tick, this.time, this.now, this.#effects] = [tick, time, Number(now), out];
    try {
      for (const write of changes) this.#table(write.table).load(write, true);
      for (const [index, item] of items.entries()) {
        this.running = index;
        if (item.kind === "COMMAND") out.results.push(this.#invoke(item));
        else if (item.kind === "ADMIT") out.results.push(this.#admit(item));
        else this.#handle(item);
      }
    } finally {
      this.#effects = undefined;
    }
    this.running = -1;
    this.own.forEach((rows, index) => rows.flush(index, out.writes));
    if (this.stream.state !== state) out.random = Buffer.from(this.stream.state.toString(16).padStart(32, "0"), "hex");
    return out;
  }

  /** @param {Item} item */
  #handle(item) {
    const { kind, quiet } = item;
    switch (kind) {
      case "START":
      case "RESTORE":
        if (!quiet) for (const occasion of [kind, "READY"]) this.#run(occasion);
        break;
      case "TICK":
        if (!quiet) this.#run(kind);
        if (this.declared.inputs) this.#clearEdges();
        break;
      case "JOIN":
      case "DISCONNECT":
      case "RECONNECT":
      case "LEAVE":
        this.#changeMembership(item);
        break;
      case "INPUT": {
        const member = this.members.get(item.user);
        if (member) member.input = item.input;
        break;
      }
      case "ERASE":
        if (!quiet) this.#run(kind, item.user);
        break;
      case "EVENT":
      case "REPLY":
      case "TIMER":
      case "JOB":
        this.#run(`${kind} ${item.name}`, item);
    }
  }

  #clearEdges() {
    for (const member of this.members.values()) member.input &&= { ...member.input, pressed: [], released: [], steps: [] };
  }

  /**
   * Keeps the members right around the hooks: a joiner is among them, and a leaver no longer is.
   * @param {Item} item
   */
  #changeMembership({ kind, quiet, member: named }) {
    if (!named || this.members.has(named.user) === (kind === "JOIN")) return;
    const member = this.members.get(named.user) ?? { ...named };
    if (kind === "JOIN") this.members.set(member.user, member);
    else if (kind === "LEAVE") this.members.delete(member.user);
    else [member.connected, member.input] = [kind === "RECONNECT", undefined];
    if (!quiet) this.#run(kind, member);
    if (kind === "LEAVE") this.#run("LEFT", member.user); // The SDK's own tidying.
  }

  /**
   * Always rolls back, since another plugin may yet refuse the player.
   * @param {Item} item
   */
  #admit(item) {
    return this.#atomically(false, () => {
      this.#run("ADMIT", item.member);
      return {};
    });
  }

  /**
   * @param {Item} item
   * @returns {Result}
   */
  #invoke(item) {
    const handler = this.commands.get(item.name);
    if (!handler) return { error: { code: "unknown_command", message: `there is no command ${item.name}` } };
    const { calls } = this.effects();
    const earlier = calls.length;
    return this.#atomically(true, (undo) => {
      const result = handler(item);
      return item.traced ? { ...result, concerns: concernsOf(item.user, undo, calls.slice(earlier)) } : result;
    });
  }

  /**
   * Takes back all that run did, if it throws a refusal or nothing is to be kept.
   * @param {boolean} keep
   * @param {(undo: Undo[]) => Result} run
   * @returns {Result}
   */
  #atomically(keep, run) {
    const { shows, events, messages, calls } = this.effects();
    const lists = [shows, events, messages, calls];
    const lengths = lists.map((list) => list.length);
    const { state } = this.stream;
    /** @type {Undo[]} */
    const undo = (this.undo = []);
    let result;
    try {
      result = run(undo);
    } catch (error) {
      [result, keep] = [{ error: failureOf(error) }, false];
    }
    this.undo = undefined;
    if (!keep) {
      for (const { revert } of undo.reverse()) revert();
      lists.forEach((list, index) => (list.length = lengths[index]));
      this.stream.state = state;
    }
    return result;
  }
}

/**
 * Lists the users, besides the caller, whose rows a command changed or for whom it made a call.
 * @param {string} caller
 * @param {Undo[]} undo
 * @param {Request[]} calls
 * @returns {string[]}
 */
function concernsOf(caller, undo, calls) {
  const calledFor = calls.map(({ command, user, input }) => (command === "host.mail" ? JSON.parse(input).user : user));
  const users = new Set([...undo.flatMap(({ owners }) => owners), ...calledFor]);
  return [...users].filter((user) => user !== caller && isName(user, MAX_USER_BYTES)).slice(0, MAX_CONCERNS);
}
