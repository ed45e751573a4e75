package admin_test

import (
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/gameserver/gameserver/internal/storage/backend"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/store"
)

func TestAnErasureNamesADamagedSlotAndIsAuditedWithoutTheID(t *testing.T) {
	r := newRig(t)
	r.add("1")
	r.damage(100)
	r.join("zoë/7", "other")
	r.join("bob", "other")
	const user = "/v1/users/-?user=zo%C3%AB%2F7"
	r.refused("GET /v1/users/zo%C3%AB%2F7/erasure", "", http.StatusNotFound, "not_found")
	r.as(readToken, "DELETE "+user, "").isProblem("an erasure by a reader", http.StatusForbidden, "forbidden")
	r.refused("DELETE /v1/users/"+strings.Repeat("x", 257), "", http.StatusBadRequest, "bad_input")

	var last answer
	testkit.Eventually(t, "the erasure ends", func() bool {
		got := r.ok("DELETE "+user, "")
		if got.status == http.StatusAccepted {
			last = got
		}
		return got.status == http.StatusNoContent
	})
	last.has(`"state":"done"`, `"found":true`, "world arena/main, slot default", "checksum", "gameserver.db.last-good")
	r.as(writeToken, "GET "+user, "")
	if audit := r.ok("GET /v1/audit?limit=1000", "").has(`"action":"erase-user"`, "?user=erased-").body; strings.Contains(audit, "zoë") {
		t.Errorf("the audit log is %s", audit)
	}
	if players := r.ok("GET /v1/worlds/arena/other/players", "").has("bob").body; strings.Contains(players, "zoë") {
		t.Errorf("the players are %s", players)
	}
}

func TestAnErasureRemovesWhatABigWriteLeftBehind(t *testing.T) {
	r := newRig(t)
	staged := func(writes ...store.Write) []string {
		testkit.OK(t, r.stop())
		s, err := backend.Open(t.Context(), backend.Config{Dir: r.config.Store.Dir}, slog.New(slog.DiscardHandler))
		testkit.OK(t, err)
		testkit.OK(t, s.Commit(t.Context(), &store.Batch{Writes: writes}))
		spaces, err := s.Spaces(t.Context(), store.Prefix("staged/"))
		testkit.OK(t, errors.Join(err, s.Close()))
		return spaces
	}
	staged(store.Write{Space: fmt.Sprintf("staged/arena/unborn/%d-A", time.Now().Unix()), Values: map[string][]byte{"bank.notes/ann": []byte("row")}})
	r.start()
	testkit.Eventually(t, "the erasure ends", func() bool { return r.ok("DELETE /v1/users/ann", "").status == http.StatusNoContent })
	if left := staged(); len(left) > 0 {
		t.Errorf("the store still has %q", left)
	}
}

func TestARepeatedErasureFindsAMuteThatCameAfterIt(t *testing.T) {
	r := newRig(t)
	for range 2 {
		r.ok("PUT /v1/voice/mutes/ann", "")
		testkit.Eventually(t, "the erasure ends", func() bool { return r.ok("DELETE /v1/users/ann", "").status == http.StatusNoContent })
		r.ok("GET /v1/voice/mutes", "").has(`"mutes":[]`)
	}
}
