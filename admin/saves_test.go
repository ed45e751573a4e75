package admin_test

import (
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gameserver/gameserver"
	"github.com/gameserver/gameserver/internal/storage/backend"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/redistest"
	"github.com/gameserver/gameserver/store"
)

const saves = mainWorld + "/saves"

func TestSaveAndLoad(t *testing.T) {
	r := newRig(t)
	r.refused("POST "+saves+"/one/load", "", 404, "not_found")
	r.ok("GET "+saves, "").has(`{"saves":[]}`)
	r.refused("GET "+mainWorld, "", 404, "not_found")
	r.add("1")
	r.ok("PUT "+saves+"/one", "")
	r.add("1")
	r.ok("POST "+saves+"/one/load", "")
	r.vaultHolds("1")
	r.add("5")
	r.ok("DELETE "+mainWorld, "")
	r.ok("POST "+saves+"/one/load", "")
	r.vaultHolds("1")
}

func TestSlotsMoveWhetherOrNotTheWorldRuns(t *testing.T) {
	for _, state := range []string{"running", "stopped"} {
		t.Run(state, func(t *testing.T) {
			r := newRig(t)
			r.add("7")
			file := r.ok("GET "+saves+"/default/export", "").has(`"coins":7`).body
			r.add("1")
			if state == "stopped" {
				r.ok("DELETE "+mainWorld, "")
			} else {
				r.refused("POST "+saves+"/default/import?overwrite=true", file, 409, "conflict").has("is running")
			}
			r.ok("POST "+saves+"/copy/import", "\ufeff"+file+"\r\n")
			r.refused("POST "+saves+"/copy/import", file, 409, "conflict").has("overwrite=true")
			r.ok("POST "+saves+"/copy/import?overwrite=true", file)
			r.ok("POST "+saves+"/spare/import", file)
			r.ok("DELETE "+saves+"/spare", "")
			type slot struct {
				Slot   string
				Active bool
			}
			if got := decode[struct{ Saves []slot }](r.ok("GET "+saves, "")).Saves; !slices.Equal(got, []slot{{"copy", false}, {"default", true}}) {
				t.Errorf("the slots are %v", got)
			}
			if state == "stopped" {
				r.refused("GET "+mainWorld, "", 404, "not_found")
			}
			r.ok("POST "+saves+"/copy/load", "")
			r.vaultHolds("7")

			r.ok("POST /v1/worlds/arena/clone/saves/default/import", file)
			r.ok("POST /v1/worlds/arena/clone/commands/bank.add", "").has(`"coins":7`)
		})
	}
}

// damage changes a byte of the active slot's first n records, which are rows before the header,
// while the server is down.
func (r *rig) damage(n int) {
	r.t.Helper()
	testkit.OK(r.t, r.stop())
	ctx := r.t.Context()
	s, err := backend.Open(ctx, backend.Config{Dir: r.config.Store.Dir}, slog.New(slog.DiscardHandler))
	testkit.OK(r.t, err)
	spaces, err := s.Spaces(ctx, store.Range{})
	testkit.OK(r.t, err)
	at := slices.IndexFunc(spaces, func(space string) bool { return strings.HasSuffix(space, "default") })
	if at < 0 {
		r.t.Fatalf("no slot is among %q", spaces)
	}
	entries, err := s.Read(ctx, spaces[at], store.Range{})
	testkit.OK(r.t, err)
	write := store.Write{Space: spaces[at], Values: map[string][]byte{}}
	for _, entry := range entries[:min(n, len(entries))] {
		entry.Value[len(entry.Value)-2] ^= 1
		write.Values[entry.Key] = entry.Value
	}
	testkit.OK(r.t, s.Commit(ctx, &store.Batch{Writes: []store.Write{write}}))
	testkit.OK(r.t, s.Close())
	r.start()
}

func TestLoadingASlotRecoversADamagedWorld(t *testing.T) {
	for slot, want := range map[string]string{"backup": "1", "default.previous": "2"} {
		t.Run(slot, func(t *testing.T) {
			r := newRig(t)
			r.add("1")
			r.ok("PUT "+saves+"/backup", "")
			r.add("1")
			r.ok("PUT "+saves+"/default", "")
			r.add("1")
			r.damage(100)
			r.refused("PUT "+mainWorld, "", 500, "cannot_load").has("checksum", "default")
			r.ok("GET "+saves, "").has(`"damage":"`)
			r.ok("POST "+saves+"/"+slot+"/load", "")
			r.vaultHolds(want)
			r.restart()
			r.ok("PUT "+mainWorld, "")
			r.vaultHolds(want)
		})
	}
}

