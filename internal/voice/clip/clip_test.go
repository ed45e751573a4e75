package clip

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestParse(t *testing.T) {
	file, err := os.ReadFile("../../cli/starter/templates/spatial/clips/bell.opus")
	if err != nil {
		t.Fatal(err)
	}
	c, err := Parse(file)
	var length time.Duration
	for _, packet := range c {
		length += Duration(packet)
	}
	if err != nil || length != 1520*time.Millisecond { // 1.5 s, and the encoder's delay
		t.Errorf("the bell lasts %s: %v", length, err)
	}
	for want, bad := range map[string][]byte{
		"not Ogg Opus: it is WAV": []byte("RIFF....WAVE"),
		"Ogg Vorbis":              []byte("OggS" + strings.Repeat("\x00", 24) + "\x01vorbis"),
		"MP3":                     {0xff, 0xfb, 0x90},
		"empty":                   nil,
		"header is damaged":       file[:40],
		"middle of a page":        file[:len(file)-100],
		"joined end to end":       slices.Concat(file, file),
	} {
		if _, err := Parse(bad); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestDuration(t *testing.T) {
	for packet, want := range map[string]float64{"": 0, "\x18": 60, "\x61": 20, "\x80": 2.5, "\xfb\x06": 120, "\xfb\x07": 0, "\xfb": 0} {
		if got := Duration([]byte(packet)).Seconds() * 1000; got != want {
			t.Errorf("%q lasts %v ms, want %v", packet, got, want)
		}
	}
}
