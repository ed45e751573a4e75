package matchmaker_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/gameserver/gameserver/builtin/matchmaker"
	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/framework/worldtest"
)

type settings = map[string]any

// arena is a game as its author would write it. It refuses the user "banned".
var arena = framework.Plugin{Name: "arena", Setup: func(w *framework.World) error {
	seats := framework.NewTable[matchmaker.Seat](w, "seats", framework.Saved)
	w.OnAdmit(func(p framework.Player) error {
		if _, sent := matchmaker.SeatOf(p); !sent || p.User == "banned" {
			return framework.Errorf("not_invited", "this match is for others")
		}
		return nil
	})
	w.OnJoin(func(p framework.Player) {
		seat, _ := matchmaker.SeatOf(p)
		seats.Set(p.User, seat)
	})
	w.OnLeave(func(p framework.Player) {
		seat, _ := matchmaker.SeatOf(p)
		matchmaker.Backfill.MailTo(w, seat.Queue, matchmaker.Leaver{User: p.User})
	})
	framework.Handle(w, "report", func(_ framework.Call, result matchmaker.Result) (struct{}, error) {
		return matchmaker.Report.ForwardTo(w, "queue/main", result)
	}, framework.ByAdmin)
	return nil
}}

type rig struct {
	*worldtest.Server
	t       *testing.T
	queue   *worldtest.World
	players map[string]*worldtest.Player
}

func newRig(t *testing.T, config settings) *rig {
	t.Helper()
	if config["regions"] == nil {
		config["kind"] = "arena"
	}
	s := worldtest.NewServer(t, map[string]worldtest.Kind{
		"arena":  {Plugins: []framework.Plugin{arena}, MaxPlayers: 100},
		"abroad": {Plugins: []framework.Plugin{arena}},
		"queue": {
			Plugins: []framework.Plugin{matchmaker.Plugin}, MaxPlayers: 100,
			Config: worldtest.Config{PluginConfigs: settings{"matchmaker": config}, CheckDeterminism: true},
		},
	})
	return &rig{s, t, s.World("queue/main"), map[string]*worldtest.Player{}}
}

func (r *rig) player(user string) *worldtest.Player {
	if p := r.players[user]; p == nil || !p.Member() {
		r.players[user] = r.queue.Join(user)
	}
	return r.players[user]
}

func (r *rig) enter(users ...string) {
	r.t.Helper()
	for _, user := range users {
		r.enterWith(user, matchmaker.Preferences{})
	}
}

func (r *rig) enterWith(user string, preferences matchmaker.Preferences) {
	r.t.Helper()
	worldtest.Do(r.player(user), "matchmaker.enter", preferences)
}

func (r *rig) rate(user string, rating float64) {
	r.t.Helper()
	worldtest.Do(r.queue, "matchmaker.set_rating", matchmaker.Rating{User: user, Rating: rating})
}

func (r *rig) status(user string) matchmaker.Status {
	return worldtest.Rows[matchmaker.Status](r.queue, matchmaker.Tickets)[user]
}

// expect checks the state of users' tickets, which is empty for no row.
func (r *rig) expect(state matchmaker.State, users ...string) {
	r.t.Helper()
	for _, user := range users {
		if got := r.status(user); got.State != state {
			r.t.Fatalf("%s's ticket is %+v, want the state %q", user, got, state)
		}
	}
}

func (r *rig) expectCode(by worldtest.Party, command string, input any, code string) {
	r.t.Helper()
	if _, err := worldtest.Call[struct{}](by, command, input); worldtest.Code(err) != code {
		r.t.Fatalf("%s gave %v, want %q", command, err, code)
	}
}

func (r *rig) worldOf(user string) *worldtest.World {
	r.t.Helper()
	r.expect(matchmaker.Matched, user)
	match := r.status(user).Match
	return r.World(match.Kind + "/" + match.Name)
}

// arrive joins a user to their match.
func (r *rig) arrive(user string) (*worldtest.Player, matchmaker.Seat) {
	r.t.Helper()
	w := r.worldOf(user)
	return w.Join(user), worldtest.Row[matchmaker.Seat](w, "arena.seats", user)
}

// lineUp is like "ann bob | cat dan", in alphabetical order.
func lineUp(seat matchmaker.Seat) string {
	var teams []string
	for _, team := range seat.Teams {
		var users []string
		for _, p := range team {
			users = append(users, p.User)
		}
		slices.Sort(users)
		teams = append(teams, strings.Join(users, " "))
	}
	slices.Sort(teams)
	return strings.Join(teams, " | ")
}

func labels(pairs ...string) matchmaker.Preferences {
	p := matchmaker.Preferences{Labels: map[string]string{}}
	for pair := range slices.Chunk(pairs, 2) {
		p.Labels[pair[0]] = pair[1]
	}
	return p
}
