package certificate

import (
	"crypto/x509"
	"log/slog"
	"os"
	"strings"
	"testing"

	"github.com/gameserver/gameserver/internal/testkit"
)

func TestARenewalIsServedOnceBothFilesAreThere(t *testing.T) {
	t.Chdir(t.TempDir())
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	var log strings.Builder
	first := testkit.WriteCertificate(t, "cert", "key")
	files, err := Load("cert", "key", slog.New(slog.NewTextHandler(&log, nil)))
	must(err)
	expect := func(when string, want *x509.Certificate) {
		t.Helper()
		for range 2 {
			if !files.Current().Leaf.Equal(want) {
				t.Fatalf("%s, the wrong certificate is served", when)
			}
		}
	}
	expect("at first", first)

	second := testkit.WriteCertificate(t, "new-cert", "new-key")
	must(os.Rename("new-cert", "cert"))
	expect("with the old key", first)
	must(os.Remove("key"))
	expect("with no key", first)
	must(os.Rename("new-key", "key"))
	expect("with both renamed", second)
	expect("after writing in place", testkit.WriteCertificate(t, "cert", "key", "play.example.com"))

	if got := log.String(); strings.Count(got, "level=WARN") != 2 || strings.Count(got, "loaded a renewed") != 2 {
		t.Errorf("the log is:\n%s", got)
	}
}
