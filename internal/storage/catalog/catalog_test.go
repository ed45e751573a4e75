package catalog

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/gameserver/gameserver/internal/schema"
	"github.com/gameserver/gameserver/internal/sim/engine"
	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/storage/archive"
	"github.com/gameserver/gameserver/internal/storage/memstore"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/faulty"
	"github.com/gameserver/gameserver/store"
)

type declaring struct {
	step.Plugin
	declared *step.Declaration
}

func (d declaring) Declaration() *step.Declaration { return d.declared }

// parse reads a program: kinds between semicolons, each "KIND[@GROUP]: TABLE, ...".
// A table is "NAME[=STORED_AS] world|profile|unsaved|timer FIELD".
func parse(program string) (kinds []Kind) {
	for text := range strings.SplitSeq(program, ";") {
		head, list, _ := strings.Cut(strings.TrimSpace(text), ":")
		name, group, grouped := strings.Cut(head, "@")
		if !grouped {
			group = name
		}
		declared := &step.Declaration{Name: "all"}
		for words := range slices.Chunk(strings.Fields(strings.ReplaceAll(list, ",", "")), 3) {
			t := step.Table{Keep: step.Keep(words[1]), Schema: schema.Schema{{Name: words[2], Type: schema.Type{Kind: schema.Int}}}}
			t.Name, t.StoredAs, _ = strings.Cut(words[0], "=")
			switch words[1] {
			case "unsaved":
				t.Keep = ""
			case "timer":
				t.Keep, t.Role = step.WithWorld, step.Timers
				t.Schema = append(t.Schema, schema.Field{Name: "payload", Type: schema.Type{Kind: schema.Int}})
			}
			declared.Tables = append(declared.Tables, t)
		}
		kinds = append(kinds, Kind{Name: name, Group: group, Plan: testkit.Must(engine.Link([]step.Plugin{declaring{declared: declared}}))})
	}
	return kinds
}

// site is a store, and counts the reads of it.
type site struct {
	*faulty.Store
	reads int
}

func newSite() *site { return &site{Store: faulty.New(memstore.New())} }

func (s *site) Read(ctx context.Context, space string, r store.Range) ([]store.Entry, error) {
	s.reads++
	return s.Store.Read(ctx, space, r)
}

func (s *site) Spaces(ctx context.Context, r store.Range) ([]string, error) {
	s.reads++
	return s.Store.Spaces(ctx, r)
}

func (s *site) start(program string, leave ...string) (*Catalog, error) {
	return Open(context.Background(), archive.New(s), parse(program), leave, slog.New(slog.DiscardHandler))
}

// play writes rows to every stored table but those named empty, in a world and a profile of that name.
func (s *site) play(program, name string) {
	ctx, a := context.Background(), archive.New(s)
	for _, k := range parse(program) {
		rows := map[step.Keep][]archive.Row{step.WithProfile: {{Table: "host.keys", Key: "k", Value: []byte("{}")}}}
		for _, t := range k.Plan.Tables {
			value := map[string]int{}
			for _, field := range t.Schema {
				value[field.Name] = 1
			}
			for key := 0; key < 20 && !strings.HasSuffix(t.Name, ".empty"); key++ {
				rows[t.Keep] = append(rows[t.Keep], archive.Row{Table: t.StoredAs, Key: fmt.Sprint(key), Value: testkit.Must(json.Marshal(value))})
			}
		}
		id := archive.WorldID{Kind: k.Name, Name: name}
		hold, _, err := a.HoldProfile(ctx, archive.ProfileID{Group: k.Group, User: name}, id, true)
		testkit.Must(0, testkit.Must(a.OpenWorld(ctx, id)).Commit(ctx, &archive.Commit{
			Saves:    []archive.SlotWrite{{Slot: archive.DefaultSlot, Rows: rows[step.WithWorld]}},
			Profiles: []archive.ProfileWrite{{Hold: testkit.Must(hold, err), Rows: rows[step.WithProfile], Release: true}},
		}))
	}
}

// expect wants no error if there are no parts.
func expect(t *testing.T, err error, parts ...string) {
	t.Helper()
	if len(parts) == 0 && err != nil || len(parts) > 0 && !errors.Is(err, errLeftBehind) {
		t.Fatalf("got %v, want %q", err, parts)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("%q is missing from: %v", part, err)
		}
	}
}

func (s *site) expect(t *testing.T, program string, parts ...string) {
	t.Helper()
	_, err := s.start(program)
	expect(t, err, parts...)
}

