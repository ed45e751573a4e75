import assert from "node:assert/strict";
import { setTimeout as pause } from "node:timers/promises";

/** Polls a real server. It does not ask Date.now, which a test may replace. */
export async function until(done) {
  for (const deadline = performance.now() + 30_000; !(await done()); await pause(5)) assert.ok(performance.now() < deadline, `gave up waiting for ${done}`);
}
