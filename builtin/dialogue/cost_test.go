package dialogue_test

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/gameserver/gameserver/framework/worldtest"
)

// BenchmarkAdvance times one command through the server's engine. Each step enters
// a scene, draws a number and changes shared visit counts.
func BenchmarkAdvance(b *testing.B) {
	for _, size := range []struct{ players, flowsEach int }{{1, 10}, {1, 10_000}, {1000, 10}} {
		b.Run(fmt.Sprintf("players=%d/flows=%d", size.players, size.players*size.flowsEach), func(b *testing.B) {
			w := newWorld(b, object{"max_flows": size.flowsEach})
			var p *worldtest.Player
			for user := range size.players {
				p = w.Join(strconv.Itoa(user))
				for flow := range size.flowsEach {
					open(b, p, strconv.Itoa(flow), "dice")
				}
			}
			b.ReportAllocs()
			for b.Loop() {
				advance(b, p, "0")
			}
		})
	}
}
