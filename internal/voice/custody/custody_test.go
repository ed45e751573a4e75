package custody

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gameserver/gameserver/internal/storage/archive"
	"github.com/gameserver/gameserver/internal/storage/memstore"
	"github.com/gameserver/gameserver/internal/testkit/faulty"
	"github.com/gameserver/gameserver/internal/voice/tapes"
	"github.com/gameserver/gameserver/store"
)

const day = 24 * time.Hour

// A rig is a store, and one node whose keeper can be stopped.
type rig struct {
	*Keeper
	t       *testing.T
	store   *faulty.Store
	ledger  Ledger
	options Options
	erased  sync.Map
}

func run(t *testing.T, test func(t *testing.T, r *rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{t: t, store: faulty.New(memstore.New())}
		r.options = Options{
			Dir: t.TempDir(), Limits: tapes.Limits{FileBytes: 1 << 20, UserBytes: 1 << 20, TotalBytes: 1 << 20, Age: day},
			Archive: archive.New(r.store), Logger: slog.New(slog.DiscardHandler), Node: func() string { return "here" },
			Erased: func(user string) bool { _, erased := r.erased.Load(user); return erased },
		}
		r.ledger = NewLedger(r.options.Archive)
		r.start()
		test(t, r)
	})
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) start() {
	r.t.Helper()
	k, err := Open(r.t.Context(), r.options)
	r.must(err)
	r.Keeper = k
	r.t.Cleanup(k.Close)
}

// record makes a file, whose world tells it from the others.
func (r *rig) record(user, world string) {
	time.Sleep(time.Second)
	tape := r.Tapes.Begin(user, "kind", world)
	tape.Write([]byte("xwords"))
	tape.Close()
	r.Tapes.Wait()
}

func (r *rig) order(user string) {
	r.t.Helper()
	if ordered, err := r.ledger.OrderDeletion(r.t.Context(), user); !ordered || err != nil {
		r.t.Fatalf("there was no claim on %s: %v", user, err)
	}
}

func (r *rig) want(files string, claims, orders int) {
	r.t.Helper()
	var got []string
	for _, info := range r.Tapes.List(func(*tapes.Info) bool { return true }) {
		got = append(got, info.User+"/"+info.World)
	}
	claimed, claimsErr := r.ledger.claims.List(r.t.Context(), archive.Page{})
	ordered, ordersErr := r.ledger.orders.List(r.t.Context(), archive.Page{})
	r.must(errors.Join(claimsErr, ordersErr))
	if strings.Join(got, " ") != files || len(claimed) != claims || len(ordered) != orders {
		r.t.Errorf("there are %q, %d claims and %d orders, want %q, %d and %d", got, len(claimed), len(ordered), files, claims, orders)
	}
}

func TestANodeThatWasDownDeletesWhatWasErasedAndKeepsWhatFollows(t *testing.T) {
	run(t, func(_ *testing.T, r *rig) {
		r.record("ann", "old")
		r.record("bob", "old")
		r.Close()
		r.order("ann")
		r.start()
		r.want("bob/old", 1, 0)
		r.record("ann", "new")
		r.Close()
		r.start()
		r.want("bob/old ann/new", 2, 0)
	})
}

func TestANodeThatWasCutOffObeysBeforeItRecordsOrAtItsNextSweep(t *testing.T) {
	run(t, func(t *testing.T, r *rig) {
		r.record("ann", "old")
		rolling := r.Tapes.Begin("bob", "kind", "old")
		defer rolling.Close()
		rolling.Write([]byte("xwords"))
		synctest.Wait()
		r.order("ann")
		r.order("bob")
		back := r.Tapes.Begin("ann", "kind", "new")
		defer back.Close()
		time.Sleep(time.Second)
		back.Write([]byte("xwords"))
		synctest.Wait()
		r.want("bob/old ann/new", 1, 1)
		time.Sleep(sweepInterval)
		if r.want("ann/new", 1, 0); !rolling.Stopped() || back.Stopped() {
			t.Error("bob's tape alone must have stopped")
		}
	})
}