func TestProfiles(t *testing.T) {
	r := newRig(t)
	const profile = "/v1/profiles/arena/ann"
	r.refused("GET "+profile, "", 404, "not_found")
	ann := r.join("ann", "main")
	r.ok("POST "+mainWorld+"/commands/bank.add?user=ann", `{"coins":9}`)
	r.ok("GET "+profile, "").has(`"table":"bank.purses"`, `"value":{"coins":9}`)
	r.ok("POST "+mainWorld+"/commands/bank.add?user=ann", `{"coins":1}`)
	file := r.ok("GET "+profile+"/export", "").has(`"coins":10`).body
	r.refused("POST "+profile+"/import?overwrite=true", file, 409, "conflict").has("arena/main")

	r.ok("DELETE "+profile, "")
	wantEnd(t, ann, "kicked", "an operator deleted your profile")
	r.refused("GET "+profile, "", 404, "not_found")
	r.ok("POST "+profile+"/import", file)
	r.refused("POST "+profile+"/import", file, 409, "conflict")
	r.join("ann", "main")
	r.ok("GET "+mainWorld+"/state", "").has(`"ann":{"coins":10}`)
}

func TestAnExportThatLacksTheLastChangeIsMarkedStale(t *testing.T) {
	redis := redistest.Start(t)
	r := newRig(t, func(c *gameserver.Config) {
		c.Store = gameserver.StoreConfig{Redis: redis.URL(), DurableTimeout: time.Second}
	})
	exports := []string{saves + "/default/export", "/v1/profiles/arena/ann/export"}
	change := func() {
		r.add("1")
		r.ok("POST "+mainWorld+"/commands/bank.add?user=ann", `{"coins":1}`)
	}
	r.join("ann", "main")
	change()
	for _, path := range exports {
		r.ok("GET "+path, "").has(`{"format":`, `"coins":1`)
	}
	redis.Do("CONFIG", "SET", "maxmemory", "1")
	change()
	file := r.ok("GET "+exports[0], "").has(`{"stale":true,`, `"coins":1`).body
	r.ok("GET "+exports[1], "").has(`{"stale":true,`, `"coins":1`)
	redis.Do("CONFIG", "SET", "maxmemory", "0")
	r.shows(exports[0], `{"format":`)
	r.ok("POST "+saves+"/old/import", file)
}

func withAnnex(c *gameserver.Config) { c.Kinds["annex"] = c.Kinds["arena"] }

func TestAnImportGoesOnlyWhereItFits(t *testing.T) {
	r := newRig(t, withAnnex)
	r.join("ann", "main")
	r.add("3")
	r.ok("POST "+mainWorld+"/commands/bank.add?user=ann", `{"coins":9}`)
	profile, save := r.ok("GET /v1/profiles/arena/ann/export", "").body, r.ok("GET "+saves+"/default/export", "").body

	r.refused("POST /v1/profiles/arena/bob/import?force", profile, 409, "conflict").has(`rows of \"ann\"`, "names its owner")
	r.refused("GET /v1/profiles/arena/bob", "", 404, "not_found")
	r.refused("POST /v1/profiles/annex/ann/import", profile, 409, "conflict").has("force=true")
	r.ok("POST /v1/profiles/annex/ann/import?force=true", profile)
	r.refused("POST /v1/worlds/annex/a/saves/default/import", save, 409, "conflict").has(`kind \"arena\"`)
	r.ok("POST /v1/worlds/annex/a/saves/default/import?force&overwrite", save)
}

func TestAFlagNeedsNoValue(t *testing.T) {
	r := newRig(t)
	r.join("ann", "main")
	const add = "POST " + mainWorld + "/commands/bank.add"
	for i, query := range []string{"?durable&user=ann", "?user=ann&durable", "?&durable=true&&user=ann&"} {
		r.ok(add+query, `{"coins":1}`)
		r.ok("GET "+mainWorld, "").has(`"unsaved":false`)
		r.ok("GET "+mainWorld+"/state", "").has(fmt.Sprintf(`"ann":{"coins":%d}`, i+1))
	}
	for _, query := range []string{"?durable=&user=ann", "?durable;user=ann", "?user=100%"} {
		r.refused(add+query, `{"coins":1}`, 400, "bad_input")
	}
}
