package voice_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/gameserver/gameserver/builtin/motion"
	"github.com/gameserver/gameserver/builtin/voice"
	"github.com/gameserver/gameserver/framework/worldtest"
)

// BenchmarkTick has 100 players who walk in circles, 10 apart. What distance costs is the difference between its cases.
func BenchmarkTick(b *testing.B) {
	var spawns []config
	for i := range 100 {
		spawns = append(spawns, config{"x": i % 10 * 10, "z": i / 10 * 10})
	}
	for _, hear := range []string{"everyone", "distance"} {
		b.Run(hear, func(b *testing.B) {
			w := worldtest.Config{PluginConfigs: config{"motion": config{"spawns": spawns}, "voice": config{"hear": hear}}}.New(b, motion.Plugin, voice.Plugin)
			var crowd []*worldtest.Player
			for i := range spawns {
				crowd = append(crowd, connect(w, fmt.Sprint("user-", i)))
			}
			for tick := 0; b.Loop(); tick++ {
				for i, p := range crowd {
					p.SetInput(worldtest.Input{Held: []string{"moveForward"}, Heading: new(math.Mod(float64(tick)/10+float64(i), 2*math.Pi))})
				}
				w.Tick(1)
			}
		})
	}
}
