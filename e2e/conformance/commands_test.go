package conformance

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/gameserver/gameserver/internal/testkit"
)

func TestCommandsAreAnswered(t *testing.T) {
	scenario(t, func(t *testing.T, s *stage) {
		s.enter()
		s.send("command", object{"name": "game.total"}).gives(object{"count": 0, "label": ""})
		s.command("game.nothing", object{}).fails("unknown_command")
		s.command("game.count", object{"key": 7}).fails("bad_input")
		if message := s.command("game.forget", key("größe")).fails("no_counter"); !strings.Contains(message, "nothing is counted as größe") {
			t.Errorf("the plugin's message came as %q", message)
		}
		for _, raw := range [][]byte{{0}, {'{', 0xff, 0xfb}, bytes.Repeat([]byte{0x80, 1}, 10_000)} {
			s.send("command", object{"name": "game.echo", "bytes": raw}).gives(raw)
		}

		// The durable ones are answered later than those behind them.
		var durable, quick []request
		for i := range 50 {
			durable = append(durable, s.command("game.count", key("a")))
			quick = append(quick, s.send("command", object{"name": "game.echo", "bytes": []byte{byte(i)}}))
		}
		results := map[string]bool{}
		for i := range durable {
			results[canonical(durable[i].succeeds())] = true
			quick[i].gives([]byte{byte(i)})
		}
		if s.rows(counters).gives(object{"a": count(50)}); len(results) != 50 {
			t.Errorf("50 commands had %d different results", len(results))
		}
	})
}

func TestAKeyRunsACommandOnce(t *testing.T) {
	scenario(t, func(_ *testing.T, s *stage) {
		s.enter()
		s.commandWithKey("first", "game.count", key("a")).gives(count(1))
		s.commandWithKey("first", "game.count", key("a")).gives(count(1))
		s.commandWithKey("first", "game.count", key("b")).fails("key_conflict")

		// Both run, and their results are lost with the connection.
		s.net.deaf.Store(true)
		keyed := s.commandWithKey("second", "game.count", key("keyed"))
		s.awaitServer(counters, `"keyed"`)
		s.loseConnection()
		keyed.gives(count(1))
		s.net.deaf.Store(true)
		plain := s.command("game.count", key("plain"))
		s.awaitServer(counters, `"plain"`)
		s.loseConnection()
		plain.fails("outcome_unknown")
		s.command("game.count", key("a")).gives(count(2))
		s.rows(counters).gives(object{"a": count(2), "keyed": count(1), "plain": count(1)})
	})
}

// loseConnection cuts the network until the client has noticed.
func (s *stage) loseConnection() {
	s.t.Helper()
	s.net.cut()
	s.hears("state", "reconnecting")
	s.net.mend()
	s.hears("state", "connected")
}

func TestVisitorsCallWithoutASeat(t *testing.T) {
	scenario(t, func(_ *testing.T, s *stage) {
		visit := func(world, command, idempotencyKey string, input object) request {
			fields := object{"kind": "town", "name": world, "command": command, "input": input}
			if idempotencyKey != "" {
				fields["key"] = idempotencyKey
			}
			return s.send("visit", fields)
		}
		s.server.Join("town", "main", "bob")
		s.open(s.server.Token("ann"))
		visit("main", "game.count", "", key("a")).gives(count(1))
		visit("main", "game.forget", "", key("a")).fails("forbidden")
		visit("main", "game.count", "", object{"kee": "a"}).fails("bad_input")
		visit("nowhere", "game.count", "", key("a")).fails("not_found")

		loseAnswer := func(idempotencyKey, counter string) request {
			s.net.deaf.Store(true)
			call := visit("main", "game.count", idempotencyKey, key(counter))
			s.awaitServer(counters, `"`+counter+`"`)
			s.net.cut()
			s.net.mend()
			return call
		}
		loseAnswer("once", "keyed").gives(count(1))
		loseAnswer("", "plain").fails("outcome_unknown")
		visit("main", "game.count", "once", key("a")).fails("key_conflict")
		visit("main", "game.count", "", key("keyed")).gives(count(2))
		visit("main", "game.count", "", key("plain")).gives(count(2))
	})
}

func TestAPlayerSignsInAndIsMatched(t *testing.T) {
	scenario(t, func(t *testing.T, s *stage) {
		s.open("")
		var want status
		testkit.OK(t, json.Unmarshal(s.send("sign_in", object{}).succeeds(), &want.User))
		s.send("match", object{"kind": "nothing"}).fails("not_found")
		testkit.OK(t, json.Unmarshal(s.send("match", object{"kind": "cave"}).succeeds(), &want))
		s.send("join", object{"kind": "nothing", "name": "main", "tables": []string{}}).fails("not_found")
		s.send("join", object{"kind": want.Kind, "name": want.Name, "tables": []string{players}}).succeeds()
		s.hears(players, "add "+want.User+` {"badge":0,"walking":false}`)
		if got := s.status(); got.User != want.User || got.Kind != "cave" || got.Name != want.Name {
			t.Errorf("the status is %+v, want %+v", got, want)
		}
	})
}
