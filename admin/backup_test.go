package admin_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/gameserver/gameserver/internal/storage/archive"
	"github.com/gameserver/gameserver/internal/storage/backend"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/store"
)

func (r *rig) awaitAudit(parts ...string) {
	r.t.Helper()
	var log answer
	testkit.Eventually(r.t, "the audit log has "+parts[0], func() bool {
		log = r.ok("GET /v1/audit", "")
		return strings.Contains(log.body, parts[0])
	})
	log.has(parts...)
}

func TestABackupNeedsAWriteTokenAndIsAudited(t *testing.T) {
	r := newRig(t)
	r.ok("PUT /v1/bans/eve", "")
	r.as(readToken, "GET /v1/backup", "").isProblem("a backup with a read token", 403, "forbidden")
	r.refused("GET /v1/backup?skip_damaged=please", "", 400, "bad_input")
	for range store.MaxSnapshots + 1 {
		testkit.OK(t, archive.CheckFile(strings.NewReader(r.ok("GET /v1/backup", "").has(`"id": "eve"`).body)))
	}
	r.awaitAudit("damaged and left out: 0", `"action":"get-backup"`, `"outcome":"forbidden"`)
}

func TestDamageFailsABackupUnlessItIsSkipped(t *testing.T) {
	for name, size := range map[string]int{"before the answer begins": 1, "part way": 1 << 20} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			testkit.OK(t, r.stop())
			s, err := backend.OpenBolt(r.config.Store.Dir, slog.Default())
			testkit.OK(t, err)
			rows := []archive.Row{{Table: "bank.notes", Key: "ann", Value: fmt.Appendf(nil, "%q", strings.Repeat("x", size))}}
			testkit.OK(t, archive.New(s).ImportProfile(t.Context(), archive.ProfileID{Group: "arena", User: "ann"}, archive.ProfileFile{Rows: rows}, false))
			damage := store.Write{Space: "profile/arena/bob", Values: map[string][]byte{"header": []byte("not a record at all")}}
			testkit.OK(t, errors.Join(s.Commit(t.Context(), &store.Batch{Writes: []store.Write{damage}}), s.Close()))
			r.start()

			response := r.open(writeToken, "GET", r.AdminURL()+"/v1/backup", "")
			defer response.Body.Close()
			file, err := io.ReadAll(response.Body)
			if size == 1 && (response.StatusCode == http.StatusOK || !strings.Contains(string(file), "skip_damaged=true")) {
				t.Errorf("got %s: %s", response.Status, file)
			}
			if refusal := archive.CheckFile(strings.NewReader(string(file))); size > 1 &&
				(!errors.Is(err, io.ErrUnexpectedEOF) || !strings.Contains(fmt.Sprint(refusal), `cut short, because its export failed: "profile \"bob\"`)) {
				t.Errorf("the download gave %v, and its import %v", err, refusal)
			}
			r.awaitAudit(`"outcome":"cannot_load"`, "bob")

			r.ok("GET /v1/backup?skip_damaged=true", "").has(`"user": "ann"`, `"skipped": "profile \"bob\"`)
			r.awaitAudit("damaged and left out: 1")
		})
	}
}

func TestABackupIsRefusedWhereItsFailureWouldNotShow(t *testing.T) {
	conn, err := net.Dial("tcp", strings.TrimPrefix(newRig(t).AdminURL(), "http://"))
	testkit.OK(t, err)
	defer conn.Close()
	fmt.Fprintf(conn, "GET /v1/backup HTTP/1.0\r\nAuthorization: Bearer %s\r\n\r\n", writeToken)
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	testkit.OK(t, err)
	defer response.Body.Close()
	if text, _ := io.ReadAll(response.Body); response.StatusCode != http.StatusBadRequest || !strings.Contains(string(text), "proxy_http_version 1.1") {
		t.Errorf("got %s: %s", response.Status, text)
	}
}
