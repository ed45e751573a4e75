package recording

import (
	"bytes"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/gameserver/gameserver/internal/testkit"
)

// fixture is [stage.play] in format 1. It is never made again: every later
// version must replay it.
func fixture(t testing.TB) []byte {
	data, err := os.ReadFile("testdata/format1.gsrec")
	testkit.OK(t, err)
	return data
}

func TestFormat1StillReplays(t *testing.T) {
	report, err := replayFile(t, fixture(t), Options{})
	if err != nil || report.Ticks != 12 || report.Segments != 2 || report.End != "done" {
		t.Errorf("got %+v, %v", report, err)
	}
}

func TestCutFileReplaysAsFarAsItGoes(t *testing.T) {
	data, plan := fixture(t), link(t, nil, dice(), tally())
	firstEnd := len(preamble()) + frameBytes + len(payloads(t, data)[0])
	ticks := 0
	for size := len(preamble()); size < len(data); size += 7 {
		report, err := replayFile(t, data[:size], Options{Plan: plan})
		if size < firstEnd && (err == nil || !strings.Contains(err.Error(), "cut short before its first step")) ||
			size >= firstEnd && (err != nil || report.End != "" || report.Ticks < ticks) {
			t.Fatalf("%d bytes gave %+v, %v", size, report, err)
		}
		ticks = report.Ticks
	}
	if ticks != 12 {
		t.Errorf("all but the end gave %d ticks", ticks)
	}
	if report, err := replayFile(t, slices.Concat(data[:firstEnd], make([]byte, 4096)), Options{}); err != nil || report.End != "" {
		t.Errorf("a tail of zeros gave %+v, %v", report, err)
	}
}

func TestChangedByteIsFound(t *testing.T) {
	data, plan := fixture(t), link(t, nil, dice(), tally())
	for i := len(preamble()); i < len(data); i += 5 {
		changed := slices.Clone(data)
		changed[i] ^= 0x10
		if _, err := replayFile(t, changed, Options{Plan: plan}); !errors.Is(err, errDamaged) {
			t.Fatalf("a change at byte %d gave %v", i, err)
		}
	}
}

func TestOtherFilesAreRefused(t *testing.T) {
	for _, c := range []struct{ file, want string }{
		{"", "not a gameserver recording"},
		{"kinds: {arena: {plugins: [{name: motion}]}}", "not a gameserver recording"},
		{magic + "\x00\x02", "it is in format 2, and this program reads up to format 1"},
		{string(appendFrame(preamble(), []byte{0xa0})), "neither a step nor the end"},
		{string(appendFrame(preamble(), payloads(t, fixture(t))[1])), "does not begin with a world"},
	} {
		if _, err := NewReader(strings.NewReader(c.file)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.40q gave %v, want %q", c.file, err, c.want)
		}
	}
}

func FuzzReader(f *testing.F) {
	f.Add(fixture(f))
	f.Fuzz(func(t *testing.T, data []byte) {
		r, err := NewReader(bytes.NewReader(data))
		for more := err == nil; more; {
			turn, _ := r.next()
			if more = turn != nil; r.offset > int64(len(data)) {
				t.Fatalf("read %d bytes of %d", r.offset, len(data))
			}
		}
	})
}

// FuzzRecord gets past the checksums, to the decoder and the engine.
func FuzzRecord(f *testing.F) {
	records, plan := payloads(f, fixture(f)), link(f, nil, dice(), tally())
	for i, record := range records {
		f.Add(uint8(i), record)
	}
	f.Fuzz(func(t *testing.T, place uint8, payload []byte) {
		data, at := preamble(), int(place)%len(records)
		for i, record := range records {
			if i == at {
				record = payload
			}
			data = appendFrame(data, record)
		}
		if _, err := replayFile(t, data, Options{Plan: plan}); err != nil && bytes.Equal(payload, records[at]) {
			t.Fatal(err)
		}
	})
}
