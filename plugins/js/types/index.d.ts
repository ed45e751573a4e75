export { calendar } from "./calendar.js";
export { ByAdmin, ByPlayer, ByPlugin, ByVisitor, ByWebhook, Call, Command, Durable, Forward, command, handle, handleAction } from "./command.js";
export { Refusal, checkRange, checkUser, configErrorf, errorf, isErased, tryAgain } from "./errors.js";
export { Event, event } from "./event.js";
export * from "./host.js";
export { Input, newInputs } from "./input.js";
export { handleJob, newJob } from "./job.js";
export { Index, compare } from "./ordering.js";
export { Rand } from "./random.js";
export { newForwarder, newMailRequest, newRequest } from "./request.js";
export { plugin } from "./runner.js";
export { isChild, serve } from "./serve.js";
export { t } from "./t.js";
export { Reader, Table, newIndex, newTable, newVisibility, read } from "./table.js";
export { Everyone, Nobody, OwnerOnly, Profile, Saved, Shown, migrate, precision, reversible, storedAs } from "./table_options.js";
export { newAlarm, newTimer, newUnsavedTimer } from "./timer.js";
export { newEars, newHearing, newRecorder, newSounds, newVoices, offerPositions, Positions, usePositions } from "./voice.js";
export { World, shared } from "./world.js";
export type Plugin = import("./runner.js").Plugin;
export type Player = import("./world.js").Player;
export type Type<T> = import("./type.js").Type<T>;
export type Value<Of extends Type<any>> = import("./type.js").Value<Of>;
export type Timer<P> = import("./timer.js").Timer<P>;
export type Alarm<P> = import("./timer.js").Alarm<P>;
export type Forwarder<In, Note, Result> = import("./request.js").Forwarder<In, Note, Result>;
/** @typedef {import("./runner.js").Plugin} Plugin */
/** @typedef {import("./world.js").Player} Player */
/**
 * @template T
 * @typedef {import("./type.js").Type<T>} Type
 */
/**
 * The values of a type, as in `Value<typeof Purse>`.
 * @template {Type<any>} Of
 * @typedef {import("./type.js").Value<Of>} Value
 */
/**
 * @template P
 * @typedef {import("./timer.js").Timer<P>} Timer
 */
/**
 * @template P
 * @typedef {import("./timer.js").Alarm<P>} Alarm
 */
/**
 * @template In, Note, Result
 * @typedef {import("./request.js").Forwarder<In, Note, Result>} Forwarder
 */
