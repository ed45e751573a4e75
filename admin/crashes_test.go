//go:build unix

package admin_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/browsertest"
	"github.com/gameserver/gameserver/internal/testkit/redistest"
	"github.com/gameserver/gameserver/internal/testkit/servertest"
)

type bait struct {
	Note string `json:"note"`
}

// trap crashes in every way. It ticks, so that a command never has an inbox to itself.
func trap(w *framework.World) error {
	// A child that lingers misses its deadline, and so crashes in a later tick than its command's.
	linger := func() { time.Sleep(120 * time.Millisecond) }
	w.OnTick(func(time.Duration) {})
	w.OnJoin(func(p framework.Player) {
		if p.User == "jinx" {
			panic("no room for jinx")
		}
	})
	framework.HandleAction(w, "spring", func(_ framework.Call, in bait) error {
		linger()
		panic("sprung by " + in.Note)
	})
	framework.HandleAction(w, "die", func(framework.Call, bait) error {
		linger()
		go func() { panic("beyond recovery") }()
		select {}
	})
	dig := framework.NewJob(w, "digs", func(context.Context, bait) (bait, error) { panic("cave-in") }, func(bait, bait, error) {})
	framework.HandleAction(w, "dig", func(_ framework.Call, in bait) error {
		linger()
		dig.Start("pit", in)
		return nil
	})
	return nil
}

func trapConfig(process bool) string {
	plugin := "name: trap"
	if process {
		plugin += ", process: true, env: {" + asGame + ": x}"
	}
	return "kinds: {arena: {tick_rate: 20, plugins: [{" + plugin + "}]}}\n"
}

type crash struct {
	ID, Node, Kind, World, Plugin, Version, Item, Name, Key, User, Input, Cause, Stack, Recording, Replay string
	At                                                                                                    time.Time
	Count, Segment, Tick                                                                                  int
}

func crashesOn(s *servertest.Server, query string) []crash {
	var list struct{ Crashes []crash }
	s.Admin("GET", "/v1/crashes"+query, nil, &list)
	return list.Crashes
}

// replayedInputs downloads a crash's recording and runs its replay line as printed.
func replayedInputs(t *testing.T, s *servertest.Server, program string, c crash) (inputs []string) {
	t.Helper()
	var list struct{ Recordings []struct{ ID string } }
	if s.Admin("GET", "/v1/worlds/arena/"+c.World+"/recordings?node="+c.Node, nil, &list); !slices.Contains(list.Recordings, struct{ ID string }{c.Recording}) {
		t.Errorf("node %s lists %v, without %s", c.Node, list.Recordings, c.Recording)
	}
	file, err := s.TryAdmin("GET", "/v1/worlds/arena/"+c.World+"/recordings/"+c.Recording+"?node="+c.Node, nil)
	if testkit.OK(t, err); file.Status != http.StatusOK {
		t.Fatalf("the download gave %d %s", file.Status, file.Body)
	}
	testkit.OK(t, os.WriteFile(filepath.Join(s.Dir, c.Recording), []byte(file.Body), 0o600))
	var complaints strings.Builder
	shell := exec.CommandContext(t.Context(), "/bin/sh", "-c", c.Replay)
	shell.Dir, shell.Env, shell.Stderr = s.Dir, append(os.Environ(), "PATH="+filepath.Dir(program)), &complaints
	output, err := shell.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", c.Replay, err, &complaints)
	}
	var printed struct {
		Inputs []struct {
			Plugin, Kind, Name, User, Caller string
			Data                             bait
		}
	}
	testkit.OK(t, json.Unmarshal(output, &printed))
	for _, in := range printed.Inputs {
		inputs = append(inputs, strings.Join(strings.Fields(fmt.Sprintln(in.Plugin, in.Kind, in.Name, in.Caller, in.User, in.Data.Note)), " "))
	}
	return inputs
}

