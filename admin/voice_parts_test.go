package admin

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gameserver/gameserver/internal/cluster"
	"github.com/gameserver/gameserver/internal/storage/memstore"
	"github.com/gameserver/gameserver/internal/voice/custody"
	"github.com/gameserver/gameserver/internal/voice/tapes"
	"github.com/gameserver/gameserver/store"
)

type muteReads struct {
	store.Store
	count atomic.Int64
}

func (s *muteReads) Read(ctx context.Context, space string, r store.Range) ([]store.Entry, error) {
	if space == "collection/mutes" {
		s.count.Add(1)
	}
	return s.Store.Read(ctx, space, r)
}

func TestOnlyAServerWithVoiceReadsTheMutes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &muteReads{Store: memstore.New()}
		silent := newParts(t, s)
		go silent.refreshBans(t.Context().Done(), nil)
		time.Sleep(3 * banRefreshTime)
		if err := silent.mutes.reread(t.Context(), "ann"); err != nil || s.count.Load() > 0 {
			t.Errorf("with no voice they were read %d times: %v", s.count.Load(), err)
		}

		voiced := newParts(t, s)
		voiced.options.Voice = &custody.Keeper{}
		go voiced.refreshBans(t.Context().Done(), nil)
		err := silent.mutes.put(t.Context(), ban{User: "ann"})
		if time.Sleep(2 * banRefreshTime); err != nil || !voiced.VoiceMuted("ann") || s.count.Load() == 0 {
			t.Errorf("a node with voice has not learnt of the mute: %v", err)
		}
	})
}

func TestAnExportNamesANodeThatCannotListItsRecordings(t *testing.T) {
	a := newParts(t, memstore.New())
	e := userExporter{usersAPI: usersAPI{voice: newVoiceAPI(a), secrets: a.secrets}, user: "ann"}
	e.voice.list = func(context.Context, voiceRecordingsInput, ...cluster.Peer) []cluster.Reply[heldRecordings] {
		return []cluster.Reply[heldRecordings]{
			{Node: cluster.Peer{Address: "frozen"}, Err: errors.New("too slow")}, {Value: heldRecordings{Recordings: make([]tapes.Info, 1)}},
		}
	}
	err := e.addVoiceRecordings(t.Context())
	if missed := strings.Join(e.file.Missed, "\n"); err != nil || len(e.file.VoiceRecordings) != 1 || missed != "node frozen could not be asked for voice recordings: too slow" {
		t.Errorf("it has %v, and has missed %q: %v", e.file.VoiceRecordings, missed, err)
	}
}
