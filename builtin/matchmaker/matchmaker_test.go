package matchmaker_test

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gameserver/gameserver/builtin/matchmaker"
	"github.com/gameserver/gameserver/framework/worldtest"
)

const tick = 50 * time.Millisecond

func TestMatchesOfEverySizeTakeFullLabels(t *testing.T) {
	for players, c := range map[int]struct{ userBytes, labelled int }{32: {256, 32}, 33: {256, 1}, 100: {64, 1}} {
		r := newRig(t, settings{"teams": players, "rules": []settings{{"label": "region"}, {"label": "skill", "within": 5}}})
		name := func(n int) string { return fmt.Sprintf("%0*d", c.userBytes, n) }
		for n := range players {
			r.enterWith(name(n), labels("region", "eu", "skill", fmt.Sprint(n%5), "motto", strings.Repeat("x", 474)))
		}
		for _, n := range []int{0, players - 1} {
			_, seat := r.arrive(name(n))
			all := slices.Concat(seat.Teams...)
			labelled := slices.DeleteFunc(slices.Clone(all), func(p matchmaker.Player) bool { return len(p.Labels) == 0 })
			if own := seat.Teams[seat.Team][0]; len(all) != players || len(labelled) != c.labelled || own.User != name(n) || own.Labels["skill"] != fmt.Sprint(n%5) {
				t.Errorf("a seat among %d has %d players, %d with labels, and its own is %+v", players, len(all), len(labelled), own)
			}
		}
	}
}

func TestPlayersAreMatchedOnArrivalIntoBalancedTeams(t *testing.T) {
	r := newRig(t, settings{"team_size": 2})
	for user, rating := range map[string]float64{"ann": 1400, "bob": 1420, "cat": 1550, "dan": 1580} {
		r.rate(user, rating)
	}
	r.enter("ann", "bob", "cat")
	r.expect(matchmaker.Searching, "ann", "bob", "cat")
	r.enterWith("dan", labels("name", "Dan"))
	for _, user := range []string{"ann", "bob", "cat", "dan"} {
		rows := worldtest.Rows[matchmaker.Status](r.player(user), matchmaker.Tickets)
		_, seat := r.arrive(user)
		if len(rows) != 1 || seat.Team != rows[user].Match.Team || lineUp(seat) != "ann dan | bob cat" || seat.Queue != "queue/main" {
			t.Fatalf("%s sees %+v, and arrives with %+v", user, rows, seat)
		}
		for _, p := range seat.Teams[seat.Team] {
			if p.User == user && (p.Labels["name"] == "Dan") != (user == "dan") {
				t.Errorf("%s is in the line-up as %+v", user, p)
			}
		}
	}
	if _, err := r.worldOf("ann").TryJoin("eve", matchmaker.Seat{Queue: "queue/main"}); worldtest.Code(err) != "not_invited" {
		t.Errorf("a forged seat gave %v", err)
	}
}

func TestRatingsMustSuitBothPlayers(t *testing.T) {
	r := newRig(t, settings{"rating": settings{"within": 100, "widen": 10}})
	r.rate("bob", 1700)
	r.enter("ann")
	r.Advance(time.Minute)
	r.enter("bob")
	r.Advance(9 * time.Second)
	r.expect(matchmaker.Searching, "ann", "bob")
	r.Advance(2 * time.Second)
	r.expect(matchmaker.Matched, "ann", "bob")
}

