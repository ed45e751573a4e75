package e2e

import (
	"bytes"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/gameserver/gameserver"
	"github.com/gameserver/gameserver/e2e/internal/bank"
	"github.com/gameserver/gameserver/internal/storage/backend"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/postgrestest"
	"github.com/gameserver/gameserver/internal/testkit/redistest"
	"github.com/gameserver/gameserver/internal/testkit/servertest"
	"github.com/gameserver/gameserver/store"
	"github.com/gameserver/gameserver/transports/client"
)

// depositOnce repeats a deposit under its key until the outcome is known.
func depositOnce(t *testing.T, world *client.World, entry string, coins int) (line bank.Line) {
	t.Helper()
	var err error
	testkit.Eventually(t, "the deposit is stored", func() bool {
		err = world.CallWithKey(servertest.Context(t), entry, "bank.deposit", bank.Order{Entry: entry, Coins: coins}, &line)
		return !mayRetry(err)
	})
	testkit.OK(t, err)
	return line
}

func TestObjectIDsDoNotGoBackWithTheWorld(t *testing.T) {
	t.Parallel()
	s := startGame(t, "kinds: {yard: {plugins: [{name: objectsim}, {name: save, config: {mode: manual}}]}}")
	ann := s.Join("yard", "a", "ann")
	type object struct {
		ID int64 `json:"id"`
	}
	s.Admin("PUT", "/v1/worlds/yard/a/saves/default", nil, nil)
	s.Admin("PUT", "/v1/worlds/yard/a/saves/early", nil, nil)
	lost := servertest.Call[object](t, ann, "objectsim.register", nil)
	for _, goBack := range []func(){
		func() { s.Kill(); s.Restart(); ann = s.Join("yard", "a", "ann") },
		func() { s.Admin("POST", "/v1/worlds/yard/a/saves/early/load", nil, nil) },
	} {
		goBack()
		next := servertest.Call[object](t, ann, "objectsim.register", nil)
		if err := ann.Call(servertest.Context(t), "objectsim.unregister", lost, nil); err == nil || next.ID <= lost.ID || next.ID >= 1<<53 {
			t.Fatalf("object %d came after %d, whose removal gave %v", next.ID, lost.ID, err)
		}
		lost = next
	}
}

func TestObjectIDsDoNotGoBackToAPlannedStop(t *testing.T) {
	t.Parallel()
	s := startGame(t, "kinds: {yard: {plugins: [{name: objectsim}, {name: save, config: {auto: 1h}}]}}")
	register := func() int64 {
		return servertest.Call[struct{ ID int64 }](t, s.Join("yard", "a", "ann"), "objectsim.register", nil).ID
	}
	register()
	s.Term()
	s.Restart()
	lost := register()
	s.Kill()
	s.Restart()
	if next := register(); next <= lost {
		t.Errorf("object %d came after %d", next, lost)
	}
}

func TestSecondServerOnAFolderFails(t *testing.T) {
	t.Parallel()
	first := startGame(t, plainTown)
	ann := first.Join("town", "a", "ann")
	second := servertest.New(t, servertest.Options{Program: programs.Game(t), Config: plainTown, Dir: first.Dir})
	if second.TryStart() == nil || second.Wait() != 1 {
		t.Fatal("the second server did not fail")
	}
	testkit.Mentions(t, second.Log(), filepath.Join(first.Dir, "data"), "in use")
	depositOnce(t, ann, "after", 1)
}

func TestTruncatedFileIsRefusedAndLeftAlone(t *testing.T) {
	t.Parallel()
	s := startGame(t, plainTown)
	ann := s.Join("town", "a", "ann")
	depositOnce(t, ann, "first", 7)
	ann.Leave()
	s.Term()
	s.Restart() // Opening the store makes the last good copy.
	s.Term()

	file := filepath.Join(s.Dir, "data", "gameserver.db")
	whole, err := os.ReadFile(file)
	testkit.OK(t, err)
	for _, size := range []int{0, 100, 3*4096 + 1} {
		testkit.OK(t, os.WriteFile(file, whole[:size], 0o600))
		if s.TryStart() == nil {
			t.Fatalf("the server started on the first %d bytes", size)
		}
		testkit.Mentions(t, s.RunLog(), "damaged", file+".last-good")
		if left, _ := os.ReadFile(file); !bytes.Equal(left, whole[:size]) {
			t.Errorf("the file of %d bytes was changed", size)
		}
	}

	testkit.OK(t, os.Rename(file+".last-good", file))
	s.Restart()
	if got := coins(s.Join("town", "a", "ann")); got != 7 {
		t.Errorf("the last good copy has %d coins", got)
	}
}

// flipBit changes the last bit of a record in a stopped server's store.
func flipBit(t *testing.T, s *servertest.Server, space, key string) {
	t.Helper()
	config, err := gameserver.LoadConfig(s.ConfigFile)
	testkit.OK(t, err)
	where := backend.Config{Redis: config.Store.Redis}
	if where.Redis == "" {
		where.Dir = filepath.Join(s.Dir, "data")
	}
	opened, err := backend.Open(t.Context(), where, slog.New(slog.DiscardHandler))
	testkit.OK(t, err)
	defer opened.Close()
	record, err := store.Get(t.Context(), opened, space, key)
	testkit.OK(t, err)
	record[len(record)-1] ^= 1
	testkit.OK(t, opened.Commit(t.Context(), &store.Batch{Writes: []store.Write{{Space: space, Values: map[string][]byte{key: record}}}}))
}

