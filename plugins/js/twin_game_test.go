package js_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	f "github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/framework/worldtest"
)

type pet struct {
	Name string `json:"name"`
	Age  uint8  `json:"age"`
}

type hero struct {
	X      float64         `json:"x"`
	Speed  float32         `json:"speed"`
	Gold   int             `json:"gold"`
	Fame   int64           `json:"fame"`
	Luck   uint64          `json:"luck"`
	Alive  bool            `json:"alive"`
	Secret string          `json:"secret" game:"private"`
	Heat   int16           `json:"heat" game:"transient"`
	Bag    map[string]int  `json:"bag"`
	Path   []int32         `json:"path"`
	Pet    *pet            `json:"pet"`
	Seal   []byte          `json:"seal"`
	Extra  json.RawMessage `json:"extra"`
	Seen   time.Time       `json:"seen"`
	Rest   time.Duration   `json:"rest"`
}

type item struct {
	Price int    `json:"price"`
	ID    string `json:"id"`
}

type line struct {
	Text string `json:"text"`
}

type order struct {
	Key  string `json:"key"`
	To   string `json:"to"`
	N    int    `json:"n"`
	Fail bool   `json:"fail"`
	Big  int64  `json:"big"`
}

type amount struct {
	N int `json:"n"`
}

type total struct {
	Total int `json:"total"`
}

type sale struct {
	Key  string `json:"key"`
	Cost int    `json:"cost" game:"private"`
}

const (
	charge f.Command[amount, total]   = "till.charge"
	gift   f.Command[order, struct{}] = "gift"
	sold   f.Event[sale]              = "game.sold"
)

// till is the other plugin of both worlds.
var till = f.Plugin{Name: "till", Setup: func(w *f.World) error {
	totals := f.NewTable[total](w, "totals")
	f.Handle(w, charge, func(c f.Call, in amount) (sum total, _ error) {
		if in.N%4 == 0 {
			return sum, f.Errorf("no_change", "the till has no change")
		}
		sum, _ = totals.Get(c.User)
		sum.Total += in.N
		totals.Set(c.User, sum)
		return sum, nil
	})
	w.OnLeave(func(p f.Player) { totals.Delete(p.User) })
	return nil
}}

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}

func keysOf(rows iter.Seq2[string, item]) string {
	var keys []string
	for key := range rows {
		keys = append(keys, key)
	}
	return strings.Join(keys, ",")
}

func square(n int) (int, error) {
	if n%5 == 0 {
		return 0, f.Errorf("round", "too round")
	}
	return n * n, nil
}

