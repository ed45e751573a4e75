package docs_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/gameserver/gameserver/builtin/dialogue"
	"github.com/gameserver/gameserver/builtin/motion"
	"github.com/gameserver/gameserver/builtin/objectsim"
	"github.com/gameserver/gameserver/builtin/save"
	"github.com/gameserver/gameserver/builtin/visibility"
	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/framework/worldtest"
)

// The tests here run the lines of Go that the pages show and no other file has.

const inn = "../builtin/dialogue/testdata/inn.patterc"

func plugin(name string, setup func(w *framework.World)) framework.Plugin {
	return framework.Plugin{Name: name, Setup: func(w *framework.World) error {
		setup(w)
		return nil
	}}
}

func expect(t *testing.T, got any, want string) {
	t.Helper()
	if fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func TestMotionSnippet(t *testing.T) {
	var guard motion.Body
	worldtest.New(t, motion.Plugin, plugin("game", func(w *framework.World) {
		w.OnStart(func() {
			motion.Spawn.Send(w, motion.Arrival{Key: "npc:guard", At: &motion.Point{Z: 4}})
			motion.Steer.Send(w, motion.Course{Key: "npc:guard", X: 1})
		})
		bodies := framework.Read[motion.Body](w, motion.Bodies)
		w.OnTick(func(time.Duration) { guard, _ = bodies.Get("npc:guard") })
	})).Advance(time.Second)
	if guard.X < 1 || guard.Z != 4 {
		t.Errorf("the guard is at %+v", guard)
	}
}

func TestObjectSnippet(t *testing.T) {
	w := worldtest.New(t, objectsim.Plugin, plugin("game", func(w *framework.World) {
		w.OnStart(func() {
			objectsim.Register.Send(w, objectsim.Spawn{X: new(640.0), Y: new(360.0)})
		})
	}))
	w.Tick(1)
	if at := worldtest.Row[struct{ X float64 }](w, "objectsim.objects", "1"); at.X < 630 || at.X > 650 {
		t.Errorf("the object is at %+v", at)
	}
}

func TestSaveSnippet(t *testing.T) {
	w := worldtest.New(t, save.Plugin, plugin("game", func(w *framework.World) {
		w.OnStart(func() {
			save.Checkpoint.Send(w, struct{}{})
			save.Save.Send(w, framework.Slot{Slot: "before-boss"})
		})
	}))
	w.Tick(1)
	expect(t, fmt.Sprintf("%s", w.Requests()), `[{host.save {}} {host.save {"slot":"before-boss"}}]`)
}

func TestVisibilitySnippets(t *testing.T) {
	awake := map[string]bool{}
	wake := func(key string) { awake[key] = true }
	w := worldtest.New(t, motion.Plugin, visibility.Plugin, plugin("game", func(w *framework.World) {
		visibility.Entered.On(w, func(s visibility.Sighting) { wake(s.Key) })
		w.OnJoin(func(framework.Player) {
			visibility.SetCamera.Send(w, visibility.Camera{User: "ann", ID: "drone", Key: "npc:drone", Radius: new(40.0)})
			visibility.SetOverride.Send(w, visibility.Override{Key: "npc:giant", AlwaysVisible: true})
		})
	}))
	for key, x := range map[string]float64{"npc:drone": 1000, "npc:near": 1030, "npc:far": 1060, "npc:giant": 5000} {
		worldtest.Do(w, "motion.spawn", motion.Arrival{Key: key, At: &motion.Point{X: x}})
	}
	w.Join("ann")
	w.Tick(2)
	expect(t, slices.Sorted(maps.Keys(awake)), "[ann npc:drone npc:giant npc:near]")
}

func TestDialogueSnippet(t *testing.T) {
	var given []string
	give := func(user string, item json.RawMessage) { given = append(given, user, string(item)) }
	config := worldtest.Config{PluginConfigs: map[string]any{"dialogue": map[string]any{"bundle": inn, "client_scenes": []string{}}}}
	w := config.New(t, dialogue.Plugin, plugin("game", func(w *framework.World) {
		w.OnJoin(func(p framework.Player) {
			dialogue.Set.Send(w, dialogue.Property{Ref: "@world.weather", Value: "storm"})
			dialogue.Open.SendFor(w, p.User, dialogue.Address{Flow: "host", Scene: "bar"})
		})
		dialogue.Signaled.On(w, func(e dialogue.GameEvent) { give(e.User, e.GameData["item"]) })
	}))
	ann := w.Join("ann")
	w.Tick(1)
	for range 3 {
		worldtest.Do(ann, "dialogue.advance", dialogue.Flow{Flow: "host"})
	}
	worldtest.Do(ann, "dialogue.choose", dialogue.Choice{Flow: "host", Option: "ale"})
	worldtest.Do(ann, "dialogue.advance", dialogue.Flow{Flow: "host"})
	expect(t, given, `[ann "ale"]`)
}

func TestWebhookSnippet(t *testing.T) {
	type Purse struct{ Coins int }
	type Order struct {
		User  string
		Coins int
	}
	shop := plugin("shop", func(w *framework.World) {
		const credit framework.Command[Order, struct{}] = "shop.credit"

		purses := framework.NewTable[Purse](w, "purses", framework.Profile, framework.OwnerOnly)
		credit.RequireMail(w)

		framework.HandleAction(w, "paid", func(_ framework.Call, order Order) error {
			if order.User == "" || order.Coins < 1 {
				return framework.Errorf("bad_order", "an order needs a user and coins")
			}
			credit.Mail(w, order.User, order)
			return nil
		}, framework.ByWebhook)

		framework.HandleAction(w, credit, func(c framework.Call, order Order) error {
			purses.UpdateOwned(c.User, c.User, func(purse *Purse) { purse.Coins += order.Coins })
			return nil
		}, framework.ByPlugin)
	})

	w := worldtest.Config{CheckDeterminism: true}.New(t, shop)
	worldtest.Do(w.Webhook("shop", "order-1"), "shop.paid", Order{User: "ann", Coins: 5})
	ann := w.Join("ann")
	w.Tick(1)
	expect(t, worldtest.Row[Purse](ann, "shop.purses", "ann").Coins, "5")
}
