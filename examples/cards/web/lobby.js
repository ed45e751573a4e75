import { element, write } from "./dom.js";

/** @import { Table, World } from "gameserver-client" */

/**
 * @param {World} world
 * @param {(name: string, input?: object) => void} command
 */
export function showLobby(world, command) {
  /** @type {Table<{name: string, paired: boolean}>} */
  const queue = world.table("lobby.queue");
  const name = /** @type {HTMLInputElement} */ (element("name"));

  function draw() {
    const ready = queue.rows.has(world.user);
    const other = [...queue.rows.values()].find((entry) => !entry.paired);
    name.disabled = element("ready").hidden = ready;
    element("cancel").hidden = !ready;
    if (ready) write("queue", "Waiting for an opponent. Another tab can be one.");
    else write("queue", other ? `${other.name} is ready to play.` : "Nobody is waiting yet.");
  }

  element("form").onsubmit = (event) => {
    event.preventDefault();
    command("lobby.ready", { name: name.value });
  };
  element("cancel").onclick = () => command("lobby.cancel");
  world.onEvent("lobby.no_match", (reason) => write("notice", `The match could not start: ${reason}`));
  world.onUpdate(draw);
  draw();
}