func TestOneProgramAfterAnother(t *testing.T) {
	const purses, chests = "bank.purses profile coins", "bank.chests world gold"
	for name, c := range map[string]struct{ old, next, says, leave string }{
		"a renamed table":         {"a: " + purses, "a: bank.wallets profile cents", `declare bank.wallets with framework.StoredAs("bank.purses")`, "bank.purses"},
		"the likelier of two":     {"a: " + chests, "a: bank.axes world n, bank.safes world gold", "declare bank.safes", "bank.chests"},
		"a renamed plugin":        {"a: " + purses + ", " + chests, "a: mint.purses profile n, mint.chests world n", "declare mint.chests", "bank.purses, bank.chests"},
		"both renamed":            {"a: " + purses, "a: mint.wallets profile coins", "declare mint.wallets", "bank.purses"},
		"a renamed timer":         {"a: bank.interest timer due", "a: bank.yield timer due", "the timer bank.interest has rows", "bank.interest"},
		"a misspelt StoredAs":     {"a: " + purses, "a: bank.wallets=bank.purse profile coins", "(stored as bank.purse)", "bank.purses"},
		"a dropped StoredAs":      {"a: mint.bags=bank.purses profile coins", "a: mint.bags profile coins", `StoredAs("bank.purses")`, "bank.purses"},
		"Profile to Saved":        {"a: " + purses, "a: bank.purses world coins", "keep bank.purses declared as Profile", "bank.purses"},
		"Saved to Profile":        {"a: " + chests, "a: bank.chests profile gold", "keep bank.chests declared as Saved", "bank.chests"},
		"Saved to unsaved":        {"a: " + chests, "a: bank.chests unsaved gold", "the unsaved table bank.chests", "bank.chests"},
		"a renamed kind":          {"a: " + chests, "b: " + chests, "saves move a b", "a"},
		"a kind and its group":    {"a: " + purses, "b: " + purses, "give kind b the setting profile: a", "a"},
		"a kind and its table":    {"a: " + purses, "b@a: bank.wallets profile coins", "declare bank.wallets", "bank.purses"},
		"another group":           {"a: " + purses, "a@g: " + purses, "give kind a the setting profile: a", "a"},
		"the same":                {old: "a: " + purses + ", " + chests + ", bank.empty world gold", next: "a: " + purses + ", " + chests + ", bank.empty world gold"},
		"StoredAs":                {old: "a: " + purses, next: "a: mint.wallets=bank.purses profile coins"},
		"an added table":          {old: "a: " + purses, next: "a: " + purses + ", bank.wallets profile coins"},
		"a removed table":         {old: "a: " + purses + ", " + chests, next: "a: " + purses},
		"a removed kind":          {old: "a: " + purses + "; b: " + chests + ", " + purses, next: "a: " + purses},
		"an added kind":           {old: "a: " + purses, next: "a: " + purses + "; b: " + purses},
		"a kind that saves none":  {old: "a: " + chests, next: "b: chat.lines unsaved text"},
		"an unrelated plugin":     {old: "a: " + chests + ", bank.interest timer due", next: "a: farm.crops world age, farm.rain timer due"},
		"a timer for a table":     {old: "a: " + chests, next: "a: bank.interest timer due"},
		"a table with no rows":    {old: "a: bank.empty world gold", next: "a: " + chests},
		"a kind with no rows":     {old: "a: " + purses + ", bank.empty world gold", next: "b@a: " + purses + ", bank.empty world gold"},
		"unsaved to Saved":        {old: "a: bank.chests unsaved gold", next: "a: " + chests},
		"a copy beside the first": {old: "a: " + purses, next: "a: " + purses + ", bank.tills world coins"},
	} {
		for _, recorded := range []bool{true, false} {
			t.Run(fmt.Sprint(name, ", recorded ", recorded), func(t *testing.T) {
				s := newSite()
				if recorded {
					s.expect(t, c.old)
				}
				s.play(c.old, "ann")
				if c.says != "" {
					for range 2 {
						s.expect(t, c.next, c.says, "store.leave_behind: ["+c.leave+"]")
					}
					_, err := s.start(c.next, strings.Split(c.leave, ", ")...)
					expect(t, err)
				}
				s.expect(t, c.next)
				s.play(c.next, "bob")
				if recorded {
					s.expect(t, c.old)
				}
			})
		}
	}
}

func (s *site) run(t *testing.T, programs ...string) {
	t.Helper()
	for _, program := range programs {
		s.expect(t, program)
		s.play(program, "ann")
	}
}

func TestAKindCannotSlipIntoOrOutOfASharedGroup(t *testing.T) {
	const purses = ": bank.purses profile coins;"
	s := newSite()
	s.run(t, "a"+purses+"b@a"+purses+"c"+purses+"d:")
	s.expect(t, "a"+purses+"b"+purses+"c"+purses+"d:", "give kind b the setting profile: a")
	s.expect(t, "a"+purses+"b@a"+purses+"c@a"+purses+"d:", "give kind c the setting profile: c")
}

func TestATableThatWentEarlierCountsOnlyIfItIsMuchAlike(t *testing.T) {
	s := newSite()
	s.run(t, "a: bank.chests world gold", "a:")
	s.expect(t, "a: bank.safes world gold", "bank.chests")
	s.expect(t, "a: bank.loans world owed")
	testkit.Must(s.start("a: bank.safes world gold", "bank.chests"))
	s.expect(t, "a: bank.safes world gold, bank.tills world gold")
}

