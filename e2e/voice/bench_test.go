package voice

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/servertest"
)

// BenchmarkCrowd has 100 players who walk in circles on a square of 90 by 90, with an input in each tick, while 20 speak.
// The case "off" is the same game with no voice. The server has one core and the players another, so that they do not
// hold up its ticks.
func BenchmarkCrowd(b *testing.B) {
	if _, err := exec.LookPath("taskset"); err != nil || runtime.NumCPU() < 2 {
		b.Skip("it needs taskset and two cores")
	}
	program := programs.Build(b, "e2e/voice/game")
	pin(b, os.Getpid(), 1)
	var spawns []string
	for i := range 100 {
		spawns = append(spawns, fmt.Sprintf("{x: %d, z: %d}", i%10*10, i/10*10))
	}
	for _, hear := range []string{"off", "distance", "everyone"} {
		b.Run(hear, func(b *testing.B) {
			voice, webrtc, plugins := hear != "off", "", fmt.Sprintf("{name: motion, config: {spawns: [%s]}}", strings.Join(spawns, ", "))
			if voice {
				webrtc, plugins = `webrtc: {listen: "127.0.0.1:0"}`, fmt.Sprintf("%s, {name: voice, config: {hear: %s, range: 20}}", plugins, hear)
			}
			config := fmt.Sprintf("%s\nkinds: {hall: {max_players: 100, plugins: [%s]}}", webrtc, plugins)
			s := servertest.Start(b, servertest.Options{Program: program, Config: config, Env: []string{"GOMAXPROCS=1"}})
			pin(b, s.PID(), 0)
			crowd := make([]*bot, 100)
			for i := range crowd {
				crowd[i] = joinBot(b, s, fmt.Sprint("user-", i))
			}
			for i := 0; voice && i < len(crowd); i++ {
				crowd[i].Deaf = true
				crowd[i].connectVoice()
			}
			got := measure(b, s, crowd, voice)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(got.residentBytes/(1<<20), "MiB")
			b.ReportMetric(got.cores, "cores")
			b.ReportMetric(got.tickMicroseconds, "µs/tick")
			b.ReportMetric(got.motionMicroseconds, "µs/motion")
			b.ReportMetric(got.voiceMicroseconds, "µs/voice")
			b.ReportMetric(got.packets, "packets/s")
		})
	}
}

func pin(b *testing.B, pid, core int) {
	testkit.OK(b, exec.Command("taskset", "--all-tasks", "--cpu-list", "--pid", strconv.Itoa(core), strconv.Itoa(pid)).Run())
}

type cost struct{ cores, tickMicroseconds, motionMicroseconds, voiceMicroseconds, packets, residentBytes float64 }

// measure has every fifth player send 32 kbit/s, in packets of 60 ms, if voice is set.
// The others send what a silent microphone does.
func measure(b *testing.B, s *servertest.Server, crowd []*bot, voice bool) cost {
	const warmUp, frames, frameTime = 200, 1000, 10 * time.Millisecond
	read := func() [6]float64 {
		return [...]float64{
			metric(b, s, "process_cpu_seconds_total"), metric(b, s, "gameserver_tick_seconds_sum"),
			metric(b, s, "gameserver_tick_seconds_count"), metric(b, s, "gameserver_voice_packets_sent_total"),
			metric(b, s, `gameserver_step_seconds_sum{kind="hall",plugin="motion"}`), metric(b, s, `gameserver_step_seconds_sum{kind="hall",plugin="voice"}`),
		}
	}
	const opus60ms = 0x58
	speech, silence, start := append([]byte{opus60ms}, make([]byte, 239)...), []byte{opus60ms}, time.Now()
	var first [6]float64
	var began time.Time
	for frame := range warmUp + frames {
		if frame == warmUp {
			first, began = read(), time.Now()
		}
		time.Sleep(time.Until(start.Add(time.Duration(frame) * frameTime)))
		for i, p := range crowd {
			if (frame+i)%5 == 0 {
				p.seq++
				p.send(`{"t":"input","seq":%d,"frame":{"held":["moveForward"],"heading":%f}}`, p.seq, math.Mod(float64(p.seq)/10+float64(i), 2*math.Pi))
			}
			if speaks := (i+2*(i/10))%5 == 0; voice && speaks && (frame+i)%6 == 0 {
				p.Speak(speech, true)
			} else if voice && !speaks && (frame+i)%40 == 0 {
				p.Speak(silence, false)
			}
		}
	}
	last, seconds := read(), time.Since(began).Seconds()
	perTick := func(i int) float64 { return 1e6 * (last[i] - first[i]) / (last[2] - first[2]) }
	return cost{
		cores: (last[0] - first[0]) / seconds, tickMicroseconds: perTick(1), motionMicroseconds: perTick(4), voiceMicroseconds: perTick(5),
		packets: (last[3] - first[3]) / seconds, residentBytes: metric(b, s, "process_resident_memory_bytes"),
	}
}
