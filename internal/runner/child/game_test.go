package child

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gameserver/gameserver/builtin/dialogue"
	"github.com/gameserver/gameserver/builtin/motion"
	"github.com/gameserver/gameserver/builtin/objectsim"
	"github.com/gameserver/gameserver/builtin/relay"
	"github.com/gameserver/gameserver/builtin/save"
	"github.com/gameserver/gameserver/builtin/visibility"
	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/internal/sim/engine"
	"github.com/gameserver/gameserver/internal/sim/guest"
	"github.com/gameserver/gameserver/internal/sim/launch"
	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/testkit"
)

func gamePlugins() []framework.Plugin {
	return []framework.Plugin{motion.Plugin, objectsim.Plugin, relay.Plugin, dialogue.Plugin, visibility.Plugin, save.Plugin}
}

func gameConfig(plugin string) []byte {
	return map[string][]byte{
		"dialogue":   []byte(`{"bundle":"../../../builtin/dialogue/testdata/inn.patterc","client_scenes":["*"]}`),
		"visibility": []byte(`{"radius":5}`),
		"save":       []byte(`{"auto":"1s"}`),
	}[plugin]
}

func inProcess(t testing.TB, plugin framework.Plugin) step.Plugin {
	loaded, err := launch.InProcess(plugin, guest.Env{
		Kind: "test", TickRate: 20, Config: gameConfig(plugin.Name), ReadFile: os.ReadFile, Logger: slog.New(slog.DiscardHandler),
	})
	testkit.OK(t, err)
	return loaded
}

func inChild(t testing.TB, plugin framework.Plugin) *Process {
	return start(t, Options{Name: plugin.Name, Config: gameConfig(plugin.Name), Dir: "."})
}

// playTick gives a world what the script has for a tick.
func playTick(w *world, tick int) {
	call := func(user, command, input string) {
		w.invoke(step.Item{Caller: step.ByPlayer, User: user, Name: command, Data: []byte(input)})
	}
	var idle *step.Input
	switch tick {
	case 0:
		w.Join(step.Member{User: "ann", Connected: true})
		w.Join(step.Member{User: "bo", Connected: true, Data: []byte(`{"team":1}`)})
	case 2:
		w.SetInput("ann", idle.Followed(step.Input{Held: []string{"moveForward", "jump"}, Heading: new(0.5)}))
		call("ann", "objectsim.register", "{}")
		call("bo", "objectsim.register", "{}")
	case 5:
		call("bo", "relay.chat", `{"text":"hello"}`)
		call("bo", "relay.pose", `{"x":1,"y":2,"z":3}`)
		call("bo", "objectsim.unregister", `{"id":999}`)
		call("ann", "dialogue.open", `{"flow":"host"}`)
	case 12:
		w.SetInput("bo", idle.Followed(step.Input{Analog: map[string]float64{"moveForward": 0.25}, Pointer: &step.Pointer{X: 1, Active: true}}))
		w.invoke(step.Item{Caller: step.ByWebhook, Sender: "shop", Key: "order-1", Name: "relay.webhook", Data: []byte(`{"sku":7}`)})
		w.send("save.save", `{"slot":"one"}`)
	case 25:
		w.send("motion.teleport", `{"key":"ann","x":40,"y":3,"z":0}`)
		w.SetConnected("bo", false)
	case 6, 7, 8, 33, 34:
		call("ann", "dialogue.advance", `{"flow":"host"}`)
	case 32:
		call("ann", "dialogue.choose", `{"flow":"host","option":"ale"}`)
	case 35:
		w.SetConnected("bo", true)
		w.Join(step.Member{User: "cy", Connected: true})
		call("cy", "objectsim.register", "{}")
	case 50:
		w.Leave("ann")
	}
}

// observe plays a tick, and gives all that can be seen of it.
func observe(w *world, tick int) string {
	playTick(w, tick)
	out := w.step(true)
	for _, request := range out.Requests {
		w.Answer(request.Command, request.Origin, []byte("{}"), nil)
	}
	rows := w.rows()
	// A leaver's profile is compared in its stored form.
	for i := range out.Left {
		rows = append(rows, engine.StoreAll(out.Left[i].Profile)...)
		out.Left[i].Profile = nil
	}
	slices.SortStableFunc(rows, func(a, b step.StoredRow) int { return strings.Compare(a.Table+" "+a.Key, b.Table+" "+b.Key) })
	seen, err := json.Marshal([]any{rows, out, w.Header()})
	testkit.OK(w.t, err)
	return string(seen)
}

func TestGameIsTheSameInAndOutOfProcess(t *testing.T) {
	var local, remote []step.Plugin
	var children []*Process
	for _, plugin := range gamePlugins() {
		p := inChild(t, plugin)
		local, remote, children = append(local, inProcess(t, plugin)), append(remote, p), append(children, p)
	}
	inside, outside := newWorld(t, local...), newWorld(t, remote...)
	for tick := range 60 {
		if tick == 30 {
			for _, p := range children {
				kill(t, p)
			}
		}
		if want, got := observe(inside, tick), observe(outside, tick); got != want {
			t.Fatalf("tick %d (-in +out):\n%s", tick, cmp.Diff(want, got))
		}
	}
	var refusals []string
	for _, answer := range outside.answers {
		if answer.Err != nil {
			refusals = append(refusals, answer.Err.Code)
		}
	}
	if len(outside.answers) != int(outside.tickets) || fmt.Sprint(refusals) != "[not_found]" || len(outside.incidents) > 0 {
		t.Errorf("the script went wrong: answers %+v, incidents %+v", outside.answers, outside.incidents)
	}
}

// BenchmarkTick moves every player of every world, each with a new input.
func BenchmarkTick(b *testing.B) {
	for _, size := range []struct{ worlds, players int }{{50, 8}, {1, 2000}} {
		name := fmt.Sprintf("worlds=%d/players=%d", size.worlds, size.players)
		b.Run(name+"/in-process", func(b *testing.B) { benchmarkTick(b, inProcess(b, motion.Plugin), size.worlds, size.players) })
		b.Run(name+"/child", func(b *testing.B) {
			p := inChild(b, motion.Plugin)
			benchmarkTick(b, p, size.worlds, size.players)
			b.ReportMetric(float64(batchesSent(p))/float64(b.N), "messages/op")
		})
	}
}

func benchmarkTick(b *testing.B, plugin step.Plugin, worldCount, players int) {
	users, worlds := make([]string, players), make([]*world, worldCount)
	for i := range users {
		users[i] = fmt.Sprint("player-", i)
	}
	for i := range worlds {
		worlds[i] = newWorld(b, plugin)
		for _, user := range users {
			worlds[i].Join(step.Member{User: user, Connected: true})
		}
	}
	tickTogether(worlds)
	input := &step.Input{Held: []string{"moveForward"}, Heading: new(0.5)}
	b.ReportAllocs()
	for b.Loop() {
		for _, w := range worlds {
			for _, user := range users {
				w.SetInput(user, input)
			}
		}
		tickTogether(worlds)
	}
}
