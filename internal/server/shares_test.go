package server

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/gameserver/gameserver/internal/config"
	"github.com/gameserver/gameserver/internal/testkit"
)

// upgradeFrom needs a rig that is behindProxy. It returns once the connection is counted.
func (r rig) upgradeFrom(address string) peer {
	r.t.Helper()
	p := r.get(worldPath+"/ws", upgradeHeaders+"X-Forwarded-For: "+address+"\r\n", 101)
	p.send(frame(pingFrame, "counted"))
	p.await("counted")
	return p
}

func (r rig) finishJoin(p peer, user string) {
	r.t.Helper()
	p.send(frame(textFrame, r.joinFrame(user)))
	p.await(`"welcome"`)
}

func needSockets(t *testing.T, r rig, sockets int) {
	t.Helper()
	if r.capacity.connections < 2*sockets { // both ends are in this process
		t.Skip("this needs more open files; raise ulimit -n")
	}
}

func TestAFlooderPushesOutOnlyTheirOwnConnections(t *testing.T) {
	for _, c := range []struct{ connections, kept int }{{10, 9}, {10_000, unjoinedShare}} {
		r := newRig(t, config.LimitsConfig{Connections: c.connections}, behindProxy)
		if c.kept == unjoinedShare {
			needSockets(t, r, socketShare)
		}
		slow := r.upgradeFrom("192.0.2.1")
		var flood []peer
		for i := range c.kept + 20 {
			flood = append(flood, r.upgradeFrom(fmt.Sprintf("2001:db8::%x", i)))
		}
		for _, p := range flood[:20] {
			p.await(`"too_many_connections"`)
		}
		r.finishJoin(flood[20], "flooder")
		r.finishJoin(slow, "ann")
	}
}

func TestACrowdThatIsSlowToJoinAllGetsIn(t *testing.T) {
	const players = 2 * unjoinedShare
	r := newRig(t, config.LimitsConfig{}, behindProxy, func(c *config.Config) {
		c.Kinds["arena"] = config.KindConfig{MaxPlayers: players}
	})
	needSockets(t, r, players)
	var crowd []peer
	for i := range players {
		crowd = append(crowd, r.upgradeFrom(fmt.Sprintf("10.0.%d.%d", i/256, i%256)))
	}
	for i, p := range crowd {
		p.send(frame(textFrame, r.joinFrame(fmt.Sprint("player", i))))
	}
	for _, p := range crowd {
		p.await(`"welcome"`)
		p.Close()
	}
}

func TestUnfinishedJoinsCountByTheirSize(t *testing.T) {
	r := newRig(t, config.LimitsConfig{}, behindProxy)
	slow, first := r.upgradeFrom("192.0.2.1"), r.upgradeFrom("192.0.2.2")
	for range socketShare / 10 {
		r.upgradeFrom("192.0.2.2").send(frame(firstFragment, strings.Repeat(" ", 60_000)))
	}
	_, err := io.ReadAll(first.in)
	testkit.OK(t, err)
	r.finishJoin(slow, "ann")
}
