// Runs plugins in a test, with no server. Joins and commands take effect at once, and time passes only when the test says so.

import { ByAdmin, ByPlayer, ByPlugin, ByVisitor, ByWebhook } from "./command.js";
import { refusalOf } from "./errors.js";
import { stringifyJSON } from "./json.js";
import { accept, encode, parse, unpack } from "./type.js";
import { Engine } from "./worldtest_engine.js";
import { TestVoice, hearsSound } from "./worldtest_voice.js";

/** @import {Command, Given} from "./command.js" */
/** @import {Event} from "./event.js" */
/** @import {Controls, Notice} from "./protocol.js" */
/** @import {Entry} from "./rows.js" */
/** @import {Plugin} from "./runner.js" */
/** @import {Config, HeldTable, Pending, Reply, StoredRow} from "./worldtest_engine.js" */

/** @typedef {{caller: number, user?: string, sender?: string, key?: string}} Identity */

/** Somebody who calls commands and looks at tables. */
export class Party {
  #engine;
  #identity;

  /**
   * @param {Engine} engine
   * @param {Identity} identity
   */
  constructor(engine, identity) {
    this.#engine = engine;
    this.#identity = identity;
  }

  /**
   * Starts a command that may wait for a job. The function that it returns gives the result, or throws the refusal.
   * @param {string} name Such as "bank.spend".
   * @param {unknown} [input]
   * @returns {() => any}
   */
  begin(name, input = {}) {
    const { caller } = this.#identity;
    /** @type {Parameters<Reply>[0] | undefined} */
    let result;
    this.#engine.invoke({ ...this.#identity, name, data: stringifyJSON(input), toPlayer: caller === ByPlayer || caller === ByVisitor, reply: (got) => (result = got) });
    this.#engine.settle();
    return () => {
      if (!result) throw new Error(`${name} has not been answered: for a command that waits for a job, use begin and await finishJobs()`);
      if (!result.error) return parse(result.value);
      throw refusalOf(result.error.private && caller !== ByAdmin ? { code: result.error.code, message: "that did not work" } : result.error);
    };
  }

  /**
   * Runs a command, and gives its result as a client gets it, or throws its refusal.
   * @param {string} name Such as "bank.spend".
   * @param {unknown} [input]
   */
  call(name, input) {
    return this.begin(name, input)();
  }

  /**
   * Is call for a command with a whole name, whose types it uses.
   * @template In, Out
   * @param {Command<In, Out>} command
   * @param {Given<In>} input
   * @returns {Out}
   */
  run({ name, In, Out }, input) {
    return accept("result", Out, this.call(name, parse(encode("input", In, input, "given"))));
  }

  /**
   * Gives a table, such as "bank.purses", as JSON has it. A player gets the rows and fields that they would be sent, a visitor
   * none, and any other party everything.
   * @param {string} name
   * @returns {Record<string, any>}
   */
  rows(name) {
    const table = this.#engine.table(name);
    const view = this.#identity.caller === ByPlayer ? "public" : "whole";
    const seen = [...table.rows].filter(([key, entry]) => this.#sees(table, key, entry));
    return Object.fromEntries(seen.map(([key, { row }]) => [key, parse(encode(name, table.type, unpack(table.type, row), view))]));
  }

  /**
   * Gives one of the rows, and throws if the party has no such row.
   * @param {string} table
   * @param {string} key
   */
  row(table, key) {
    const rows = this.rows(table);
    if (!Object.hasOwn(rows, key)) throw new Error(`table ${table} shows no row "${key}"`);
    return rows[key];
  }

  /**
   * @param {HeldTable} table
   * @param {string} key
   * @param {Entry} entry
   */
  #sees({ name, audience, role }, key, { owner, grants }) {
    const { caller, user = "" } = this.#identity;
    if (caller !== ByPlayer) return caller !== ByVisitor;
    if (audience === "nobody") return false;
    if (role === "sounds") return hearsSound(this.#engine, user, name, key);
    if (audience === "everyone" || owner === user || grants.includes(user)) return true;
    if (audience !== "shown") return !audience && !owner;
    const controllers = this.#engine.slots.filter(({ runner }) => runner.declaration.controls.includes(name));
    return controllers.length === 0 || controllers.some(({ shown }) => shown.has(JSON.stringify([name, key, user])));
  }
}

/** A member of a test's world. */
export class Player extends Party {
  #engine;
  #visit;

