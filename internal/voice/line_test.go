package voice

import (
	"fmt"
	"testing"

	"github.com/gameserver/gameserver/internal/voice/tapes"
)

func TestFramesAreUrgentOnlyWhileAPlayerMayBeRecorded(t *testing.T) {
	for want, store := range map[string]*tapes.Store{"[false true true true false]": {}, "[false false false false false]": nil} {
		t.Run(fmt.Sprint("recording is ", store != nil), func(t *testing.T) {
			signal, hangUp := start(t, Options{Tapes: store}).Connect("ann", func([]byte) {})
			defer hangUp()
			var got []bool
			for _, frame := range []string{`{"stop":true}`, `{"consent":true}`, `{"stop":true}`, `{"consent":false,"id":"bad"}`, `{"consent":false}`} {
				got = append(got, signal([]byte(frame)))
			}
			if fmt.Sprint(got) != want {
				t.Errorf("got %v, want %s", got, want)
			}
		})
	}
}
