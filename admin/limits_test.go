package admin_test

import (
	"bufio"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/gameserver/gameserver"
	"github.com/gameserver/gameserver/internal/testkit"
)

const mebibyte = 1 << 20

// sendRaw writes a request that ends in rest, which need not be complete, and reads the answer.
func (r *rig) sendRaw(request, rest string) answer {
	r.t.Helper()
	socket, err := net.Dial("tcp", strings.TrimPrefix(r.AdminURL(), "http://"))
	testkit.OK(r.t, err)
	defer socket.Close()
	testkit.OK(r.t, socket.SetDeadline(time.Now().Add(testkit.Patience)))
	fmt.Fprintf(socket, "%s HTTP/1.1\r\nHost: game\r\nAuthorization: Bearer %s\r\n%s", request, writeToken, rest)
	response, err := http.ReadResponse(bufio.NewReader(socket), nil)
	testkit.OK(r.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	testkit.OK(r.t, err)
	return answer{r.t, response.StatusCode, response.Header, string(body)}
}

func TestABodyOverItsLimitIsRefusedByItsLength(t *testing.T) {
	r := newRig(t)
	for request, limit := range map[string]int{
		"PUT /v1/bans/ann":                         mebibyte,
		"POST " + mainWorld + "/commands/bank.add": mebibyte,
		"POST " + mainWorld + "/saves/old/import":  256 * mebibyte,
		"POST /v1/profiles/arena/ann/import":       256 * mebibyte,
	} {
		r.sendRaw(request, fmt.Sprintf("Content-Length: %d\r\n\r\n", limit+1)).has(fmt.Sprintf("limit of %d bytes", limit)).isProblem(request, 413, "too_large")
	}
	r.ok("GET /v1/audit", "").has(`"outcome":"too_large"`)

	full := "{}" + strings.Repeat(" ", mebibyte-2)
	r.ok("PUT /v1/bans/ann", full)
	chunked := func(body string) answer {
		return r.sendRaw("PUT /v1/bans/bob", fmt.Sprintf("Transfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n", len(body), body))
	}
	chunked(full).has(`"user":"bob"`)
	chunked(full+" ").isProblem("a body with no length", 413, "too_large")
}

func TestAnErrorIsShortWhateverItIsAbout(t *testing.T) {
	r := newRig(t)
	var fields, parameters strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&fields, `"field%d":0,`, i)
		fmt.Fprintf(&parameters, "p%d&", i)
	}
	long := `{"` + strings.Repeat("é", 20_000) + `":0}`
	for _, a := range []answer{
		r.refused("PUT /v1/bans/ann", "{"+fields.String()+`"reason":""}`, 422, "bad_input").has("body.field", "and 4990 more"),
		r.refused("PUT /v1/bans/ann", long, 422, "bad_input"),
		r.refused("PUT /v1/bans/ann?"+parameters.String(), "", 422, "bad_input"),
		r.refused("PUT /v1/bans/ann", `{"duration":"`+strings.Repeat("x", 20_000)+`"}`, 400, "bad_input"),
		r.refused("POST "+mainWorld+"/commands/bank.add", long, 400, "bad_input"),
	} {
		if len(a.body) > 3000 {
			t.Errorf("an error has %d bytes: %.200s", len(a.body), a.body)
		}
	}
}

func TestABodyMayBeSavedAsAnEditorSavesIt(t *testing.T) {
	r := newRig(t)
	const body = "{\"reason\": \"été\"}\r\n"
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(body)
	testkit.OK(t, err)
	for _, saved := range []string{body, "\ufeff" + body, wide} {
		r.ok("PUT /v1/bans/ann", saved).has(`"reason":"été"`)
	}
}

func TestTheAuditLogStoresABurstWholeAndInOrder(t *testing.T) {
	const operators, each = 8, 1125
	r := newRig(t, func(c *gameserver.Config) { c.Logger = slog.New(slog.DiscardHandler) })
	var writing sync.WaitGroup
	for operator := range operators {
		writing.Go(func() {
			own := &http.Client{Transport: &http.Transport{}}
			defer own.CloseIdleConnections()
			for n := range each {
				request, _ := http.NewRequest(http.MethodDelete, fmt.Sprintf("%s/v1/bans/%d-%d", r.AdminURL(), operator, n), nil)
				request.Header.Set("Authorization", "Bearer "+writeToken)
				response, err := own.Do(request)
				if err != nil {
					t.Error(err)
					return
				}
				_, _ = io.Copy(io.Discard, response.Body) // so that the socket is used again
				response.Body.Close()
			}
		})
	}
	writing.Wait()
	r.restart()

	var seen [operators]int
	for after, more := "", true; more; more = after != "" {
		page := decode[struct {
			Entries []struct{ Path string }
			Next    string
		}](r.ok("GET /v1/audit?limit=1000&after="+after, ""))
		for _, entry := range page.Entries {
			var operator, n int
			_, err := fmt.Sscanf(entry.Path, "/v1/bans/%d-%d", &operator, &n)
			if seen[operator]++; err != nil || n != each-seen[operator] {
				t.Fatalf("got %s, want write %d of that operator", entry.Path, each-seen[operator])
			}
		}
		after = page.Next
	}
	for operator, n := range seen {
		if n != each {
			t.Errorf("operator %d has %d entries, want %d", operator, n, each)
		}
	}
}