// goTwin is the game of test/twin.js, line for line.
var goTwin = f.Plugin{Name: "game", Setup: func(w *f.World) error {
	config := struct {
		Gold  int        `json:"gold"`
		Pause f.Duration `json:"pause"`
	}{10, f.Duration(100 * time.Millisecond)}
	if err := w.Config(&config); err != nil {
		return err
	}
	type takings struct {
		Total float64 `json:"total"`
		Tax   int     `json:"tax" game:"optional"`
	}
	heroes := f.NewTable[hero](w, "heroes", f.Profile, f.OwnerOnly, f.Precision(0.01, "x"))
	items := f.NewTable[item](w, "items", f.Saved, f.Shown)
	log := f.NewTable[line](w, "log", f.Saved, f.Nobody)
	totals := f.Read[takings](w, "till.totals")
	byPrice := f.NewIndex(items, func(_ string, i item) (int, bool) { return i.Price, i.Price%7 != 0 }, cmp.Compare)
	sight := f.NewVisibility(w, "items")
	inputs := f.NewInputs(w)
	note := func(topic string, words ...any) {
		log.Set(topic, line{strings.TrimSuffix(fmt.Sprintln(append([]any{w.Tick()}, words...)...), "\n")})
	}
	pay := func(user string, gold int) bool { return heroes.Update(user, func(h *hero) { h.Gold += gold }) }
	code := worldtest.Code
	action := func(name f.Command[order, struct{}], act func(f.Call, order), options ...f.CommandOption) {
		f.HandleAction(w, name, func(c f.Call, o order) error {
			if act(c, o); o.Fail {
				return f.Errorf("changed_mind", "not %d", o.N)
			}
			return nil
		}, options...)
	}

	w.OnStart(func() {
		var params struct{ Level string }
		var own struct{ Mode int }
		if err := cmp.Or(w.Params(&params), w.OwnParams(&own)); err != nil {
			panic(err)
		}
		note("start", w.Address(), params.Level, own.Mode)
	})
	w.OnAdmit(func(p f.Player) error {
		note("admit", w.Rand().IntN(9))
		var data struct{ Banned bool }
		if err := p.Data(&data); err != nil || !data.Banned {
			return err
		}
		return f.Errorf("banned", "go away")
	})
	w.OnJoin(func(p f.Player) {
		note("join", p.User, p.FirstVisit, w.PlayerCount())
		if !heroes.Has(p.User) {
			heroes.SetOwned(p.User, p.User, hero{Gold: config.Gold, Secret: w.NewID(), Alive: true})
		}
	})
	w.OnDisconnect(func(p f.Player) { note("disconnect", p.User, p.Connected) })
	w.OnReconnect(func(p f.Player) { note("reconnect", p.User, p.Connected) })
	w.OnLeave(func(p f.Player) {
		var users []string
		for other := range w.Players() {
			users = append(users, other.User)
		}
		note("leave", p.User, pay(p.User, 1), strings.Join(users, ","))
	})
	w.OnErase(func(user string) { note("erase", items.CountOwnedBy(user)) })
	totals.OnChange(func(key string, row takings, exists bool) { note("total", key, row.Total, row.Tax, exists) })
	sold.WillSend(w)
	sold.On(w, func(s sale) { note("sold", s.Key, s.Cost) })

	w.OnTick(func(dt time.Duration) {
		for p := range w.Players() {
			for input := range inputs.Steps(p.User) {
				heroes.Update(p.User, func(h *hero) {
					x, _, _ := input.Pointer()
					heading, sent := input.Heading()
					if !sent {
						heading = -1
					}
					seq, _ := input.Seq()
					h.X += input.Value("east")*(float64(dt)/1e6)/1000 + x + heading
					h.Heat = int16((int(h.Heat) + count(input.Pressed("fire")) + 2*count(input.Released("fire")) + int(seq)) % 1000)
				})
			}
		}
	})

	f.Handle(w, "roll", func(c f.Call, o order) (hero, error) {
		rand := w.Rand()
		heroes.Update(c.User, func(h *hero) {
			h.Speed, h.Luck, h.Fame = rand.Float32(), rand.Uint64(), o.Big
			h.X, h.Path = rand.Float64(), nil
			for _, n := range slices.Concat(rand.Perm(o.N%6), []int{int(rand.Int32()), -rand.IntN(64), int(rand.Uint32() % 1000)}) {
				h.Path = append(h.Path, int32(n))
			}
			if h.Bag == nil {
				h.Bag = map[string]int{}
			}
			h.Bag[o.Key] = rand.IntN(1<<53-1) - 1<<52
			if h.Pet = nil; o.N%2 == 1 {
				h.Pet = &pet{o.Key, uint8(rand.Int64() % 200)}
			}
			h.Seen, h.Rest = time.UnixMilli(w.Now().UnixMilli()).UTC(), time.Duration(o.N)*1500*time.Microsecond
			h.Seal = []byte(o.Key)
			h.Extra = mustEncode([]any{rand.Uint64N(1<<63 + 12345), o.Key})
		})
		if o.Fail {
			return hero{}, f.TryAgain("later")
		}
		rolled, _ := heroes.Get(c.User)
		rolled.Seal = append([]byte{}, rolled.Seal...) // nil would travel as null
		return rolled, nil
	})
	action("list", func(c f.Call, o order) {
		items.SetOwned(o.Key, c.User, item{o.N, w.NewID()})
		items.Grant(o.Key, o.To)
		sight.Show(o.Key, o.To)
	})
	action("relist", func(_ f.Call, o order) {
		if items.Delete(o.Key) {
			items.Set(o.Key, item{Price: o.N})
		}
	})
	action("share", func(_ f.Call, o order) {
		if o.N%2 == 1 {
			note("share", items.Revoke(o.Key, o.To), items.Owner(o.Key))
		} else {
			note("share", items.Disown(o.Key), items.Owner(o.Key))
		}
	})
	action("sell", func(c f.Call, o order) {
		for key, i := range byPrice.Between(o.N, o.N+15) {
			if i.Price%2 == 1 {
				items.Set(key, item{i.Price + 3, i.ID})
			} else {
				items.Delete(key)
			}
			sold.Emit(w, sale{key, i.Price})
			sold.Broadcast(w, sale{key, i.Price})
			sold.SendTo(w, sale{key, 1}, c.User)
			sold.Publish(w, sale{key, 2})
		}
	})
	action("survey", func(c f.Call, o order) {
		rank, listed := byPrice.Rank(o.Key)
		note("survey", keysOf(items.All()), keysOf(items.OwnedBy(c.User)), keysOf(byPrice.From(o.N%4)),
			byPrice.Len(), rank-count(!listed), byPrice.Count(o.N), byPrice.RankAfter(o.N, o.Key))
	})

	fuses := f.NewTimer(w, "fuses", func(key string, p pet) { note("fuse", key, p.Name, w.Rand().IntN(100)) })
	bells := f.NewAlarm(w, "bells", func(key string, n int) { note("bell", key, n, w.Now().UnixMilli()) })
	action("light", func(c f.Call, o order) {
		if o.N%3 != 0 {
			fuses.After(o.Key, time.Duration(o.N)*7500*time.Microsecond, pet{o.Key, 1})
		} else {
			fuses.Every(o.Key, time.Duration(config.Pause)+time.Duration(o.N)*time.Millisecond, pet{c.User, 2})
		}
	})
	action("douse", func(_ f.Call, o order) {
		left, _ := fuses.Remaining(o.Key)
		due, set := bells.Due(o.Key)
		note("douse", left.Milliseconds(), fuses.Cancel(o.Key), due.UnixMilli()*int64(count(set)), bells.Cancel(o.Key))
	})
	knocks := f.NewTimer[int](w, "knocks", nil)
	f.HandleAction(w, "knock", func(_ f.Call, o order) error {
		if err := knocks.Limit("door", o.N%3, time.Duration(o.N)*100250*time.Microsecond); err != nil {
			return err
		}
		left, _ := knocks.Remaining("door")
		note("knock", left.Milliseconds())
		return nil
	})
	calendars := []f.Calendar{"every 1s", "daily at 02:30 in Europe/Paris", "weekly on sunday in America/Santiago", "monthly on 31 at 1:30 in America/New_York", "never"}
	action("ring", func(_ f.Call, o order) {
		if o.N%2 == 1 {
			bells.At(o.Key, w.Now().Add(time.Duration(10*o.N)*time.Millisecond), o.N)
		} else {
			bells.Repeat(o.Key, calendars[o.N%5], o.N)
		}
	})

	sums := f.NewJob(w, "sums", func(_ context.Context, n int) (int, error) { return square(n) },
		func(n, out int, err error) { note("sum", n, out, code(err)) }, f.Durable)
	action("sum", func(_ f.Call, o order) { note("started", sums.Start(o.Key, o.N)) })
	f.HandleJob(w, "ponder", func(_ context.Context, c f.Call, o order) (line, error) {
		n, err := square(o.N)
		return line{fmt.Sprint(c.User, " ", n)}, err
	})

	tips := f.NewRequest(w, "tips", charge, func(user string, sum total, err error) { note("tip", user, sum.Total, code(err)) })
	action("tip", func(c f.Call, o order) { tips.SendFor(c.User, amount{o.N}, c.User) })
	f.Handle(w, "donate", func(c f.Call, o order) (total, error) { return charge.Forward(w, c, amount{o.N}) })
	purchase := f.NewForwarder(w, "purchase", charge, func(c f.Call, n int, sum total, err error) (line, error) {
		if err != nil {
			if pay(c.User, n); n%8 == 0 {
				return line{}, f.CheckUser("")
			}
		}
		return line{fmt.Sprint(c.User, " ", sum.Total)}, err
	})
	f.Handle(w, "buy", func(c f.Call, o order) (line, error) {
		pay(c.User, -o.N)
		return purchase.Forward(c, amount{o.N}, o.N)
	}, f.Durable)

	f.HandleAction(w, gift, func(c f.Call, o order) error {
		pay(c.User, o.N)
		return nil
	}, f.ByPlugin)
	action("give", func(_ f.Call, o order) { gift.Mail(w, o.To, o) })
	action("post", func(_ f.Call, o order) { gift.MailTo(w, "town/"+o.Key, o, f.ExpiresAfter(1500*time.Millisecond)) })
	action("hook", func(c f.Call, _ order) { note("hook", uint8(c.By), c.Sender, c.Key, c.Header("X-Shop")) }, f.ByWebhook|f.ByAdmin)
	action("evict", func(_ f.Call, o order) {
		w.Kick(o.To, "evicted")
		f.Transfer.Send(w, f.Move{User: o.To, Kind: "town"})
	})
	return nil
}}
