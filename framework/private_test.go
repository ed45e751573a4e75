package framework_test

import (
	"encoding/json"
	"testing"

	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/framework/worldtest"
	"github.com/gameserver/gameserver/internal/testkit"
)

type bid struct {
	Coins int    `json:"coins"`
	By    string `json:"by" game:"transient, private"`
}

type sealed struct{ bid }

// plainly has its own JSON form with the usual members, and wrapped one without.
type (
	plainly bid
	wrapped bid
)

func (p plainly) MarshalJSON() ([]byte, error) { return json.Marshal(bid(p)) }
func (w wrapped) MarshalJSON() ([]byte, error) { return json.Marshal(map[string]bid{"bid": bid(w)}) }

func TestAPrivateFieldReachesPluginsAndOperatorsButNoPlayer(t *testing.T) {
	const sold framework.Event[any] = "p.sold"
	const look, ask framework.Command[none, any] = "p.look", "p.ask"
	b := bid{5, "bob"}
	for _, c := range []struct {
		value any
		want  string
	}{
		{b, `{"coins":5}`},
		{map[string]any{"lot": []any{&b, 7}}, `{"lot":[{"coins":5},7]}`},
		{map[int]bid{3: b}, `{"3":{"coins":5}}`},
		{[1]sealed{{b}}, `[{"coins":5}]`},
		{struct{ Any any }{plainly(b)}, `{"Any":{"coins":5}}`},
		{[]wrapped{wrapped(b)}, `[null]`},
	} {
		whole, _ := json.Marshal(c.value)
		var heard trace
		w := worldtest.New(t, plugin("p", func(w *framework.World) {
			framework.Handle(w, look, func(framework.Call, none) (any, error) { return c.value, nil }, framework.ByAdmin, framework.ByPlugin)
			framework.Handle(w, ask, func(call framework.Call, _ none) (any, error) {
				sold.Emit(w, c.value)
				sold.Broadcast(w, c.value)
				sold.SendTo(w, c.value, call.User)
				w.SetListing(framework.Listing{Info: c.value})
				return look.Forward(w, call, none{})
			})
			framework.Event[json.RawMessage](sold).On(w, func(data json.RawMessage) { heard.add(string(data)) })
		}))
		ann := w.Join("ann")
		result, _ := worldtest.Call[json.RawMessage](ann, string(ask), nil)
		events := worldtest.Events(ann, framework.Event[json.RawMessage](sold))
		for _, got := range []json.RawMessage{result, events[0], events[1], w.Listing().Info.(json.RawMessage)} {
			wantPrinted(t, string(got), c.want)
		}
		looked, _ := worldtest.Call[json.RawMessage](w, string(look), nil)
		heard.add(string(looked))
		heard.want(t, string(whole), string(whole))
	}
}

type ownForm struct{ bid }

func (o ownForm) MarshalJSON() ([]byte, error)     { return json.Marshal(o.bid) }
func (o *ownForm) UnmarshalJSON(data []byte) error { return json.Unmarshal(data, &o.bid) }

func TestARowCannotHideAPrivateFieldInItsOwnJSON(t *testing.T) {
	err := worldtest.Config{}.Check(t, plugin("p", func(w *framework.World) { framework.NewTable[struct{ Bid ownForm }](w, "lots") }))
	testkit.ErrorSays(t, err, "would give players its private field By")
}
