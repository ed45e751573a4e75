package host

import (
	"fmt"
	"testing"
	"time"

	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/wire"
	"github.com/gameserver/gameserver/internal/world"
	"github.com/gameserver/gameserver/internal/world/calls"
)

func TestADurableCommandAndItsRepeatsWaitForTheStore(t *testing.T) {
	play(t, func(t *testing.T, s *server) {
		ann := s.join("main", "ann")
		s.faulty.Hang()
		ids := []uint64{ann.ask("game.earn", `{"n":5}`, "k"), ann.ask("game.earn", `{"n":5}`, "k")}
		pass(time.Second)
		ids = append(ids, ann.ask("game.earn", `{ "n": 5 }`, "k"))
		pass(time.Second)
		equal(t, "results and coins", []int{len(ann.got(wire.ResultFrame)), ann.coins()}, []int{0, 5})
		s.faulty.Heal()
		for _, id := range ids {
			equal(t, "a result", ann.result(id), `{"n":5}`)
		}
		ann = s.crash().join("other", "ann")
		equal(t, "a repeat in another world, after a crash", ann.earn(5, "k"), `{"n":5}`)
		equal(t, "the key with another input", ann.earn(500, "k"), step.CodeKeyConflict)
		equal(t, "coins", ann.coins(), 5)
	})
}

func TestAKickedPlayerStillGetsTheResultThatWaits(t *testing.T) {
	play(t, func(t *testing.T, s *server) {
		ann := s.join("main", "ann")
		s.faulty.Hang()
		id := ann.ask("game.earn", `{"n":5}`, "")
		pass(period)
		s.do("main", func(g *game) { g.Kick("ann", "") })
		pass(time.Second)
		s.faulty.Heal()
		equal(t, "result and farewell", []string{ann.result(id), ann.farewell()}, []string{`{"n":5}`, step.CodeKicked})
	})
}

func TestAKeyBelongsToOneCallerAndOneCommand(t *testing.T) {
	play(t, func(t *testing.T, s *server) {
		ann, bob := s.join("main", "ann"), s.join("main", "bob")
		count := func(p *player) string { return p.result(p.ask("game.count", "{}", "k")) }
		admin := func(token string) string {
			return s.call("main", world.Command{Name: "game.count", Key: "k", Sender: token})
		}
		equal(t, "first uses", []string{count(ann), count(bob), admin("old")}, []string{`{"n":1}`, `{"n":2}`, `{"n":3}`})
		equal(t, "repeats", []string{count(ann), count(bob), admin("rotated")}, []string{`{"n":1}`, `{"n":2}`, `{"n":3}`})
		equal(t, "another command", ann.earn(1, "k"), step.CodeKeyConflict)
	})
}

func TestAKeyRemembersARefusalButNotABadInput(t *testing.T) {
	play(t, func(t *testing.T, s *server) {
		ann := s.join("main", "ann")
		equal(t, "a refusal", ann.earn(-5, "spend"), "too_poor")
		equal(t, "a bad input", ann.result(ann.ask("game.earn", `{"n":"9"}`, "earn")), step.CodeBadInput)
		equal(t, "corrected", ann.earn(9, "earn"), `{"n":9}`)
		equal(t, "the refusal again", ann.earn(-5, "spend"), "too_poor")
	})
}

func TestKeysAreLimitedAndExpireAfterSevenDays(t *testing.T) {
	play(t, func(t *testing.T, s *server) {
		// No server runs meanwhile, which spares the test a week of ticks.
		returnAfter := func(away time.Duration) *player {
			s.ok(s.stopWithin(time.Second))
			pass(away)
			s = s.restart()
			return s.join("main", "ann")
		}
		ann := s.join("main", "ann")
		for i := range 3 {
			ann.earn(1, fmt.Sprint(i))
		}
		ann = returnAfter(calls.KeyLifetime - time.Minute)
		equal(t, "a repeat, and one key too many", []string{ann.earn(1, "0"), ann.earn(1, "3")}, []string{`{"n":1}`, step.CodeTooManyKeys})
		ann = returnAfter(time.Minute)
		equal(t, "an expired key", ann.earn(1, "0"), `{"n":4}`)
		equal(t, "stored: a header, the purse and one key", len(s.raw("profile/arena/ann")), 3)
	}, func(s *server) { s.limits.World.IdempotencyKeys = 3 })
}

func TestACommandSavedBeforeItRanRunsOnce(t *testing.T) {
	for _, retryIn := range []string{"main", "other"} {
		play(t, func(t *testing.T, s *server) {
			ann := s.join("main", "ann")
			ann.ask("game.earn", `{"n":5}`, "k")
			ann.catchUp()
			s.ok(s.world("main").Save(t.Context(), ""))

			s = s.crash()
			ann = s.join(retryIn, "ann")
			equal(t, "the retry in "+retryIn, ann.earn(5, "k"), `{"n":5}`)
			ann.leave()
			equal(t, "coins after a retry in "+retryIn, s.join("main", "ann").coins(), 5)
		})
	}
}
