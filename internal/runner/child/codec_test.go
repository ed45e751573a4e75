package child

import (
	"errors"
	"iter"
	"reflect"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	"github.com/gameserver/gameserver/internal/runner/pluginpb"
	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/testkit"
)

func cross[M proto.Message](t rapid.TB, sent, received M) M {
	data, err := proto.Marshal(sent)
	if err == nil {
		err = proto.Unmarshal(data, received)
	}
	if err != nil {
		t.Fatal(err)
	}
	return received
}

func makeLegal(writes []step.Write) {
	for i := range writes {
		w := &writes[i]
		if w.Table = int(uint8(w.Table)); w.Delete {
			w.Row = nil
		}
	}
}

// withSteps ends the recursion of an input's steps, which are inputs too.
func withSteps(steps *rapid.Generator[[]step.Input]) rapid.MakeConfig {
	return rapid.MakeConfig{Types: map[reflect.Type]*rapid.Generator[any]{reflect.TypeFor[[]step.Input](): steps.AsAny()}}
}

// The values are made by reflection, so a field added to the contract and
// forgotten here fails these tests. Decoding twice covers the reuse of memory.
func TestInboxesCrossUnchanged(t *testing.T) {
	var got step.Inbox
	config := withSteps(rapid.SliceOf(rapid.MakeCustom[step.Input](withSteps(rapid.Just[[]step.Input](nil)))))
	config.Types[reflect.TypeFor[iter.Seq[step.Write]]()] = rapid.Map(rapid.Make[[]step.Write](), func(rows []step.Write) iter.Seq[step.Write] {
		makeLegal(rows)
		return slices.Values(rows)
	}).AsAny()
	inboxes := rapid.MakeCustom[step.Inbox](config)
	testkit.Check(t, func(t *rapid.T) {
		want := inboxes.Draw(t, "inbox")
		makeLegal(want.Changes)
		if s := want.Reset; s != nil {
			s.World.TickRate = int(uint8(s.World.TickRate))
		}
		for i := range want.Items {
			want.Items[i].Kind = rapid.SampledFrom(itemKinds[1:]).Draw(t, "kind")
		}
		err := decodeInbox(cross(t, encodeInbox(1, &want), new(pluginpb.Step)), &got)
		for i := range want.Items {
			want.Items[i].Origin = nil
		}
		if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmp.Transformer("rows", slices.Collect[step.Write])); err != nil || diff != "" {
			t.Fatal(err, diff)
		}
	})
}

func TestOutboxesCrossUnchanged(t *testing.T) {
	var got step.Outbox
	testkit.Check(t, func(t *rapid.T) {
		want := rapid.Make[step.Outbox]().Draw(t, "outbox")
		makeLegal(want.Writes)
		for i := range want.Shows {
			want.Shows[i].Table = int(uint8(want.Shows[i].Table))
		}
		err := decodeOutbox(cross(t, encodeOutbox(&want), new(pluginpb.Answer)), &got)
		if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); err != nil || diff != "" {
			t.Fatal(err, diff)
		}
	})
}

func TestEmptyAnalogDiffersFromNone(t *testing.T) {
	for _, analog := range []map[string]float64{nil, {}} {
		got := decodeInput(cross(t, encodeInput(&step.Input{Analog: analog}), new(pluginpb.Input)))
		if (got.Analog == nil) != (analog == nil) {
			t.Errorf("%#v became %#v", analog, got.Analog)
		}
	}
}

func TestInvalidTextDoesNotBreakTheStream(t *testing.T) {
	if got := cross(t, encodeFault(errors.New("\xff")), new(pluginpb.Answer)); got.Fault.Cause != "\xff" {
		t.Errorf("got %q", got.Fault.Cause)
	}
}

func FuzzDecodeOutbox(f *testing.F) {
	seed, err := proto.Marshal(encodeOutbox(&step.Outbox{
		Writes:  []step.Write{{Table: 1, Key: "a", Owner: "ann", Grants: []string{"bo"}, Row: []byte{2}}, {Key: "b", Delete: true}},
		Shows:   []step.Show{{Key: "a", User: "ann", Hide: true}},
		Events:  []step.Event{{Name: "lab.rang", Data: []byte("1")}},
		Results: []step.Result{{Err: step.Errorf("no", "no")}, {Forward: &step.Call{Command: "lab.add"}}},
	}))
	testkit.OK(f, err)
	f.Add(seed)
	f.Fuzz(func(t *testing.T, data []byte) {
		var answer pluginpb.Answer
		if proto.Unmarshal(data, &answer) != nil {
			return
		}
		var first, second step.Outbox
		if err := decodeOutbox(&answer, &first); err != nil {
			if _, ok := errors.AsType[*step.Fault](err); !ok {
				t.Fatalf("%v is no fault", err)
			}
			return
		}
		testkit.OK(t, decodeOutbox(encodeOutbox(&first), &second))
		if diff := cmp.Diff(first, second, cmpopts.EquateEmpty()); diff != "" {
			t.Fatal(diff)
		}
	})
}
