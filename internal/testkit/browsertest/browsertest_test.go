package browsertest

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/gameserver/gameserver/internal/testkit"
)

type complaints struct {
	testing.TB
	heard chan string
}

func (c complaints) Errorf(format string, args ...any) { c.heard <- fmt.Sprintf(format, args...) }

func TestAPageIsDrivenAndItsErrorsFailTheTest(t *testing.T) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `<!doctype html><input><button onclick="throw new Error(document.querySelector('input').value)">go</button>`)
	}))
	t.Cleanup(site.Close)
	heard := make(chan string, 8)
	tab := Start(t).Open(complaints{t, heard}, site.URL, `addEventListener("keydown", (e) => window.pressed = e.code)`)
	tab.Press("KeyW")
	tab.Wait(`pressed === "KeyW"`)

	tab.Allow("meant")
	tab.Run(`console.log("chatter"); console.error("meant to fail"); console.error("logged")`)
	tab.Type("input", "thrown")
	tab.Click("button")
	for _, want := range []string{"logged", "thrown"} {
		select {
		case got := <-heard:
			if !strings.Contains(got, want) {
				t.Errorf("the complaint is %q, want one about %q", got, want)
			}
		case <-time.After(testkit.Patience):
			t.Fatalf("no complaint about %q", want)
		}
	}
}
