package party_test

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/gameserver/gameserver/builtin/matchmaker"
	"github.com/gameserver/gameserver/builtin/party"
	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/framework/worldtest"
)

type settings = map[string]any

var mainQueue = framework.Destination{Kind: "queue", Name: "main"}

// arena keeps what each player arrived with.
var arena = framework.Plugin{Name: "arena", Setup: func(w *framework.World) error {
	seats, arrivals := framework.NewTable[matchmaker.Seat](w, "seats"), framework.NewTable[party.Arrival](w, "arrivals")
	w.OnJoin(func(p framework.Player) {
		seat, _ := matchmaker.SeatOf(p)
		seats.Set(p.User, seat)
		arrivals.UpdateOwned(p.User, "", func(a *party.Arrival) { _ = p.Data(a) })
	})
	return nil
}}

func newServer(t *testing.T, queue, parties settings) *worldtest.Server {
	t.Helper()
	return serverWith(t, worldtest.Config{CheckDeterminism: true}, queue, parties)
}

func serverWith(t *testing.T, config worldtest.Config, queue, parties settings) *worldtest.Server {
	t.Helper()
	queue["kind"], config.PluginConfigs = "arena", settings{"matchmaker": queue, "party": parties}
	return worldtest.NewServer(t, map[string]worldtest.Kind{
		"arena":  {Plugins: []framework.Plugin{arena}},
		"closet": {Plugins: []framework.Plugin{arena}, MaxPlayers: 1},
		"queue":  {Plugins: []framework.Plugin{matchmaker.Plugin}, Config: config},
		"party":  {Plugins: []framework.Plugin{party.Plugin}, Config: config},
	})
}

type group struct {
	*worldtest.World
	t       *testing.T
	players map[string]*worldtest.Player
}

// form makes a party that the first user leads, and that is named after them.
func form(t *testing.T, s *worldtest.Server, users ...string) *group {
	t.Helper()
	g := &group{s.World("party/" + users[0]), t, map[string]*worldtest.Player{}}
	for _, user := range users {
		g.add(user)
	}
	return g
}

func (g *group) add(user string) {
	g.t.Helper()
	if leader := g.leader(); leader != "" {
		g.do(leader, "invite", party.User{User: user}, "")
	}
	g.players[user] = g.Join(user)
}

func (g *group) members() map[string]party.Member {
	return worldtest.Rows[party.Member](g.World, party.Members)
}

func (g *group) trip() party.Trip { return worldtest.Rows[party.Trip](g.World, party.Trips)["latest"] }

func (g *group) leader() (leaders string) {
	for user, m := range g.members() {
		if m.Leader {
			leaders += user
		}
	}
	return leaders
}

func (g *group) do(user, command string, input any, code string) {
	g.t.Helper()
	if _, err := worldtest.Call[struct{}](g.players[user], "party."+command, input); worldtest.Code(err) != code {
		g.t.Fatalf("%s's %s gave %v, want %q", user, command, err, code)
	}
}

func (g *group) expect(leader string, users ...string) {
	g.t.Helper()
	if got := slices.Sorted(maps.Keys(g.members())); g.leader() != leader || !slices.Equal(got, users) {
		g.t.Fatalf("%q leads %v, want %q to lead %v", g.leader(), got, leader, users)
	}
}

func (g *group) expectTrip(state matchmaker.State) {
	g.t.Helper()
	if g.trip().State != state {
		g.t.Fatalf("the trip is %+v, want it %s", g.trip(), state)
	}
}

func (g *group) expectRefusal(user, code string) {
	g.t.Helper()
	if _, err := g.TryJoin(user, nil); worldtest.Code(err) != code {
		g.t.Fatalf("%s's join gave %v, want %s", user, err, code)
	}
}

