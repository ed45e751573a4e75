package backup

import (
	"fmt"
	"log/slog"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/gameserver/gameserver/internal/storage/archive"
	"github.com/gameserver/gameserver/internal/storage/backend"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/servertest"
	"github.com/gameserver/gameserver/transports/client"
)

const offlinePlayers = 900

func TestABackupDuringTradesHasEveryItemOnce(t *testing.T) {
	for name, setUp := range map[string]struct {
		store   func(testing.TB) string
		cluster string
		nodes   int
	}{
		"bbolt": {onBolt, "", 1}, "redis": {onRedis, "", 1},
		"redis cluster": {onRedis, "cluster: {lease: 1m, silence: 1m}\n", 3}, "postgres cluster": {onPostgres, "cluster: {lease: 1m, silence: 1m}\n", 2},
	} {
		t.Run(name, func(t *testing.T) {
			config, nodes := setUp.store(t)+setUp.cluster, make([]*servertest.Server, setUp.nodes)
			for i := range nodes {
				if nodes[i] = newServer(t, config); i == 0 {
					addOfflinePlayers(t, nodes[0], offlinePlayers)
				}
				testkit.OK(t, nodes[i].TryStart())
			}
			game := startTrading(t, nodes...)
			var restored *servertest.Server
			for round := range 4 {
				game.await(t, 30)
				file := filepath.Join(t.TempDir(), "backup.json")
				if round < 3 {
					download(t, nodes[round%len(nodes)], file)
				} else {
					saves(t, nodes[0], "export", file)
				}
				restored = newServer(t, onBolt(t))
				saves(t, restored, "import", file)
				if got := storedItems(t, restored); !slices.Equal(got, allItems()) {
					t.Fatalf("backup %d has %d items of %d: %v", round, len(got), len(allItems()), got)
				}
			}
			checkPlayersHaveAllItems(t, restored)
		})
	}
}

func allItems() (items []string) {
	for i := range traders * itemsEach {
		items = append(items, fmt.Sprint("item-", i))
	}
	return slices.Sorted(slices.Values(items))
}

// storedItems finds the items in a stopped server's chests, bags and letters.
func storedItems(t *testing.T, s *servertest.Server) (items []string) {
	ctx, item := t.Context(), regexp.MustCompile(`item-\d+`)
	view, err := backend.OpenSnapshot(ctx, backend.Config{Dir: filepath.Join(s.Dir, "data")}, slog.Default())
	testkit.OK(t, err)
	defer view.Close()
	a, profiles := archive.New(view), 0
	search := func(rows []archive.Row, err error) {
		testkit.OK(t, err)
		for _, row := range rows {
			items = append(items, item.FindAllString(string(row.Value), -1)...)
		}
	}
	for id, err := range a.AllWorlds(ctx, "") {
		testkit.OK(t, err)
		save, err := a.ReadSlot(ctx, id, archive.DefaultSlot)
		testkit.OK(t, err)
		search(save.Rows, nil)
	}
	for id, err := range a.AllProfiles(ctx, "") {
		testkit.OK(t, err)
		search(a.ReadProfile(ctx, id))
		letters, err := a.Mailbox(id).List(ctx, archive.Page{})
		testkit.OK(t, err)
		for _, letter := range letters {
			items = append(items, item.FindAllString(string(letter.Body), -1)...)
		}
		profiles++
	}
	if profiles != traders+offlinePlayers {
		t.Errorf("the backup has %d profiles", profiles)
	}
	return slices.Sorted(slices.Values(items))
}

// checkPlayersHaveAllItems starts a restored game, where letters that were on their way arrive.
func checkPlayersHaveAllItems(t *testing.T, s *servertest.Server) {
	type bag struct{ Items []string }
	testkit.OK(t, s.TryStart())
	var players []*client.World
	for i := range traders {
		players = append(players, join(s, i))
	}
	testkit.Eventually(t, "the players see every item once", func() bool {
		var items []string
		for i, player := range players {
			own, _ := client.NewTable[bag](player, "barter.bags").Get(trader(i))
			items = append(items, own.Items...)
			if chest, _ := client.NewTable[bag](player, "barter.chests").Get("chest"); i < worlds {
				items = append(items, chest.Items...)
			}
		}
		slices.Sort(items)
		return slices.Equal(items, allItems())
	})
}