func TestNoFileIsMadeWithoutAClaimOrDuringAnErasure(t *testing.T) {
	run(t, func(_ *testing.T, r *rig) {
		r.record("ann", "first")
		time.Sleep(2 * slack)
		for _, fail := range []func(){func() { r.store.Fail(errors.New("disk full")) }, r.store.Hang} {
			fail()
			r.record("ann", "more")
			r.record("bob", "unclaimed")
		}
		r.store.Heal()
		r.erased.Store("cy", true)
		r.record("cy", "erased")
		r.want("ann/first ann/more ann/more", 1, 0)

		time.Sleep(sweepInterval)
		claims, err := r.ledger.ClaimsOn(r.t.Context(), "ann")
		if r.must(err); time.Until(claims[0].Until) < day {
			r.t.Errorf("the claim does not cover the later files: %+v", claims)
		}
	})
}

func TestAClaimEndsWithItsFiles(t *testing.T) {
	run(t, func(t *testing.T, r *rig) {
		r.record("ann", "old")
		r.record("bob", "old")
		r.must(r.Erase(t.Context(), []string{"ann"}))
		r.want("bob/old", 1, 0)
		time.Sleep(day + 2*sweepInterval)
		r.want("", 0, 0)
	})
}

func TestALongerMaxAgeBringsBackNothingThatTheStoreHasForgotten(t *testing.T) {
	run(t, func(t *testing.T, r *rig) {
		r.record("ann", "old")
		r.record("bob", "old")
		r.Close()
		r.order("ann")
		dir := r.options.Dir
		r.options.Dir = t.TempDir()
		r.start()
		r.record("cy", "elsewhere")
		time.Sleep(day + 2*slack)
		r.want("", 1, 1)
		time.Sleep(2 * day)
		r.want("", 0, 0)
		r.Close()

		r.options.Dir, r.options.Limits.Age = dir, 30*day
		r.start()
		r.want("", 0, 0)
		r.record("bob", "new")
		r.Close()
		time.Sleep(2 * day)
		r.start()
		r.want("bob/new", 1, 0)
	})
}

func TestAMaxAgeThatIsRaisedWhileTheNodeIsDownKeepsItsFiles(t *testing.T) {
	run(t, func(_ *testing.T, r *rig) {
		r.record("ann", "old")
		r.record("bob", "old")
		r.Close()
		r.order("ann")
		time.Sleep(3 * day)
		r.options.Limits.Age = 30 * day
		r.start()
		time.Sleep(3 * day)
		r.want("bob/old", 1, 0)
	})
}

func TestFilesThatTheStoreDoesNotKnowAreClaimedUnlessErased(t *testing.T) {
	run(t, func(_ *testing.T, r *rig) {
		r.record("ann", "old")
		r.record("bob", "old")
		r.Close()
		r.store.Replace(memstore.New())
		r.erased.Store("ann", true)
		r.start()
		r.want("bob/old", 1, 0)
	})
}

func TestANodeStartsAndObeysThoughTheStoreIsFull(t *testing.T) {
	run(t, func(_ *testing.T, r *rig) {
		r.record("ann", "old")
		r.Close()
		r.order("ann")
		r.store.Fail(errors.New("disk full"))
		r.start()
		r.want("", 0, 1)
		r.store.Heal()
		r.record("ann", "new")
		time.Sleep(2 * sweepInterval)
		r.want("ann/new", 1, 0)
	})
}

var errUsed = errors.New("the store must not be used")

type unreadable struct{ store.Store }

func (unreadable) Read(context.Context, string, store.Range) ([]store.Entry, error) {
	return nil, errUsed
}

func TestAFolderThatHasNeverRecordedCostsNothing(t *testing.T) {
	run(t, func(t *testing.T, r *rig) {
		r.store.Fail(errUsed)
		r.store.Replace(unreadable{memstore.New()})
		r.must(errors.Join(r.sweep(t.Context()), r.Erase(t.Context(), []string{"ann"})))
		if files, _ := os.ReadDir(r.options.Dir); len(files) > 0 {
			t.Errorf("the folder has %v", files)
		}
	})
}

func TestADamagedLabelIsNamed(t *testing.T) {
	run(t, func(t *testing.T, r *rig) {
		r.must(os.WriteFile(filepath.Join(r.options.Dir, labelFile), []byte("{}"), 0o600))
		if _, err := Open(t.Context(), r.options); !strings.Contains(fmt.Sprint(err), "folder.json is damaged") {
			t.Errorf("got %v", err)
		}
	})
}