func TestOnlyTheInvitedJoin(t *testing.T) {
	s := newServer(t, settings{}, settings{"max_size": 3})
	g := form(t, s, "ann", "bob")
	g.expectRefusal("cat", "not_invited")
	g.do("bob", "invite", party.User{User: "cat"}, "not_leader")
	g.do("ann", "invite", party.User{}, "bad_input")
	g.do("ann", "invite", party.User{User: "cat"}, "")
	s.Advance(11 * time.Minute)
	g.expectRefusal("cat", "not_invited")
	g.add("cat")
	g.do("ann", "invite", party.User{User: "dan"}, "")
	g.expectRefusal("dan", "party_full")
	g.do("bob", "kick", party.User{User: "cat"}, "not_leader")
	for _, user := range []string{"cat", "dan"} {
		g.do("ann", "kick", party.User{User: user}, "")
		g.expectRefusal(user, "not_invited")
	}
	g.expect("ann", "ann", "bob")
}

func TestTheLeadPassesOnAndAnEmptiedPartyKeepsNothing(t *testing.T) {
	g := form(t, newServer(t, settings{}, nil), "dan", "cat", "bob", "ann")
	g.players["dan"].Disconnect()
	g.expect("dan", "ann", "bob", "cat", "dan")
	g.players["dan"].Leave()
	g.expect("cat", "ann", "bob", "cat")
	g.do("cat", "promote", party.User{User: "eve"}, "not_member")
	g.do("cat", "promote", party.User{User: "ann"}, "")
	g.do("ann", "chat", party.Text{Text: "a secret"}, "")
	g.do("ann", "invite", party.User{User: "eve"}, "")
	g.do("ann", "leave", nil, "")
	g.expect("cat", "bob", "cat")
	g.players["cat"].Leave()
	g.players["bob"].Leave()
	g.add("fay")
	g.expect("fay", "fay")
	g.expectRefusal("eve", "not_invited")
	if messages := worldtest.Rows[party.Message](g.players["fay"], party.Messages); len(messages) > 0 {
		t.Errorf("the next party reads %v", messages)
	}
}

func TestAReadyCheckHoldsTheQueueBack(t *testing.T) {
	s := newServer(t, settings{"team_size": 2}, nil)
	g := form(t, s, "ann", "bob")
	g.do("bob", "ready", party.Answer{Ready: true}, "not_asked")
	g.do("ann", "check_ready", nil, "")
	g.do("ann", "ready", party.Answer{Ready: true}, "")
	s.Advance(31 * time.Second)
	if m := g.members(); m["ann"].Ready != "yes" || m["bob"].Ready != "no" {
		t.Fatalf("the members are %+v", m)
	}
	g.do("ann", "queue", mainQueue, "not_ready")
	g.do("bob", "ready", party.Answer{Ready: true}, "")
	g.players["bob"].Disconnect()
	g.do("ann", "queue", mainQueue, "not_ready")
	g.players["bob"].Reconnect()
	g.do("bob", "queue", mainQueue, "not_leader")
	g.do("ann", "queue", mainQueue, "")
	g.do("ann", "queue", mainQueue, "already_queued")
}

func TestChatIsBoundedAndKeptForAReconnect(t *testing.T) {
	s := newServer(t, settings{}, settings{"chat": settings{"history": 3, "burst": 10, "max_length": 5}})
	g := form(t, s, "ann", "bob")
	g.players["bob"].Disconnect()
	g.do("ann", "chat", party.Text{Text: " "}, "bad_input")
	g.do("ann", "chat", party.Text{Text: "abcdef"}, "bad_input")
	for range 10 {
		g.do("ann", "chat", party.Text{Text: "<ééé>"}, "")
	}
	g.do("ann", "chat", party.Text{Text: "more"}, "rate_limited")
	g.players["bob"].Reconnect()
	g.do("bob", "chat", party.Text{Text: "hi"}, "")
	rows, got := worldtest.Rows[party.Message](g.players["bob"], party.Messages), ""
	for _, key := range slices.Sorted(maps.Keys(rows)) {
		got += strconv.Itoa(rows[key].Number) + rows[key].From + rows[key].Text + " "
	}
	if want := "9ann<ééé> 10ann<ééé> 11bobhi "; got != want {
		t.Errorf("bob reads %q, want %q", got, want)
	}
	s.Advance(time.Second)
	g.do("ann", "chat", party.Text{Text: "more"}, "")
}