func TestRules(t *testing.T) {
	wantsBlue := matchmaker.Preferences{Labels: map[string]string{"side": "red"}, Wants: map[string][]string{"side": {"blue"}}}
	const never = time.Minute
	for name, c := range map[string]struct {
		rule     settings
		ann, bob matchmaker.Preferences
		wait     time.Duration
	}{
		"equal":          {settings{"label": "mode"}, labels("mode", "a"), labels("mode", "a"), 0},
		"unequal":        {settings{"label": "mode"}, labels("mode", "a"), labels("mode", "b"), never},
		"missing":        {settings{"label": "mode"}, labels("mode", "a"), labels(), never},
		"dropped":        {settings{"label": "map", "for": "20s"}, labels("map", "a"), labels("map", "b"), 20 * time.Second},
		"near":           {settings{"label": "level", "within": 2}, labels("level", "3"), labels("level", "5"), 0},
		"far":            {settings{"label": "level", "within": 2}, labels("level", "3"), labels("level", "6"), never},
		"widened":        {settings{"label": "level", "widen": 0.5}, labels("level", "3"), labels("level", "8"), 10 * time.Second},
		"wanted":         {settings{"label": "mode"}, wantsBlue, labels("side", "blue"), 0},
		"first refuses":  {settings{"label": "mode"}, wantsBlue, labels("side", "red"), never},
		"second refuses": {settings{"label": "mode"}, labels("side", "red"), wantsBlue, never},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, settings{"rules": []settings{c.rule}})
			r.enterWith("ann", c.ann)
			r.enterWith("bob", c.bob)
			if c.wait > 0 {
				r.Advance(c.wait - time.Second)
				r.expect(matchmaker.Searching, "ann", "bob")
				r.Advance(2 * time.Second)
			}
			if matched := r.status("ann").Match != nil; matched != (c.wait != never) {
				t.Errorf("ann's ticket is %+v", r.status("ann"))
			}
		})
	}
}

func TestRegions(t *testing.T) {
	r := newRig(t, settings{"regions": settings{"eu": "arena", "us": "abroad"}})
	latency := func(eu, us float64) matchmaker.Preferences {
		return matchmaker.Preferences{Latency: map[string]float64{"eu": eu, "us": us}}
	}
	r.enterWith("ann", latency(20, 200))
	r.enterWith("bob", latency(150, 20))
	r.Advance(9 * time.Second)
	r.expect(matchmaker.Searching, "ann", "bob")
	r.Advance(2 * time.Second)
	r.enterWith("cat", latency(300, 280))
	r.enter("dan")
	for user, want := range map[string]string{"ann": "eu arena", "cat": "us abroad"} {
		if _, seat := r.arrive(user); seat.Region+" "+r.status(user).Match.Kind != want {
			t.Errorf("%s plays in %s at %+v, want %s", user, seat.Region, r.status(user).Match, want)
		}
	}
}

func TestACancelGivesACancellationOrAMatch(t *testing.T) {
	r := newRig(t, settings{})
	r.enter("ann")
	r.expectCode(r.player("ann"), "matchmaker.enter", nil, "already_queued")
	r.expectCode(r.player("ann"), "matchmaker.cancel", nil, "")
	r.expectCode(r.player("ann"), "matchmaker.cancel", nil, "")
	r.HoldMail(true)
	r.enter("bob", "cat")
	for more := true; more; more = r.DeliverMail() {
		if err := r.queue.Restart(); err != nil {
			t.Fatal(err)
		}
		r.expectCode(r.player("bob"), "matchmaker.cancel", nil, "too_late")
	}
	r.expect("", "ann")
	r.expect(matchmaker.Matched, "bob", "cat")
	r.expectCode(r.player("bob"), "matchmaker.enter", nil, "already_matched")
}

func TestGraceKeepsAPlaceAndLeavingLosesIt(t *testing.T) {
	r := newRig(t, settings{})
	r.enter("eve")
	r.player("eve").Leave()
	r.enter("ann")
	r.player("ann").Disconnect()
	r.enter("bob")
	r.Advance(5 * time.Second)
	r.expect("", "eve")
	r.expect(matchmaker.Searching, "ann", "bob")
	r.player("ann").Reconnect()
	r.expect(matchmaker.Matched, "ann", "bob")
}

func TestAMatchIsShownOnlyWhileItIsNews(t *testing.T) {
	r := newRig(t, settings{})
	r.enter("ann", "bob")
	r.player("ann").Leave()
	r.player("bob").Disconnect()
	r.player("bob").Leave()
	if ann, bob := r.status("ann"), r.status("bob"); ann.Match != nil || bob.Match == nil {
		t.Errorf("ann, who left, has %+v; bob, who dropped out, has %+v", ann, bob)
	}
	r.expectCode(r.player("ann"), "matchmaker.enter", nil, "already_matched")
	r.Advance(time.Minute + tick)
	r.expect("", "ann", "bob")
	r.enter("ann")
}

func TestATicketExpiresEvenWhileTheServerIsOff(t *testing.T) {
	r := newRig(t, settings{})
	r.enter("ann")
	r.Jump(10 * time.Minute)
	r.expect(matchmaker.Expired, "ann")
	r.enter("bob")
	r.expect(matchmaker.Searching, "bob")
	r.enter("ann")
	r.expect(matchmaker.Matched, "ann", "bob")
}

