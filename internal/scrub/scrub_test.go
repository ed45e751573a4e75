package scrub

import (
	"errors"
	"log/slog"
	"strings"
	"testing"
)

func TestALogShowsNoSecret(t *testing.T) {
	var out strings.Builder
	scrubber := New([]string{"hunter2", "hunter2-and-more", `quo"ted`, "1"})
	log := slog.New(slog.NewTextHandler(&out, &slog.HandlerOptions{ReplaceAttr: scrubber.Attr}))
	log.With("with", "hunter2").Info("got hunter2-and-more", "error", errors.New("dial hunter2"), "json", `quo\"ted`, "n", 1, "short", "1")

	const want = `msg="got ********" with=******** error="dial ********" json=******** n=1 short=1` + "\n"
	if !strings.HasSuffix(out.String(), want) {
		t.Errorf("the log is %s, want it to end %s", &out, want)
	}
}
