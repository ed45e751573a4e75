// Package bigworld measures a real server that has a world of many rows.
package bigworld

import (
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/redistest"
	"github.com/gameserver/gameserver/internal/testkit/servertest"
)

var rows = flag.Int("rows", 500_000, "the rows of the big world")

const (
	big, small = "/v1/worlds/land/big", "/v1/worlds/land/small"
	kinds      = "kinds: {land: {idle_stop: never, plugins: [{name: land}]}}\n"
)

// BenchmarkBigWorld fills a world, restarts the server, and then saves, exports and imports the world.
// Memory is the process's private memory, and each peak is a multiple of what it rests at.
func BenchmarkBigWorld(b *testing.B) {
	var programs servertest.Programs
	defer programs.Remove()
	program := programs.Build(b, "e2e/bigworld/game")
	b.Run("bbolt", func(b *testing.B) { measure(b, program, "") })
	b.Run("redis", func(b *testing.B) { measure(b, program, fmt.Sprintf("store: {redis: %q}", redistest.Start(b).URL())) })
}

type rig struct {
	*servertest.Server
	b *testing.B
	// rest is in bytes, and wait is the longest that the small world took over a durable command.
	rest uint64
	wait time.Duration
}

func measure(b *testing.B, program, store string) {
	r := &rig{Server: servertest.Start(b, servertest.Options{Program: program, Config: kinds + store, Env: []string{"GOGC="}}), b: b}
	firstPeak := r.peakOf("fill", func() {
		for from := 0; from < *rows; from += 10_000 {
			r.fill(big, from, min(from+10_000, *rows), "sand")
		}
		r.send("PUT", big+"/saves/default", nil, io.Discard)
	})
	r.Term()

	r.Restart()
	r.fill(big, 0, 0, "")
	cpu := cpuOf(r.PID())
	b.ReportMetric(cpu, "s-cpu/start")
	// The collector's headroom counts, and only garbage fills it.
	for i := range 300 {
		r.fill(big, i*1000%*rows, min(i*1000%*rows+1000, *rows), "sand")
		r.send("GET", big+"/state?limit=1000", nil, io.Discard)
	}
	r.rest = privateOf(r.PID())
	b.ReportMetric(float64(r.rest)/float64(*rows), "B/row")
	b.Logf("start: %.2f s of CPU, and then %d MB at rest", cpu, r.rest/1e6)
	r.report("fill", firstPeak)

	file := filepath.Join(b.TempDir(), "export.json")
	r.step("save", func() {
		r.fill(big, 0, 1, "rock")
		r.send("PUT", big+"/saves/copy", nil, io.Discard)
	})
	r.step("export", func() {
		to := testkit.Must(os.Create(file))
		defer to.Close()
		r.send("GET", big+"/saves/copy/export", nil, to)
	})
	r.step("import", func() { r.send("POST", big+"/saves/imported/import", testkit.Must(os.Open(file)), io.Discard) })
	r.step("backup", func() { r.send("GET", "/v1/backup", nil, io.Discard) })
	if got := r.countRows(); got != *rows {
		b.Errorf("the pages of the state have %d rows", got)
	}
	b.ReportMetric(r.wait.Seconds()*1000, "ms-worst-wait")
	r.Term()
	r.report("cli-export", r.peakOfCommand(program, "saves", "export", "--config", r.ConfigFile, "--world", "land/big", "--slot", "imported", "--overwrite", file))
	r.report("cli-import", r.peakOfCommand(program, "saves", "import", "--data", b.TempDir(), file))
	b.ReportMetric(0, "ns/op")
}

func (r *rig) fill(world string, from, to int, kind string) {
	r.Admin("POST", world+"/commands/land.fill", map[string]any{"from": from, "to": to, "kind": kind}, nil)
}

// send streams both bodies.
func (r *rig) send(method, path string, body io.Reader, answer io.Writer) {
	request := testkit.Must(http.NewRequestWithContext(r.b.Context(), method, r.AdminURL+path, body))
	request.Header.Set("Authorization", "Bearer "+servertest.AdminToken)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		r.b.Fatal(err)
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		r.b.Errorf("%s %s: %s %s", method, path, response.Status, testkit.Must(io.ReadAll(response.Body)))
	}
	testkit.Must(io.Copy(answer, response.Body))
}

func (r *rig) countRows() (count int) {
	for after := ""; ; {
		var page struct {
			Tables map[string]map[string]struct{}
			Next   string
		}
		r.Admin("GET", big+"/state?after="+url.QueryEscape(after), nil, &page)
		if count, after = count+len(page.Tables["land.tiles"]), page.Next; after == "" {
			return count
		}
	}
}

func (r *rig) step(name string, do func()) { r.report(name, r.peakOf(name, do)) }

func (r *rig) report(name string, peak uint64) {
	r.b.ReportMetric(float64(peak)/float64(r.rest), "x-peak/"+name)
}

// peakOf watches the server's memory, and keeps another world saving, while do runs.
func (r *rig) peakOf(name string, do func()) uint64 {
	cpu := cpuOf(r.PID())
	r.fill(small, 0, 0, "")
	stop := repeat(func() {
		asked := time.Now()
		got, err := r.TryAdmin("POST", small+"/commands/land.fill?durable=true", fmt.Sprintf(`{"to":1,"kind":"%d"}`, asked.UnixNano()))
		if r.wait = max(r.wait, time.Since(asked)); err != nil || got.Status != http.StatusOK {
			r.b.Errorf("the small world answered %v, %v", got.Body, err)
		}
	})
	peak := peakWhile(r.PID(), do)
	stop()
	r.b.Logf("%s: %.2f s of CPU, %d MB, the worst wait so far %v", name, cpuOf(r.PID())-cpu, peak/1e6, r.wait.Round(time.Millisecond))
	return peak
}

func (r *rig) peakOfCommand(program string, args ...string) uint64 {
	command := exec.CommandContext(r.b.Context(), program, args...)
	command.Env = append(os.Environ(), "GOGC=")
	if err := command.Start(); err != nil {
		r.b.Fatal(err)
	}
	return peakWhile(command.Process.Pid, func() {
		if err := command.Wait(); err != nil {
			r.b.Errorf("%q: %v", args, err)
		}
	})
}

func peakWhile(pid int, do func()) (peak uint64) {
	stop := repeat(func() { peak = max(peak, privateOf(pid)) })
	do()
	stop()
	return peak
}

// repeat calls do every few milliseconds until stop is called.
func repeat(do func()) (stop func()) {
	done := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		for {
			do()
			select {
			case <-done:
				return
			case <-time.After(5 * time.Millisecond):
			}
		}
	})
	return func() {
		close(done)
		running.Wait()
	}
}

// privateOf is 0 once the process has ended.
func privateOf(pid int) uint64 {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return 0
	}
	status, _ := process.NewStatus()
	return status.RssAnon
}

func cpuOf(pid int) float64 { return testkit.Must(testkit.Must(procfs.NewProc(pid)).Stat()).CPUTime() }