func TestTheAcceptStep(t *testing.T) {
	r := newRig(t, settings{"accept": "10s"})
	r.enter("ann")
	deadline := r.status("ann").Until
	r.expectCode(r.player("ann"), "matchmaker.accept", nil, "no_offer")

	t.Log("one who declines sits out, even with a new ticket")
	r.enter("bob")
	r.expect(matchmaker.Accepting, "ann", "bob")
	worldtest.Do(r.player("ann"), "matchmaker.accept", nil)
	worldtest.Do(r.player("bob"), "matchmaker.cancel", nil)
	r.enter("bob")
	r.expect(matchmaker.Searching, "ann", "bob")

	t.Log("silence ends a ticket, and the other keeps its age")
	r.Advance(10*time.Second + tick)
	worldtest.Do(r.player("ann"), "matchmaker.accept", nil)
	r.Advance(10*time.Second + tick)
	r.expect(matchmaker.Declined, "bob")
	if got := r.status("ann"); got.State != matchmaker.Searching || got.Until != deadline || len(r.Worlds("arena")) > 0 {
		t.Fatalf("ann's ticket is %+v, want it searching until %d with no world made", got, deadline)
	}

	r.enter("cat")
	worldtest.Do(r.player("cat"), "matchmaker.accept", nil)
	r.expect(matchmaker.Accepting, "ann", "cat")
	worldtest.Do(r.player("ann"), "matchmaker.accept", nil)
	r.expect(matchmaker.Matched, "ann", "cat")
}

func TestARefusedPlayerHoldsNobodyUpForLong(t *testing.T) {
	r := newRig(t, settings{})
	r.enter("ann")
	deadline := r.status("ann").Until
	r.enter("banned")
	r.Advance(time.Minute)
	if tries, got := len(r.Worlds("arena")), r.status("ann"); tries < 3 || tries > 9 || got.Until != deadline {
		t.Fatalf("after %d tries in a minute ann's ticket is %+v", tries, got)
	}
	r.enter("bob")
	for i := 0; i < 300 && r.status("ann").Match == nil; i++ {
		r.Advance(time.Second)
	}
	r.expect(matchmaker.Matched, "ann", "bob")
	r.expect(matchmaker.Searching, "banned")
}

func TestAResultCountsOnceAndOnlyFromItsWorld(t *testing.T) {
	r := newRig(t, settings{})
	r.rate("bob", 1700)
	r.enter("ann")
	r.Advance(tick)
	r.enter("bob", "cat", "dan")
	world, result := r.worldOf("ann"), matchmaker.Result{Match: r.status("ann").Match.Name, Places: []int{1, 2}}
	r.expectCode(r.worldOf("cat"), "arena.report", result, "forbidden")
	r.expectCode(r.World("abroad/"+result.Match), "arena.report", result, "forbidden")
	r.expectCode(r.player("ann"), "matchmaker.report", result, "forbidden")
	r.expectCode(r.player("ann"), "matchmaker.set_rating", matchmaker.Rating{User: "ann", Rating: 9000}, "forbidden")
	r.expectCode(world, "arena.report", matchmaker.Result{Places: []int{1}}, "bad_input")
	r.expectCode(world, "arena.report", matchmaker.Result{Places: []int{1, 2}}, "")
	r.expectCode(world, "arena.report", result, "not_found")
	r.expectCode(r.queue, "matchmaker.report", result, "not_found")
	r.expectCode(r.queue, "matchmaker.report", matchmaker.Result{Match: r.status("cat").Match.Name, Places: []int{1, 1}}, "")
	r.expect("", "ann", "bob", "cat", "dan")
	// At 200 points below, ann was expected to score 0.24, and 32 × 0.76 is 24.
	for user, want := range map[string]float64{"ann": 1524, "bob": 1676, "cat": 1500, "dan": 1500} {
		if got := worldtest.Row[matchmaker.Rating](r.player(user), matchmaker.Ratings, user).Rating; got != want {
			t.Errorf("%s is rated %v, want %v", user, got, want)
		}
	}
}