  /**
   * @param {Engine} engine
   * @param {string} user
   * @param {{events: Notice[], leave(): void, voice: TestVoice}} visit
   */
  constructor(engine, user, visit) {
    super(engine, { caller: ByPlayer, user });
    this.#engine = engine;
    this.#visit = visit;
    this.user = user;
  }

  /** Whether the player is still in the world: a plugin may have kicked or transferred them. */
  get member() {
    return this.#engine.members.has(this.user);
  }

  /** Their profile is there if they join again. */
  leave() {
    this.#visit.leave();
  }

  /** Drops the player's connection. Their grace never runs out. */
  disconnect() {
    this.#setConnected(false);
  }

  reconnect() {
    this.#setConnected(true);
  }

  /** Connects the player's voice, until they disconnect or leave. */
  connectVoice() {
    this.#visit.voice.connect(this.user, {});
  }

  /** @param {boolean} given Whether they agree to be recorded. It connects their voice. */
  consent(given) {
    this.#visit.voice.connect(this.user, { consents: given });
  }

  /** @param {string} text What those who listen get, or "" for speech that is unclear. It ends the interruptible sounds that the player hears. */
  say(text) {
    this.#visit.voice.say(this.user, text);
  }

  /** Has the player say something on a server whose recogniser is missing or fails. */
  failSpeech() {
    this.#visit.voice.say(this.user, null);
  }

  /** The players whose connected voices this one may hear, once their own is connected. */
  get hears() {
    return this.#visit.voice.hears(this.user);
  }

  get listenedTo() {
    return this.#visit.voice.listenedTo(this.user);
  }

  get recorded() {
    return this.#visit.voice.recorded(this.user);
  }

  /** @param {boolean} connected */
  #setConnected(connected) {
    const member = this.#engine.members.get(this.user);
    if (!member || member.connected === connected) return;
    [member.connected, member.input] = [connected, undefined];
    this.#engine.tell({ kind: connected ? "RECONNECT" : "DISCONNECT", member });
    this.#engine.settle();
  }

  /**
   * Holds these actions and lets go of all else, from the next tick on.
   * @param {...string} held
   */
  hold(...held) {
    this.setInput({ held });
  }

  /**
   * Replaces the player's controls, from the next tick on.
   * @param {{held?: string[], analog?: Record<string, number>, pointer?: {x: number, y: number}, heading?: number}} controls
   */
  setInput({ held = [], analog, pointer, heading }) {
    const member = this.#engine.members.get(this.user);
    if (!member) return;
    const { held: before = [], pressed = [], released = [] } = member.input ?? {};
    /** @type {Controls} */
    const input = (member.input = {
      held,
      heading,
      pressed: [...pressed, ...held.filter((action) => !before.includes(action))],
      released: [...released, ...before.filter((action) => !held.includes(action))],
      analog: analog && { actions: Object.keys(analog), strengths: Object.values(analog) },
      pointer: pointer && { ...pointer, active: true },
      steps: [],
    });
    this.#engine.tell({ kind: "INPUT", user: this.user, input }, ({ runner }) => runner.declaration.inputs);
  }

  /**
   * Takes the events of one whole name, such as "bank.robbed", that the player has been sent.
   * @template T
   * @param {Event<T>} event
   * @returns {T[]}
   */
  events({ name, Data }) {
    const { events } = this.#visit;
    const sent = events.splice(0);
    events.push(...sent.filter((event) => event.name !== name));
    return sent.filter((event) => event.name === name).map(({ data }) => accept(name, Data, parse(data)));
  }
}

