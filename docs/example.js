// The example of js-client.md, here for tsc to check.
import { Client, Interpolator } from "gameserver-client";

const client = new Client("http://127.0.0.1:7400");
await client.guest();
const { kind, name } = await client.match("demo");
const world = await client.join(kind, name);

world.table("motion.bodies").onAdd((body, user) => console.log(user, "is at", body.x, body.z));
world.setInput({ held: ["moveForward"] });
const { id } = await world.command("objectsim.register");

const bodies = new Interpolator(world, "motion.bodies");
requestAnimationFrame(function frame() {
  for (const [user, body] of bodies.all()) draw(user, body);
  requestAnimationFrame(frame);
});

/**
 * @param {string} user
 * @param {object} body
 */
function draw(user, body) {
  console.log(id, user, body);
}