func TestBackfill(t *testing.T) {
	r := newRig(t, settings{"rules": []settings{{"label": "mode"}}, "hold": "1s"})
	r.enter("ann", "bob")
	world, team := r.worldOf("ann"), r.status("bob").Match.Team
	r.arrive("ann")
	bob, _ := r.arrive("bob")
	r.Advance(2 * time.Second)
	bob.Leave()
	r.enterWith("cat", labels("mode", "other"))
	r.enter("bob")
	r.expect(matchmaker.Searching, "bob", "cat")

	r.enter("dan")
	dan, seat := r.arrive("dan")
	if r.worldOf("dan") != world || seat.Team != team || seat.Replaces != "bob" || lineUp(seat) != "ann | dan" {
		t.Fatalf("dan arrives in %s with %+v", r.worldOf("dan").Address(), seat)
	}

	t.Log("a result closes the vacancies, and counts for those who left")
	worldtest.Do(r.player("bob"), "matchmaker.cancel", nil)
	dan.Leave()
	places := []int{1, 1}
	places[team] = 2
	r.expectCode(world, "arena.report", matchmaker.Result{Places: places}, "")
	r.enter("eve")
	r.expect(matchmaker.Searching, "eve")
	if got := worldtest.Rows[matchmaker.Rating](r.queue, matchmaker.Ratings); got["bob"].Rating != 1484 || got["ann"].Rating != 1516 {
		t.Errorf("the ratings are %v", got)
	}
}

func TestAPlayerSearchesOnIfTheMatchOfAVacancyEndsMeanwhile(t *testing.T) {
	r := newRig(t, settings{"hold": "1s"})
	r.enter("ann", "bob")
	r.arrive("ann")
	bob, _ := r.arrive("bob")
	r.Advance(2 * time.Second)
	bob.Leave()
	r.HoldMail(true)
	r.enter("dan")
	worldtest.Do(r.queue, "matchmaker.report", matchmaker.Result{Match: path.Base(r.Worlds("arena")[0].Address())})
	r.HoldMail(false)
	r.expect(matchmaker.Searching, "dan")
}

func TestErasingAtEveryStep(t *testing.T) {
	const user = "erased-user"
	steps := []func(r *rig){
		func(r *rig) { r.rate(user, 1501); r.enter(user) },
		func(r *rig) { r.enter("bob") },
		func(r *rig) {
			r.HoldMail(true)
			worldtest.Do(r.player(user), "matchmaker.accept", nil)
			worldtest.Do(r.player("bob"), "matchmaker.accept", nil)
		},
		func(r *rig) { r.HoldMail(false) },
		func(r *rig) { p, _ := r.arrive(user); p.Leave() },
	}
	for last := range steps {
		r := newRig(t, settings{"accept": "10s"})
		for _, step := range steps[:last+1] {
			step(r)
		}
		kept := r.queue.Erase(user)
		r.HoldMail(false)
		if r.Advance(time.Second); len(kept) > 0 || r.status(user).State != "" {
			t.Errorf("after step %d the id is kept in %v, and the ticket is %+v", last, kept, r.status(user))
		}
	}
}

func TestBadPreferencesAreRefused(t *testing.T) {
	r := newRig(t, settings{"rules": []settings{{"label": "level", "within": 1}}})
	for _, bad := range []matchmaker.Preferences{
		labels(), labels("level", "NaN"), labels("level", "1", "name", strings.Repeat("x", 512)),
		{Labels: labels("level", "1").Labels, Latency: map[string]float64{"eu": -1}},
		{Labels: labels("level", "1").Labels, Wants: map[string][]string{"map": make([]string, 1000)}},
	} {
		r.expectCode(r.player("ann"), "matchmaker.enter", bad, "bad_input")
	}
	r.expect("", "ann")
}

func TestConfigMistakes(t *testing.T) {
	for want, config := range map[string]settings{
		"kind":      {},
		"team_size": {"kind": "arena", "teams": 4, "team_size": 26},
		"rating":    {"kind": "arena", "rating": settings{"widen": -1}},
		"rules.0":   {"kind": "arena", "rules": []settings{{"within": 1}}},
		"hold":      {"kind": "arena", "hold": "2h"},
	} {
		err := worldtest.Config{PluginConfigs: settings{"matchmaker": config}}.Check(t, matchmaker.Plugin)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v gave %v, want an error about %s", config, err, want)
		}
	}
}