func TestACrashLeadsToItsInput(t *testing.T) {
	for _, test := range []struct {
		name                 string
		process              bool
		command, item, cause string
	}{
		{"a panic", false, "trap.spring", "command trap.spring", "panic: sprung by ********"},
		{"a panic in a child", true, "trap.spring", "command trap.spring", "panic: sprung by ********"},
		{"a child's death", true, "trap.die", "command trap.die", "exited (exit status 2): panic: beyond recovery"},
		{"a job's panic", false, "trap.dig", "job trap.digs", "panic: cave-in"},
		{"a job's panic in a child", true, "trap.dig", "job trap.digs", "panic: cave-in"},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			program := gameProgram(t)
			s := servertest.Start(t, servertest.Options{Program: program, Config: trapConfig(test.process)})
			ann := s.Join("arena", "main", "ann")
			s.Admin("PUT", mainWorld+"/recording", nil, nil)
			s.Admin("POST", "/v1/plugins/trap/reload", nil, nil)
			isJob := test.command == "trap.dig"
			for count := 1; count <= 2; count++ {
				if err := ann.Call(t.Context(), test.command, bait{servertest.JWTSecret}, nil); !isJob {
					wantCode(t, err, "plugin_failed", "")
				}
				testkit.Eventually(t, "the crash is counted, and its job has ended", func() bool {
					var world struct{ Tables map[string]int }
					s.Admin("GET", mainWorld, nil, &world)
					found := crashesOn(s, "")
					return len(found) > 0 && found[0].Count >= count && world.Tables["trap.digs"] == 0
				})
			}
			s.Admin("DELETE", mainWorld+"/recording", nil, nil)

			found := crashesOn(s, "?kind=arena&plugin=trap")
			c, user, input := found[0], "ann", `{"note":"********"}`
			if isJob {
				user, input = "", `{"input":`+input+`}`
			}
			if len(found) != 1 || c.Count != 2 || c.World != "main" || c.Version != "1.2.0" || c.Item+" "+c.Name != test.item || c.User != user ||
				c.Input != input || !strings.Contains(c.Cause, test.cause) || !strings.Contains(c.Stack, "crashes_test.go") || c.Segment != 2 {
				t.Errorf("got %+v", found)
			}
			inputs := replayedInputs(t, s, program, c)
			if want := []string{"trap command " + test.command + " player ann " + servertest.JWTSecret, "trap tick"}; !slices.Equal(inputs, want) {
				t.Errorf("%s lists %q, want %q", c.Replay, inputs, want)
			}

			var list struct {
				Plugins []struct {
					Error string    `json:"last_error"`
					At    time.Time `json:"last_error_at"`
					Crash string    `json:"last_crash"`
				}
			}
			s.Admin("GET", "/v1/plugins", nil, &list)
			if p := list.Plugins[0]; p.Crash != c.ID || !p.At.Equal(c.At) || !strings.Contains(p.Error, test.item) || !strings.HasSuffix(p.Error, c.Cause) {
				t.Errorf("the plugin is %+v, after %+v", p, c)
			}
			logged := fmt.Sprintf("item=%q user=%s input=%q", test.item, user, input)
			if log := s.Log(); !strings.Contains(log, strings.Replace(logged, " user= ", " ", 1)) || strings.Contains(log, servertest.JWTSecret) {
				t.Errorf("the log lacks %s, or has the secret", logged)
			}
			if others := slices.Concat(crashesOn(s, "?kind=cave"), crashesOn(s, "?plugin=save")); len(others) > 0 {
				t.Errorf("a filter let through %+v", others)
			}
		})
	}
}

