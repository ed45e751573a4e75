package session

import (
	"bytes"
	"testing"
)

func TestTheWelcomeStaysFirstWhenItsBaselineIsReplaced(t *testing.T) {
	q := sendQueue{maxMessageBytes: 100, stale: true}
	var batch frames
	wantBatch := func(want string) {
		t.Helper()
		if q.take(&batch); string(batch.data) != want {
			t.Errorf("got %q, want %q", batch.data, want)
		}
	}
	q.sendBaseline([]byte("welcome,"), []byte("old,"))
	q.sendMessage([]byte("event"))
	q.makeStale()
	q.sendBaseline(nil, []byte("new,"))
	wantBatch("welcome,new,event")
	q.makeStale()
	q.sendBaseline(nil, []byte("later"))
	wantBatch("later")
}

func TestDiffsThatNobodyReadsAreDroppedByCountAndBySize(t *testing.T) {
	const maxDiffs = 12
	for size, want := range map[int]int{10: maxDiffs, maxDiffBytes/2 + 1: 2} {
		q, queued := sendQueue{maxMessageBytes: 100}, 0
		q.sendMessage([]byte("result"))
		for queued <= maxDiffs && q.sendDiff(bytes.Repeat([]byte{'d'}, size), maxDiffs, false) {
			queued++
		}
		if queued != want || string(q.waiting.data) != "result" {
			t.Errorf("diffs of %d bytes: %d were queued, want %d; %d bytes are left", size, queued, want, len(q.waiting.data))
		}
	}
}
