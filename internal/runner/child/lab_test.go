package child

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/gameserver/gameserver/framework"
)

// roleVariable makes the test binary play something other than a good child.
const roleVariable = "TEST_ROLE"

func TestMain(m *testing.M) {
	playRole(os.Getenv(roleVariable))
	ServeIfChild(append(gamePlugins(), labPlugin))
	os.Exit(m.Run())
}

type (
	none    struct{}
	counter struct {
		N int `json:"n"`
	}
	blob struct {
		Data []byte `json:"data"`
	}
	labConfig struct {
		Ticks    bool `json:"ticks"`
		Snapshot bool `json:"snapshot"`
	}
)

func exists(file string) bool {
	_, err := os.Stat(file)
	return err == nil
}

func awaitFile(file string) {
	for !exists(file) {
		time.Sleep(2 * time.Millisecond)
	}
}

// labPlugin misbehaves on request. Files in its folder switch lasting faults on and off.
var labPlugin = framework.Plugin{Name: "lab", Setup: func(w *framework.World) error {
	var config labConfig
	if err := w.Config(&config); err != nil {
		return err
	}
	if exists("cannot-start") || w.Name() != "" && exists("cannot-step") {
		panicElsewhere("switched off")
	}
	if exists("extra-table") {
		framework.NewTable[counter](w, "extra")
	}
	counts := framework.NewTable[counter](w, "counts", framework.Saved, framework.Migrate(1, func(old counter) (counter, error) {
		if old.N < 0 {
			os.Exit(3)
		}
		awaitFile("migrate")
		return counter{old.N * 10}, nil
	}))
	add := func(key string) counter {
		row, _ := counts.Get(key)
		row.N++
		counts.Set(key, row)
		return row
	}
	if config.Ticks {
		w.OnTick(func(time.Duration) {
			if add("ticks"); exists("cannot-tick") {
				panicElsewhere("switched off")
			}
		})
	}
	handle(w, "add", func(none) any { return add("added") })
	handle(w, "panic", func(none) any { panic("on request") })
	handle(w, "exit", func(none) any { add("added"); return panicElsewhere("on request") })
	handle(w, "await", func(file string) any { awaitFile(file); return add("added") })
	handle(w, "getenv", func(name string) any { return os.Getenv(name) })
	handle(w, "read", func(path string) any { data, _ := w.ReadFile(path); return string(data) })
	handle(w, "print", func(text string) any {
		fmt.Println(text)
		fmt.Fprintln(os.Stderr, text)
		w.Logger().Warn("a record", "big", int64(1)<<60)
		return nil
	})
	handle(w, "spawn", func(none) any {
		sleeper := exec.Command("sleep", "120")
		sleeper.Stdout, sleeper.Stderr = os.Stdout, os.Stderr
		if err := sleeper.Start(); err != nil {
			panic(err)
		}
		return sleeper.Process.Pid
	})
	declareBulk(w, config.Snapshot)
	framework.NewJob(w, "job", func(ctx context.Context, task string) (string, error) {
		switch task {
		case "exit":
			os.Exit(3)
		case "refuse":
			return "", framework.Errorf("no_stock", "none left")
		case "outlast":
			<-ctx.Done()
			return "", ctx.Err()
		}
		_ = os.WriteFile("job-started", nil, 0o600)
		awaitFile(task)
		return "done", nil
	}, func(string, string, error) {})
	return nil
}}

func declareBulk(w *framework.World, snapshot bool) {
	blobs := framework.NewTable[blob](w, "blobs", framework.Saved)
	var state string
	if snapshot {
		framework.Snapshot(w, func() string { return state }, func(s string) { state = s })
	}
	handle(w, "fill", func(megabytes int) any {
		for i := range megabytes * 16 {
			blobs.Set(strconv.Itoa(i), blob{make([]byte, 64<<10)})
		}
		state = strings.Repeat("s", megabytes<<20)
		return nil
	})
	w.OnRestore(func() {
		total := 0
		for _, row := range blobs.All() {
			total += len(row.Data)
		}
		if total > 0 {
			framework.Event[[]int]("lab.restored").Broadcast(w, []int{total, len(state)})
		}
	})
}

// panicElsewhere kills the process, as no hook's recovery covers another goroutine.
func panicElsewhere(cause string) any {
	go func() { panic(cause) }()
	select {}
}

func handle[In any](w *framework.World, name string, run func(In) any) {
	framework.Handle(w, framework.Command[In, any](name), func(_ framework.Call, in In) (any, error) { return run(in), nil }, framework.ByAdmin)
}