func TestCrashesAndTheirRecordingsAreFoundFromAnyNode(t *testing.T) {
	t.Parallel()
	program, config := gameProgram(t), trapConfig(false)+"record: {all: true}\ncluster: {lease: 8s, silence: 8s}\nstore: {redis: '"+redistest.Start(t).URL()+"'}\n"
	var nodes []*servertest.Server
	for i := range 2 {
		nodes = append(nodes, servertest.Start(t, servertest.Options{Program: program, Config: config}))
		nodes[i].Admin("PUT", fmt.Sprint("/v1/worlds/arena/w", i), nil, nil)
	}
	testkit.Eventually(t, "the first node knows of the second", func() bool {
		var list struct{ Nodes []struct{} }
		nodes[0].Admin("GET", "/v1/nodes", nil, &list)
		return len(list.Nodes) == 2
	})
	for i, node := range nodes {
		node.Join("arena", fmt.Sprint("w", i), "jinx")
		node.Admin("DELETE", fmt.Sprint("/v1/worlds/arena/w", i), nil, nil)
	}
	found := crashesOn(nodes[0], "")
	if len(found) != 2 || found[0].World != "w1" || found[0].Node == found[1].Node {
		t.Fatalf("got %+v", found)
	}
	for _, c := range found {
		var alone crash
		if nodes[0].Admin("GET", "/v1/crashes/"+c.ID, nil, &alone); alone != c || c.Item != "join" || c.User != "jinx" || c.Count != 1 {
			t.Errorf("got %+v, and by its id %+v", c, alone)
		}
		if inputs := replayedInputs(t, nodes[0], program, c); !slices.Contains(inputs, "trap join") {
			t.Errorf("%s lists %q", c.Replay, inputs)
		}
	}
}

func TestErasingAUserForgetsTheirCrashes(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, servertest.Options{Program: gameProgram(t), Config: trapConfig(false)})
	s.Join("arena", "main", "jinx")
	wantCode(t, s.Join("arena", "main", "ann").Call(t.Context(), "trap.spring", bait{}, nil), "plugin_failed", "")
	s.Admin("DELETE", "/v1/users/ann", nil, nil)
	testkit.Eventually(t, "only the other user's crash is left", func() bool {
		found := crashesOn(s, "")
		return len(found) == 1 && found[0].User == "jinx"
	})
}

func TestConsoleLeadsFromAPanicToItsReplay(t *testing.T) {
	t.Parallel()
	browser := browsertest.Start(t)
	s := servertest.Start(t, servertest.Options{Program: gameProgram(t), Config: trapConfig(false)})
	d := desk{&rig{t: t}, browser.Open(t, s.AdminURL, consoleSpy)}
	d.tab.Allow("Failed to load resource: the server responded")
	d.signIn(servertest.AdminToken)
	ann := s.Join("arena", "main", "ann")
	wantCode(t, ann.Call(t.Context(), "trap.spring", bait{"<img src=x>"}, nil), "plugin_failed", "")
	d.visit("/worlds/arena/main")
	d.tab.Click("#chart a")
	d.tab.Click("main tbody a[href^='#/crashes/']")
	d.tab.WaitText("main", "sprung by <img src=x>")
	d.tab.WaitText("main", "was not being recorded")

	s.Admin("PUT", mainWorld+"/recording", nil, nil)
	wantCode(t, ann.Call(t.Context(), "trap.spring", bait{"cheese"}, nil), "plugin_failed", "")
	d.press("main", "Show the latest")
	c := crashesOn(s, "")[0]
	for _, text := range []string{"ann", "trap.spring", `"note":"cheese"`, "crashes_test.go", c.Replay} {
		d.tab.WaitText("main", text)
	}
	d.press("main", "Download the recording")
	d.tab.Wait(fmt.Sprintf("spy.filename === %q && spy.download.size > 0", c.Recording))
	d.visit("/plugins")
	d.tab.WaitText("main a[href='#/crashes/"+c.ID+"']", "sprung by cheese")
	d.visit("/crashes/none")
	d.tab.WaitText("main", "there is no crash")
	d.visit("/crashes")
	d.tab.WaitText("main tbody", "sprung by cheese")
	d.picture()
}