func TestAPartyGoesToItsMatchAndComesBack(t *testing.T) {
	s := newServer(t, settings{"team_size": 3, "rules": []settings{{"label": "mode"}}}, nil)
	g, other := form(t, s, "ann", "bob", "cat"), form(t, s, "dan", "eve", "fay")
	for user, each := range map[string]*group{"ann": g, "dan": other} {
		each.do(user, "prefer", matchmaker.Preferences{Labels: map[string]string{"mode": "ranked"}}, "")
		each.do(user, "queue", mainQueue, "")
	}
	match := g.members()["ann"].Match
	for _, user := range []string{"ann", "bob", "cat"} {
		seen := worldtest.Row[party.Member](g.players[user], party.Members, user).Match
		if *seen != *match || !s.World("arena/"+match.Name).Reserved(user) || other.members()["dan"].Match.Team == match.Team {
			t.Fatalf("%s has %+v, and the other party %+v", user, seen, other.members())
		}
	}
	g.do("bob", "cancel", nil, "too_late")
	g.do("ann", "queue", framework.Destination{Kind: "queue", Name: "other"}, "already_matched")

	g.players["ann"].Leave()
	g.expect("bob", "ann", "bob", "cat")
	g.players["bob"].Leave()
	g.players["cat"].Leave()
	g.expectRefusal("gus", "not_invited")
	g.players["bob"], g.players["ann"] = g.Join("bob"), g.Join("ann")
	if g.expect("ann", "ann", "bob", "cat"); g.members()["ann"].Match != nil {
		t.Error("ann is sent back to the match")
	}
	worldtest.Do(s.World("queue/main"), "matchmaker.report", matchmaker.Result{Match: match.Name})
	if other.expectTrip(matchmaker.Finished); other.members()["dan"].Match != nil {
		t.Error("dan is sent to a match that is over")
	}
	g.do("ann", "queue", mainQueue, "not_ready")
	s.Jump(3 * time.Hour)
	g.expect("ann", "ann", "bob")
	g.do("ann", "queue", mainQueue, "")
}

func TestQueuesRefuse(t *testing.T) {
	s := newServer(t, settings{"team_size": 2}, nil)
	g, overlapping := form(t, s, "ann", "bob"), form(t, s, "cat", "bob")
	for to, code := range map[framework.Destination]string{
		{Kind: "none", Name: "main"}: "not_found", {Kind: "arena", Name: "main"}: "unknown_command", {Kind: "queue"}: "bad_input",
	} {
		g.do("ann", "queue", to, code)
	}
	form(t, s, "dan", "eve", "fay").do("dan", "queue", mainQueue, "party_too_big")
	form(t, newServer(t, settings{"parties": false}, nil), "ann").do("ann", "queue", mainQueue, "forbidden")

	solo := s.World("queue/main").Join("bob")
	worldtest.Do(solo, "matchmaker.enter", nil)
	g.do("ann", "queue", mainQueue, "already_queued")
	g.expectTrip(party.Refused)
	worldtest.Do(solo, "matchmaker.cancel", nil)
	g.do("ann", "queue", mainQueue, "")
	overlapping.do("cat", "queue", mainQueue, "already_queued")
	if _, err := worldtest.Run(solo, matchmaker.Cancel, struct{}{}); worldtest.Code(err) != "in_party" {
		t.Errorf("bob's own cancel gave %v", err)
	}
	solo.Leave()
	s.Jump(10 * time.Minute)
	g.expectTrip(matchmaker.Expired)
}