func TestCorruptRecordStopsOnlyItsWorld(t *testing.T) {
	t.Parallel()
	onBothStores(t, func(t *testing.T, store string) {
		s := startGame(t, store+plainTown)
		ann := s.Join("town", "a", "ann")
		depositOnce(t, ann, "first", 1)
		depositOnce(t, ann, "second", 1)
		ann.Leave()
		s.Term()
		flipBit(t, s, "slot/town/a/default", "bank.ledger/first")

		// The second run shows that the first did not save over the damage.
		for range 2 {
			s.Restart()
			if err := s.Client("bob").World("town", "a").Join(servertest.Context(t), nil); err == nil {
				t.Fatal("the damaged world started")
			}
			testkit.Mentions(t, s.RunLog(), "town/a", "default", "bank.ledger/first", "checksum")
			if got := coins(s.Join("town", "b", "ann")); got != 2 {
				t.Errorf("ann has %d coins in another world", got)
			}
			s.Term()
		}

		runSaves(t, s, "recover", "town/a")
		s.Restart()
		if lines := ledger(s.Join("town", "a", "bob")); lines["first"].Count != 1 {
			t.Errorf("the previous save has %v", lines)
		}
	})
}

// checkOutage plays through a failure of the store, which fail begins and its result ends.
func checkOutage(t *testing.T, s *servertest.Server, fail func() (mend func())) {
	t.Helper()
	awaitReadiness := func(status int) {
		testkit.Eventually(t, "/readyz says "+http.StatusText(status), func() bool { return s.Request("GET", "/readyz", nil).Status == status })
	}
	ann := s.Join("town", "a", "ann")
	depositOnce(t, ann, "before", 1)
	awaitReadiness(http.StatusOK)

	mend := fail()
	if err := ann.CallWithKey(servertest.Context(t), "during", "bank.deposit", bank.Order{Entry: "during", Coins: 10}, nil); !mayRetry(err) {
		t.Errorf("a durable command with no store gave %v", err)
	}
	awaitReadiness(http.StatusServiceUnavailable)
	testkit.Mentions(t, s.Request("GET", "/readyz", nil).Body, "store")
	if status := s.Request("GET", "/healthz", nil).Status; status != http.StatusOK {
		t.Errorf("/healthz gives %d", status)
	}
	servertest.Call[bank.Line](t, ann, "bank.note", bank.Order{Entry: "played"})

	mend()
	awaitReadiness(http.StatusOK)
	depositOnce(t, ann, "during", 10)
	depositOnce(t, ann, "after", 100)
	s.Restart()
	if ann = s.Join("town", "a", "ann"); coins(ann) != 111 || ledger(ann)["played"].Count != 1 {
		t.Errorf("ann has %d coins, and the ledger is %v", coins(ann), ledger(ann))
	}
}

func TestPlayGoesOnWhileRedisIsDown(t *testing.T) {
	t.Parallel()
	redis := redistest.Start(t)
	s := startGame(t, "store: {durable_timeout: 300ms, redis: '"+redis.URL()+"'}\n"+plainTown)
	checkOutage(t, s, func() func() {
		redis.Kill()
		return redis.Restart
	})
}

func TestPlayGoesOnWhilePostgresIsDown(t *testing.T) {
	t.Parallel()
	postgres := postgrestest.Start(t)
	s := startGame(t, "store: {durable_timeout: 300ms, postgres: '"+postgres.URL()+"'}\n"+plainTown)
	checkOutage(t, s, func() func() {
		postgres.Kill()
		return postgres.Restart
	})
}

func TestSavesMoveBetweenAllStores(t *testing.T) {
	t.Parallel()
	var backup string
	for moves, store := range []string{"", postgresStore(postgrestest.Start(t).URL()), redisStore(redistest.Start(t).URL()), ""} {
		s := servertest.New(t, servertest.Options{Program: programs.Game(t), Config: store + plainTown})
		if backup != "" {
			runSaves(t, s, "import", backup)
		}
		s.Restart()
		ann := s.Join("town", "a", "ann")
		depositOnce(t, ann, "the same key each time", 100)
		line := servertest.Call[bank.Line](t, ann, "bank.deposit", bank.Order{Entry: "visits", Coins: 1})
		if stamps := servertest.Call[int](t, ann, "bank.stamp", nil); line.Count != moves+1 || stamps != moves+1 || coins(ann) != 101+moves {
			t.Fatalf("after %d moves: %d visits, %d stamps, %d coins", moves, line.Count, stamps, coins(ann))
		}
		s.Term()
		ann.Leave()
		backup = filepath.Join(s.Dir, "backup.json")
		runSaves(t, s, "export", backup)
	}
}