/** A running world, which as a party is its operator. A crash in a hook is thrown from whatever caused it. */
export class World extends Party {
  #engine;
  #plugins;
  #tickRate;
  #voice;
  /** @type {Map<string, Notice[]>} By member. */
  #events = new Map();
  /** @type {Map<string, StoredRow[]>} */
  #profiles = new Map();
  /** @type {{user: string, name: string, data: string, sender: string}[]} */
  #mail = [];
  /** @type {string[]} */
  #leaving = [];
  /** @type {{command: string, input: any}[]} */
  #requests = [];

  /**
   * @param {Plugin[]} plugins They run in the order given.
   * @param {Partial<Config>} [config] By default the tick rate is 20, and the calendar starts at noon UTC on Monday, 7 January 2030.
   */
  constructor(plugins, { tickRate = 20, seed = 0, now = Date.UTC(2030, 0, 7, 12), params, pluginConfigs = {} } = {}) {
    const host = { serve: (/** @type {Pending} */ call) => this.#serve(call), deliver: (/** @type {Notice} */ message) => this.#deliver(message), settled: () => this.#followUp() };
    const engine = new Engine({ tickRate, seed, now, params, pluginConfigs }, host);
    super(engine, { caller: ByAdmin, sender: "test" });
    this.#engine = engine;
    this.#plugins = plugins;
    this.#tickRate = tickRate;
    this.#voice = new TestVoice(engine);
    engine.plug(plugins);
    engine.settle();
  }

  /**
   * Adds a player, or throws a plugin's refusal.
   * @param {string} user
   * @param {unknown} [data]
   */
  join(user, data) {
    const engine = this.#engine;
    if (engine.members.has(user)) throw new Error(`${user} is already a member`);
    const member = { user, data: stringifyJSON(data ?? null), from: "", connected: true, firstVisit: false };
    /** @type {Parameters<Reply>[0][]} */
    const verdicts = [];
    engine.tell({ kind: "ADMIT", member, reply: (verdict) => verdicts.push(verdict) }, ({ runner }) => runner.declaration.admits);
    engine.settle();
    for (const { error } of verdicts) if (error) throw refusalOf(error);

    /** @type {Notice[]} */
    const events = [];
    member.firstVisit = !this.#profiles.has(user) || ![...engine.tables.values()].some(({ keep }) => keep === "profile");
    engine.loadRows(this.#profiles.get(user) ?? []);
    engine.members.set(user, member);
    this.#events.set(user, events);
    engine.tell({ kind: "JOIN", member });
    engine.settle();
    return new Player(engine, user, { events, leave: () => this.#remove(user), voice: this.#voice });
  }

  /** @param {string} user */
  #remove(user) {
    this.#leaving.push(user);
    this.#engine.settle();
  }

  /** Delivers the mail and lets go of the members that wait for the plugins to be idle. It says whether there were any. */
  #followUp() {
    const engine = this.#engine;
    const letters = this.#mail.filter(({ user }) => engine.members.has(user));
    this.#mail = this.#mail.filter((letter) => !letters.includes(letter));
    for (const letter of letters) {
      /** @type {Reply} */
      const reply = ({ error }) => {
        if (error) throw new Error(`mail for ${letter.name} was refused: ${error.code}: ${error.message}`);
      };
      engine.invoke({ ...letter, caller: ByPlugin, reply });
    }
    const user = letters.length === 0 ? this.#leaving.shift() : undefined;
    const member = user && engine.members.get(user);
    if (member) {
      engine.tell({ kind: "LEAVE", member });
      engine.drain();
      engine.members.delete(user);
      this.#profiles.set(user, engine.takeRows(({ keep }, { owner }) => keep === "profile" && owner === user));
      for (const { shown } of engine.slots) for (const sight of shown) if (JSON.parse(sight)[2] === user) shown.delete(sight);
    }
    return this.#voice.report() || letters.length > 0 || user !== undefined;
  }

  /**
   * Gives a signed-in player who calls without joining.
   * @param {string} user
   */
  visitor(user) {
    return new Party(this.#engine, { caller: ByVisitor, user });
  }

  /**
   * Gives one delivery to an inbound webhook, as a caller.
   * @param {string} name
   * @param {string} delivery
   */
  webhook(name, delivery) {
    return new Party(this.#engine, { caller: ByWebhook, sender: name, key: delivery });
  }

  /** Lets ticks pass. */
  tick(count = 1) {
    for (; count > 0; count--) {
      this.#engine.step(true);
      for (const member of this.#engine.members.values()) member.input &&= { ...member.input, pressed: [], released: [] };
      this.#followUp();
    }
  }

  /**
   * Ticks until at least so many milliseconds have passed.
   * @param {number} duration
   */
  advance(duration) {
    this.tick(Math.ceil((duration * this.#tickRate) / 1000));
  }

  /** Runs the jobs that have been started, and gives the plugins their results. A job runs only here. */
  async finishJobs() {
    for (const run of this.#engine.jobs.splice(0)) await run();
    this.#engine.settle();
  }

  /** Lets every sound that does not loop play to its end. Until then, they all go on. */
  finishSounds() {
    this.#voice.finishSounds();
  }

  /** Ends every sound as a server does that cannot play it. */
  failSounds() {
    this.#voice.failSounds();
  }

  /** Builds every plugin again from its tables, as after a crash or a reload. */
  crash() {
    this.#engine.settle();
    for (const slot of this.#engine.slots) slot.lost = true;
    this.#engine.settle();
  }

  /**
   * Saves the world and starts it from that save, with its members. Given all the plugins of a newer program, it migrates the rows.
   * @param {...Plugin} plugins
   */
  restart(...plugins) {
    this.#engine.settle();
    const stored = this.#engine.takeRows(() => true);
    if (plugins.length > 0) this.#plugins = plugins;
    this.#engine.plug(this.#plugins);
    this.#engine.loadRows(stored);
    this.#voice.forget();
    this.#engine.settle();
  }

  /**
   * Makes a user leave, runs the erase hooks in this world, and deletes their profile, mail, rows and grants.
   * @param {string} user
   */
  erase(user) {
    const engine = this.#engine;
    this.#remove(user);
    this.#profiles.delete(user);
    this.#mail = this.#mail.filter((letter) => letter.user !== user);
    engine.tell({ kind: "ERASE", user }, ({ runner }) => runner.declaration.erases);
    engine.settle();
    engine.takeRows((_, { owner }) => owner === user);
    for (const table of engine.tables.values()) {
      for (const [key, entry] of table.rows) if (entry.grants.includes(user)) engine.bring(table, key, { ...entry, grants: entry.grants.filter((other) => other !== user) });
    }
    engine.settle();
  }

  /**
   * Takes what the plugins have asked of the server, such as "host.kick". Kicks, transfers and mail to users take effect.
   * The rest are only noted, and succeed with a zero result.
   */
  requests() {
    return this.#requests.splice(0);
  }

  /** @param {Pending} call */
  #serve({ name: command, data, sender, reply = () => {} }) {
    const input = parse(data);
    if (command === "host.result") return reply({ value: stringifyJSON(input.value ?? null), error: input.error });
    const slot = this.#engine.slots.find(({ runner }) => runner.declaration.name === sender);
    if (slot && command === "host.job") return this.#engine.startJob(slot, input.name, stringifyJSON(input.input), reply);
    this.#requests.push({ command, input });
    if (command === "host.mail") this.#mail.push({ user: input.user, name: input.command, data: stringifyJSON(input.input), sender });
    if (command === "host.kick" || command === "host.transfer") this.#leaving.push(input.user);
    const goesSomewhere = command === "host.transfer" || command === "host.reserve";
    reply({ value: goesSomewhere ? stringifyJSON({ kind: input.kind, name: input.name ?? "any" }) : "" });
  }

  /** @param {Notice} message */
  #deliver(message) {
    for (const { user, connected } of this.#engine.members.values()) {
      if (connected && (!message.users?.length || message.users.includes(user))) this.#events.get(user)?.push(message);
    }
  }
}

/**
 * Starts a world with default settings. For others, use `new World(plugins, config)`.
 * @param {...Plugin} plugins
 */
export const newWorld = (...plugins) => new World(plugins);