func TestAChangeOfMembersCancelsTheTicket(t *testing.T) {
	s := newServer(t, settings{"team_size": 3}, nil)
	g := form(t, s, "ann", "bob")
	g.do("ann", "queue", mainQueue, "")
	g.add("cat")
	g.expectTrip(matchmaker.Cancelled)
	g.do("ann", "queue", mainQueue, "")

	t.Log("the leader may queue again before the queue has heard")
	s.HoldMail(true)
	g.players["bob"].Leave()
	again := worldtest.Begin[struct{}](g.players["ann"], "party.queue", mainQueue)
	s.HoldMail(false)
	_, err := again.Result()
	queued := slices.Sorted(maps.Keys(worldtest.Rows[matchmaker.Status](s.World("queue/main"), matchmaker.Tickets)))
	if g.expectTrip(matchmaker.Searching); err != nil || !slices.Equal(queued, []string{"ann", "cat"}) {
		t.Errorf("the queue has %v: %v", queued, err)
	}
}

func TestACancelMayOvertakeItsEnter(t *testing.T) {
	// The courier is a party that mails in the order that the test says.
	courier := framework.Plugin{Name: "courier", Setup: func(w *framework.World) error {
		framework.NewTable[struct{}](w, "saved", framework.Saved)
		framework.Handle(w, "enter", func(_ framework.Call, in matchmaker.Party) (matchmaker.Status, error) {
			return matchmaker.EnterParty.ForwardTo(w, "queue/main", in)
		}, framework.ByAdmin)
		framework.Handle(w, "cancel", func(_ framework.Call, in matchmaker.PartyTicket) (matchmaker.Status, error) {
			return matchmaker.CancelParty.ForwardTo(w, "queue/main", in)
		}, framework.ByAdmin)
		return nil
	}}
	s := worldtest.NewServer(t, map[string]worldtest.Kind{
		"courier": {Plugins: []framework.Plugin{courier}},
		"queue":   {Plugins: []framework.Plugin{matchmaker.Plugin}, Config: worldtest.Config{PluginConfigs: settings{"matchmaker": settings{"kind": "courier"}}}},
	})
	worldtest.Do(s.World("courier/a"), "courier.cancel", matchmaker.PartyTicket{Ticket: "1"})
	s.Advance(time.Duration(matchmaker.PartyExpiry))
	if err := s.World("queue/main").Restart(); err != nil {
		t.Fatal(err)
	}
	late := matchmaker.Party{Ticket: "1", Members: []matchmaker.Member{{User: "ann"}}}
	if _, err := worldtest.Call[struct{}](s.World("courier/a"), "courier.enter", late); worldtest.Code(err) != "cancelled" {
		t.Errorf("the late enter gave %v", err)
	}
	late.Ticket = "2"
	worldtest.Do(s.World("courier/a"), "courier.enter", late)
	if _, err := worldtest.Call[struct{}](s.World("courier/b"), "courier.cancel", matchmaker.PartyTicket{Ticket: "2"}); worldtest.Code(err) != "forbidden" {
		t.Errorf("another party's cancel gave %v", err)
	}
}

func TestEveryMemberAcceptsAnOffer(t *testing.T) {
	s := newServer(t, settings{"team_size": 2, "accept": "10s"}, nil)
	g, first, second := form(t, s, "ann", "bob"), form(t, s, "cat", "dan"), form(t, s, "eve", "fay")
	g.do("ann", "queue", mainQueue, "")
	first.do("cat", "queue", mainQueue, "")
	g.do("ann", "ready", party.Answer{Ready: true}, "")
	first.do("dan", "ready", party.Answer{}, "")
	first.expectTrip(matchmaker.Cancelled)
	g.expectTrip(matchmaker.Searching)

	second.do("eve", "queue", mainQueue, "")
	second.do("eve", "ready", party.Answer{Ready: true}, "")
	second.do("fay", "ready", party.Answer{Ready: true}, "")
	g.do("bob", "ready", party.Answer{Ready: true}, "")
	g.expectTrip(matchmaker.Accepting)
	g.do("ann", "ready", party.Answer{Ready: true}, "")
	g.expectTrip(matchmaker.Matched)
}