func TestAMovedKindKeepsItsTablesInSight(t *testing.T) {
	s := newSite()
	s.run(t, "a: bank.chests world gold")
	move := func() error {
		_, err := archive.New(s).MoveWorlds(t.Context(), archive.Move{From: "a", To: "b"}, func(archive.Tally) { s.Fail(errors.New("cut")) })
		return err
	}
	if move() == nil {
		t.Fatal("the move was not cut short")
	}
	s.Heal()
	s.expect(t, "b: bank.chests world gold", "cut short", "saves move a b")
	expect(t, move())
	s.expect(t, "b: bank.safes world gold", "bank.chests has rows in kind b")
	s.expect(t, "b: bank.chests world gold")
}

func TestAProgramThatHasStartedAlwaysStartsAgain(t *testing.T) {
	table := rapid.SampledFrom([]string{"", "p.x world n", "p.x profile n", "p.x unsaved n", "p.y world n", "q.x profile m", "q.z=p.x world n", "p.t timer due"})
	kind := rapid.SampledFrom([]string{"a", "a@g", "b", "b@a"})
	rapid.Check(t, func(t *rapid.T) {
		s, started := newSite(), map[string]bool{}
		for range 20 {
			program := kind.Draw(t, "kind") + ":" + table.Draw(t, "table")
			var leave []string
			if !started[program] && rapid.Bool().Draw(t, "leave") {
				leave = []string{"p.x", "p.y", "q.x", "p.t"}
			}
			if _, err := s.start(program, leave...); err == nil {
				started[program] = true
				s.play(program, "ann")
			} else if started[program] || leave != nil {
				t.Fatalf("%s: %v", program, err)
			}
		}
	})
}

func TestReadsAreBounded(t *testing.T) {
	const program = "a: bank.purses profile coins, bank.empty profile n"
	s := newSite()
	for user := range archive.SurveyLimit + 200 {
		s.play(program, fmt.Sprint(user))
	}
	s.reads = 0
	if s.expect(t, program); s.reads > 3*archive.SurveyLimit+20 { // one for a world, and two for a profile
		t.Errorf("the first start made %d reads", s.reads)
	}
	s.reads = 0
	s.Fail(errors.New("an ordinary start writes nothing"))
	if s.expect(t, program); s.reads != 2 {
		t.Errorf("an ordinary start made %d reads", s.reads)
	}
	s.expect(t, "a: bank.purses profile coins, bank.rare profile n", "bank.empty may have rows")
}

func TestDamageDoesNotStopTheCheck(t *testing.T) {
	s := newSite()
	s.run(t, "a: bank.chests world gold, bank.purses profile coins")
	batch := &store.Batch{}
	for _, space := range testkit.Must(s.Spaces(t.Context(), store.Range{})) {
		junk := map[string][]byte{"%zz/": []byte("junk")}
		for _, entry := range testkit.Must(s.Read(t.Context(), space, store.Range{})) {
			junk[entry.Key] = []byte("junk")
		}
		batch.Writes = append(batch.Writes, store.Write{Space: space, Values: junk}, store.Write{Space: "slot/%zz", Values: junk})
	}
	expect(t, s.Commit(t.Context(), batch))
	s.expect(t, "a: bank.safes world gold, bank.wallets profile coins", "bank.chests", "bank.purses")
	s.expect(t, "a: bank.chests world gold, bank.purses profile coins")
}

func TestReplan(t *testing.T) {
	const chests, safes = "a: bank.chests world gold", "a: bank.safes world gold"
	s, applied := newSite(), 0
	c, inUse := testkit.Must(s.start(chests)), parse(chests)
	replan := func(program string, running bool, outcome error) error {
		record, err := c.Replan(t.Context(), inUse, parse(program), func(string) bool { return running })
		if err != nil {
			return err
		}
		if applied++; outcome == nil {
			inUse, outcome = parse(program), record(t.Context())
		}
		return outcome
	}
	s.reads = 0
	if expect(t, replan(chests, true, nil)); s.reads != 0 {
		t.Errorf("the same tables took %d reads", s.reads)
	}
	expect(t, replan(safes, true, nil), "bank.chests may have rows")
	if failure := errors.New("a world refused"); !errors.Is(replan(safes, false, failure), failure) || applied != 2 {
		t.Fatalf("a failed reload gave no error, or %d were applied", applied)
	}
	s.play(chests, "ann")
	s.expect(t, "a:") // another node
	expect(t, replan("a: bank.safes world n", false, nil), "bank.chests has rows")
	expect(t, replan(safes, false, nil), "bank.chests has rows")

	const both = chests + ", bank.loans world owed"
	expect(t, replan(both, true, nil))
	s.play(both, "ann")
	s.expect(t, chests+", bank.debts world n", "bank.loans")
	expect(t, replan(chests, true, nil))
}
