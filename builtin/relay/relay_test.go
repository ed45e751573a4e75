package relay_test

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gameserver/gameserver/builtin/relay"
	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/framework/worldtest"
)

func configured(config string) worldtest.Config {
	return worldtest.Config{PluginConfigs: map[string]any{"relay": json.RawMessage(config)}}
}

// expect calls a command and checks its error code, which is empty for success.
func expect(t *testing.T, code string, by worldtest.Party, command string, input any) {
	t.Helper()
	if _, err := worldtest.Call[json.RawMessage](by, command, input); worldtest.Code(err) != code {
		t.Fatalf("%s %.60v gave %v, want the code %q", command, input, err, code)
	}
}

func say(t *testing.T, code string, by worldtest.Party, text string) {
	t.Helper()
	expect(t, code, by, "relay.chat", relay.Text{Text: text})
}

func restart(t *testing.T, w *worldtest.World) {
	t.Helper()
	if err := w.Restart(); err != nil {
		t.Fatal(err)
	}
}

func TestChatReachesPlayersAndPluginsTrimmed(t *testing.T) {
	var heard []relay.Message
	w := worldtest.New(t, relay.Plugin, framework.Plugin{Name: "log", Setup: func(w *framework.World) error {
		relay.Chatted.On(w, func(m relay.Message) { heard = append(heard, m) })
		return nil
	}})
	ann, bob := w.Join("ann"), w.Join("bob")
	say(t, "", ann, " \t<b>hi</b> there\r\n")
	want := []relay.Message{{From: "ann", Text: "<b>hi</b> there"}}
	for _, got := range [][]relay.Message{worldtest.Events(ann, relay.Chatted), worldtest.Events(bob, relay.Chatted), heard} {
		if !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestRefusedChatIsNotSentAndCostsNothing(t *testing.T) {
	w := configured(`{"chat": {"max_length": 3, "burst": 1}}`).New(t, relay.Plugin)
	ann := w.Join("ann")
	for _, text := range []string{"", " \n\u00a0\u3000", "four"} {
		say(t, "bad_input", ann, text)
	}
	say(t, "forbidden", w, "hi")
	say(t, "", ann, " 日本語 ")
	if got := worldtest.Events(ann, relay.Chatted); len(got) != 1 {
		t.Errorf("got %v, want only the last", got)
	}
}

func TestChatRateIsPerPlayerInWorldTime(t *testing.T) {
	w := configured(`{"chat": {"burst": 2, "interval": "1s"}}`).New(t, relay.Plugin)
	ann, bob := w.Join("ann"), w.Join("bob")
	spend := func(n int) {
		t.Helper()
		for range n {
			say(t, "", ann, "hi")
		}
		say(t, "rate_limited", ann, "hi")
	}
	spend(2)
	say(t, "", bob, "hi")
	w.Crash()
	spend(0)
	restart(t, w)
	spend(0)
	ann.Leave()
	ann = w.Join("ann")
	w.Advance(950 * time.Millisecond)
	spend(0)
	w.Tick(1)
	spend(1)
	w.Advance(time.Minute)
	if rows := worldtest.Rows[any](w, "relay.chat_refill"); len(rows) != 0 {
		t.Errorf("quiet players still have rows: %v", rows)
	}
	spend(2)
}

func TestZeroIntervalLiftsTheRateLimit(t *testing.T) {
	ann := configured(`{"chat": {"burst": 1, "interval": "0s"}}`).New(t, relay.Plugin).Join("ann")
	for range 5 {
		say(t, "", ann, "hi")
	}
}

func TestBadConfigNamesTheField(t *testing.T) {
	for field, value := range map[string]string{"max_length": `0`, "burst": `-1`, "interval": `"-1s"`} {
		err := configured(`{"chat": {"`+field+`": `+value+`}}`).Check(t, relay.Plugin)
		if err == nil || !strings.Contains(err.Error(), "chat."+field) {
			t.Errorf("%s: got %v", field, err)
		}
	}
}

func TestPosesFollowMembers(t *testing.T) {
	w := worldtest.New(t, relay.Plugin)
	ann, bob := w.Join("ann"), w.Join("bob")
	check := func(want map[string]relay.Pose) {
		t.Helper()
		if got := worldtest.Rows[relay.Pose](bob, relay.Poses); !maps.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
	moved := relay.Pose{X: 1, Y: 2.5, Z: -3}
	expect(t, "", ann, "relay.pose", moved)
	for _, bad := range []string{`{"x":1,"y":2}`, `{"x":null,"y":2,"z":3}`, `{"x":"NaN","y":2,"z":3}`, `{"x":1e999,"y":2,"z":3}`, `{"x":1,"y":2,"z":-1e308}`} {
		expect(t, "bad_input", ann, "relay.pose", json.RawMessage(bad))
	}
	w.Crash()
	check(map[string]relay.Pose{"ann": moved, "bob": {}})
	restart(t, w)
	check(map[string]relay.Pose{"ann": {}, "bob": {}})
	ann.Leave()
	check(map[string]relay.Pose{"bob": {}})
}

func TestPoseSetForALeaverLeavesNoRow(t *testing.T) {
	late := framework.Plugin{Name: "late", Setup: func(w *framework.World) error {
		pose := framework.NewRequest(w, "pose", relay.SetPose, func(bool, struct{}, error) {})
		w.OnLeave(func(p framework.Player) { pose.SendFor(p.User, relay.Pose{X: 1}, true) })
		return nil
	}}
	w := worldtest.New(t, late, relay.Plugin)
	w.Join("ann").Leave()
	if rows := worldtest.Rows[relay.Pose](w, relay.Poses); len(rows) != 0 {
		t.Errorf("left behind: %v", rows)
	}
}

func TestHiddenPosesStillReachTheirOwners(t *testing.T) {
	w := worldtest.New(t, relay.Plugin, framework.Plugin{Name: "fog", Setup: func(w *framework.World) error {
		framework.NewVisibility(w, relay.Poses)
		return nil
	}})
	w.Join("bob")
	if got := worldtest.Rows[relay.Pose](w.Join("ann"), relay.Poses); !maps.Equal(got, map[string]relay.Pose{"ann": {}}) {
		t.Errorf("ann sees %v", got)
	}
}

func TestWebhooksAreCountedAndFannedOut(t *testing.T) {
	w := configured(`{"webhook": {"player_fields": ["*"]}}`).New(t, relay.Plugin)
	ann := w.Join("ann")
	expect(t, "forbidden", ann, "relay.webhook", nil)
	for i, payload := range []string{`{"order":12345678901234567890}`, `[1,2]`, `"text"`, `null`} {
		id := "delivery " + payload
		expect(t, "", w.Webhook("shop", id), "relay.webhook", json.RawMessage(payload))
		got := worldtest.Events(ann, relay.Delivered)
		if len(got) != 1 || got[0].ID != id || got[0].Count != int64(i+1) || string(got[0].Payload) != payload {
			t.Fatalf("%s gave %+v", payload, got)
		}
		w.Crash()
		restart(t, w)
	}
	expect(t, "", w, "relay.webhook", struct{}{})
	if got := worldtest.Row[relay.Counter](ann, relay.Counters, "webhooks"); got.Count != 5 {
		t.Errorf("the count is %d, want 5", got.Count)
	}
}

func TestPlayersGetOnlyTheNamedFieldsOfAWebhook(t *testing.T) {
	const body = `{"coins":12345678901234567890,"email":"ann@example.com","data":{"item":"hat","card":"4242"},"list":[{"item":1}]}`
	for fields, want := range map[string]string{
		`null`:                   `{}`,
		`["coins", "data.item"]`: `{"coins":12345678901234567890,"data":{"item":"hat"}}`,
		`["data.item", "data"]`:  `{"data":{"item":"hat","card":"4242"}}`,
		`["Email", "email.x", "data.gone", "list.item"]`: `{}`,
	} {
		var heard relay.Delivery
		w := configured(`{"webhook": {"player_fields": `+fields+`}}`).New(t, relay.Plugin, framework.Plugin{Name: "log", Setup: func(w *framework.World) error {
			relay.Delivered.On(w, func(d relay.Delivery) { heard = d })
			return nil
		}})
		ann := w.Join("ann")
		expect(t, "", w.Webhook("shop", "order-1"), "relay.webhook", json.RawMessage(body))
		if got := worldtest.Events(ann, relay.Delivered); len(got) != 1 || got[0].ID != "" || got[0].Count != 1 || string(got[0].Payload) != want {
			t.Errorf("with %s a player got %+v, want %s", fields, got, want)
		}
		if heard.ID != "order-1" || string(heard.Payload) != body {
			t.Errorf("with %s a plugin got %+v", fields, heard)
		}
	}
	for _, fields := range []string{`[""]`, `["a..b"]`, `["data.*"]`, `["*", "a"]`} {
		err := configured(`{"webhook": {"player_fields": `+fields+`}}`).Check(t, relay.Plugin)
		if err == nil || !strings.Contains(err.Error(), "expected a path") {
			t.Errorf("%s gave %v", fields, err)
		}
	}
}