func TestTravelGoesOnlyWhereTheConfigAllows(t *testing.T) {
	to := func(address string) framework.Destination {
		kind, name, _ := strings.Cut(address, "/")
		return framework.Destination{Kind: kind, Name: name}
	}
	form(t, newServer(t, settings{}, nil), "ann").do("ann", "travel", to("arena"), "forbidden")

	s := newServer(t, settings{}, settings{"destinations": []string{"arena", "arena/town", "closet/*"}})
	g := form(t, s, "ann", "bob")
	for _, address := range []string{"arena/locked", "arena/*", "queue"} {
		g.do("ann", "travel", to(address), "forbidden")
	}
	g.do("ann", "travel", to("closet/any"), "world_full")
	g.expectTrip(party.Refused)
	for _, address := range []string{"arena", "arena/town"} {
		got, err := worldtest.Run(g.players["ann"], party.Travel, to(address))
		if err != nil || g.members()["bob"].Match.Name != got.Name {
			t.Fatalf("travel gave %v, %v, and the members are %+v", got, err, g.members())
		}
		bob := s.World(got.Address()).Join("bob")
		if arrival := worldtest.Row[party.Arrival](bob, "arena.arrivals", "bob"); !slices.Equal(arrival.Party, []string{"ann", "bob"}) {
			t.Errorf("bob arrives with %v", arrival)
		}
	}
	if s.Advance(61 * time.Second); g.members()["bob"].Match != nil {
		t.Error("the row outlasts the seat")
	}
}

func TestAFollowedMatchLeavesTheRowAndStillKeepsThePlace(t *testing.T) {
	g := form(t, newServer(t, settings{}, settings{"destinations": []string{"arena"}}), "ann", "bob")
	g.do("ann", "travel", framework.Destination{Kind: "arena"}, "")
	earlier := g.members()["bob"].Match
	g.do("ann", "travel", framework.Destination{Kind: "arena"}, "")
	g.do("ann", "followed", earlier, "")
	g.do("bob", "followed", g.members()["bob"].Match, "")
	if m := g.members(); m["ann"].Match == nil || m["bob"].Match != nil {
		t.Fatalf("only bob has followed, and the members are %+v", m)
	}
	if g.players["bob"].Leave(); !g.members()["bob"].Away {
		t.Errorf("bob lost his place: %+v", g.members())
	}
}

func TestAPartyCreatesFewWorlds(t *testing.T) {
	s := newServer(t, settings{}, nil)
	g := form(t, s, "ann")
	for i := range 50 {
		_, _ = worldtest.Run(g.players["ann"], party.Queue, framework.Destination{Kind: "queue", Name: strconv.Itoa(i)})
		g.players["ann"].Leave()
		g.add("ann")
	}
	if n := len(s.Worlds("queue")); n != 10 {
		t.Errorf("the party made %d queues, want 10", n)
	}
}

func TestErasing(t *testing.T) {
	s := newServer(t, settings{"team_size": 2}, nil)
	g := form(t, s, "erased-leader", "bob")
	g.do("erased-leader", "chat", party.Text{Text: "hello"}, "")
	g.do("erased-leader", "invite", party.User{User: "erased-guest"}, "")
	g.do("erased-leader", "queue", mainQueue, "")
	if kept := slices.Concat(g.Erase("erased-guest"), g.Erase("erased-leader")); len(kept) > 0 {
		t.Errorf("an id is kept in %v", kept)
	}
	g.expect("bob", "bob")
	g.expectTrip(matchmaker.Cancelled)
}

func TestConfigMistakes(t *testing.T) {
	for want, config := range map[string]settings{
		"max_size": {"max_size": 0}, "destinations.0": {"destinations": []string{"*"}}, "chat.history": {"chat": settings{"history": 1001}},
	} {
		err := worldtest.Config{PluginConfigs: settings{"party": config}}.Check(t, party.Plugin)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v gave %v, want an error about %s", config, err, want)
		}
	}
}
