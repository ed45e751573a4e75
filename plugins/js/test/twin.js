// The game of twin_game_test.go, line for line.

import * as f from "../index.js";

const { t } = f;
const Pet = t.struct({ name: t.text, age: t.uint8 });
const Hero = t.struct({
  x: t.f64, speed: t.f32, gold: t.int, fame: t.int64, luck: t.uint64, alive: t.bool, secret: t.private(t.text), heat: t.transient(t.int16),
  bag: t.map(t.int), path: t.list(t.int32), pet: t.optional(Pet), seal: t.bytes, extra: t.json, seen: t.time, rest: t.intDuration,
});
const Item = t.struct({ price: t.int, id: t.text });
const Line = t.struct({ text: t.text });
const Order = t.struct({ key: t.text, to: t.text, n: t.int, fail: t.bool, big: t.int64 });
const Charge = f.command("till.charge", t.struct({ n: t.int }), t.struct({ total: t.int }));
const Gift = f.command("gift", Order);
const Sold = f.event("game.sold", t.struct({ key: t.text, cost: t.private(t.int) }));
const calendars = ["every 1s", "daily at 02:30 in Europe/Paris", "weekly on sunday in America/Santiago", "monthly on 31 at 1:30 in America/New_York", "never"];

f.serve({
  name: "game",
  setup(w) {
    const config = w.config(t.struct({ gold: t.int, pause: t.duration }), { gold: 10, pause: 100 });
    const heroes = f.newTable(w, "heroes", Hero, f.Profile, f.OwnerOnly, f.precision(0.01, "x"));
    const items = f.newTable(w, "items", Item, f.Saved, f.Shown);
    const log = f.newTable(w, "log", Line, f.Saved, f.Nobody);
    const totals = f.read(w, "till.totals", t.struct({ total: t.f64, tax: t.mayLack(t.int) }));
    const byPrice = f.newIndex(items, (_, item) => (item.price % 7 === 0 ? undefined : item.price));
    const sight = f.newVisibility(w, "items");
    const inputs = f.newInputs(w);
    const note = (topic, ...words) => log.set(topic, { text: [w.tick, ...words].join(" ") });
    const pay = (user, gold) => heroes.update(user, (hero) => (hero.gold += gold));
    const code = (error) => error?.code ?? "";
    const action = (name, act, ...options) =>
      f.handleAction(w, f.command(name, Order), (c, order) => {
        act(c, order);
        if (order.fail) throw f.errorf("changed_mind", `not ${order.n}`);
      }, ...options);

    w.onStart(() => note("start", w.address, w.params(t.struct({ level: t.text })).level, w.ownParams(t.struct({ mode: t.int })).mode));
    w.onAdmit((p) => {
      note("admit", w.rand.intN(9));
      if (p.data(t.struct({ banned: t.bool })).banned) throw f.errorf("banned", "go away");
    });
    w.onJoin((p) => {
      note("join", p.user, p.firstVisit, w.playerCount);
      if (!heroes.has(p.user)) heroes.setOwned(p.user, p.user, { ...Hero.zero(), gold: config.gold, secret: w.newID(), alive: true });
    });
    w.onDisconnect((p) => note("disconnect", p.user, p.connected));
    w.onReconnect((p) => note("reconnect", p.user, p.connected));
    w.onLeave((p) => note("leave", p.user, pay(p.user, 1), w.players().map(({ user }) => user).join()));
    w.onErase((user) => note("erase", items.countOwnedBy(user)));
    totals.onChange((key, row, exists) => note("total", key, row.total, row.tax, exists));
    Sold.willSend(w);
    Sold.on(w, (sale) => note("sold", sale.key, sale.cost));

    w.onTick((dt) => {
      for (const { user } of w.players()) {
        for (const input of inputs.steps(user)) {
          heroes.update(user, (hero) => {
            hero.x += (input.value("east") * dt) / 1000 + input.pointer.x + (input.heading ?? -1);
            hero.heat = (hero.heat + Number(input.pressed("fire")) + 2 * Number(input.released("fire")) + (input.seq ?? 0)) % 1000;
          });
        }
      }
    });

    f.handle(w, f.command("roll", Order, Hero), (c, order) => {
      const { rand } = w;
      heroes.update(c.user, (hero) => {
        [hero.speed, hero.luck, hero.fame] = [rand.float32(), rand.uint64(), order.big];
        hero.x = rand.float64();
        hero.path = [...rand.perm(order.n % 6), rand.int32(), -rand.intN(64), rand.uint32() % 1000];
        hero.bag.set(order.key, rand.intN(2 ** 53 - 1) - 2 ** 52);
        hero.pet = order.n % 2 ? { name: order.key, age: Number(rand.int64() % 200n) } : null;
        [hero.seen, hero.rest] = [w.now, order.n * 1.5];
        hero.seal = Buffer.from(order.key);
        hero.extra = [rand.uint64N(2n ** 63n + 12345n), order.key];
      });
      if (order.fail) throw f.tryAgain("later");
      return heroes.get(c.user);
    });
    action("list", (c, { key, n, to }) => {
      items.setOwned(key, c.user, { price: n, id: w.newID() });
      items.grant(key, to);
      sight.show(key, to);
    });
    action("relist", (c, { key, n }) => {
      if (items.delete(key)) items.set(key, { price: n, id: "" });
    });
    action("share", (c, { key, to, n }) => note("share", n % 2 ? items.revoke(key, to) : items.disown(key), items.owner(key)));
    action("sell", (c, { n }) => {
      for (const [key, item] of byPrice.between(n, n + 15)) {
        if (item.price % 2) items.set(key, { ...item, price: item.price + 3 });
        else items.delete(key);
        Sold.emit(w, { key, cost: item.price });
        Sold.broadcast(w, { key, cost: item.price });
        Sold.sendTo(w, { key, cost: 1 }, c.user);
        Sold.publish(w, { key, cost: 2 });
      }
    });
    action("survey", (c, { key, n }) => {
      const keys = (rows) => Array.from(rows, ([key]) => key).join();
      note("survey", keys(items.all()), keys(items.ownedBy(c.user)), keys(byPrice.from(n % 4)), byPrice.len, byPrice.rank(key) ?? -1, byPrice.count(n), byPrice.rankAfter(n, key));
    });

    const fuses = f.newTimer(w, "fuses", Pet, (key, pet) => note("fuse", key, pet.name, w.rand.intN(100)));
    const bells = f.newAlarm(w, "bells", t.int, (key, n) => note("bell", key, n, w.now));
    action("light", (c, { key, n }) => (n % 3 ? fuses.after(key, n * 7.5, { name: key, age: 1 }) : fuses.every(key, config.pause + n, { name: c.user, age: 2 })));
    action("douse", (c, { key }) => note("douse", Math.floor(fuses.remaining(key) ?? 0), fuses.cancel(key), bells.due(key) ?? 0, bells.cancel(key)));
    const knocks = f.newTimer(w, "knocks", t.int);
    f.handleAction(w, f.command("knock", Order), (c, { n }) => {
      knocks.limit("door", n % 3, n * 100.25);
      note("knock", Math.floor(knocks.remaining("door") ?? 0));
    });
    action("ring", (c, { key, n }) => (n % 2 ? bells.at(key, w.now + 10 * n, n) : bells.repeat(key, calendars[n % 5], n)));

    const square = (n) => {
      if (n % 5 === 0) throw f.errorf("round", "too round");
      return n * n;
    };
    const sums = f.newJob(w, "sums", t.int, t.int, async (n) => square(n), (n, out, error) => note("sum", n, out, code(error)), f.Durable);
    action("sum", (c, { key, n }) => note("started", sums.start(key, n)));
    f.handleJob(w, f.command("ponder", Order, Line), async (c, { n }) => ({ text: `${c.user} ${square(n)}` }));

    const tips = f.newRequest(w, "tips", Charge, t.text, (user, { total }, error) => note("tip", user, total, code(error)));
    action("tip", (c, { n }) => tips.sendFor(c.user, { n }, c.user));
    f.handle(w, f.command("donate", Order, Charge.Out), (c, { n }) => Charge.forward(w, c, { n }));
    const purchase = f.newForwarder(w, "purchase", Charge, t.int, Line, (c, n, { total }, error) => {
      if (!error) return { text: `${c.user} ${total}` };
      pay(c.user, n);
      if (n % 8 === 0) f.checkUser("");
      throw error;
    });
    f.handle(w, f.command("buy", Order, Line), (c, { n }) => {
      pay(c.user, -n);
      return purchase.forward(c, { n }, n);
    }, f.Durable);

    f.handleAction(w, Gift, (c, { n }) => void pay(c.user, n), f.ByPlugin);
    action("give", (c, order) => Gift.mail(w, order.to, order));
    action("post", (c, order) => Gift.mailTo(w, `town/${order.key}`, order, 1500));
    action("hook", (c) => note("hook", c.by, c.sender, c.key, c.header("X-Shop")), f.ByWebhook | f.ByAdmin);
    action("evict", (c, { to }) => {
      w.kick(to, "evicted");
      f.Transfer.send(w, { user: to, kind: "town" });
    });
  },
});
