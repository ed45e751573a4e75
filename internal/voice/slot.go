package voice

import (
	"time"

	"github.com/pion/rtp"
	"github.com/pion/webrtc/v4"
)

const (
	clockRate = 48_000
	// slotHold is how long a slot stays its source's after a packet.
	slotHold = 200 * time.Millisecond
	// maxLoss is the longest run of lost packets that a listener is shown as such.
	maxLoss = 5
)

// A source is a player's voice, or the row of a sound.
type source struct {
	User string `json:"user,omitempty"`
	// Near is set for a voice that is heard from where its player stands.
	Near  bool   `json:"near,omitempty"`
	Table string `json:"table,omitempty"`
	Key   string `json:"key,omitempty"`
}

func (s source) is(other source) bool {
	s.Near = other.Near
	return s == other
}

// A frame is one packet of a source.
type frame struct {
	payload []byte
	at      time.Time
	length  time.Duration
	// follows is set unless it begins a run. It then comes so many packets, and samples, after the one before.
	follows bool
	packets uint16
	samples uint32
	// rank lets it take the slot of a source with a lower one.
	rank int
}

func samplesIn(d time.Duration) uint32 { return uint32(d / time.Microsecond * clockRate / 1e6) }

// A slot is one track to a listener. Whatever it carries, the listener sees one unbroken stream.
type slot struct {
	track     *webrtc.TrackLocalStaticRTP
	source    source
	usedAt    time.Time
	length    time.Duration
	rank      int
	sequence  uint16
	timestamp uint32
}

// next numbers a frame. The sequence only ever advances, and by little, as encryption requires.
func (s *slot) next(from source, f *frame) rtp.Packet {
	idle := min(f.at.Sub(s.usedAt), time.Hour)
	follows := f.follows && s.source.is(from) && idle <= slotHold && f.packets <= maxLoss+1 && f.samples <= clockRate
	if follows {
		s.sequence, s.timestamp = s.sequence+f.packets, s.timestamp+f.samples
	} else {
		s.sequence, s.timestamp = s.sequence+1, s.timestamp+samplesIn(max(idle.Truncate(10*time.Millisecond), s.length))
	}
	s.usedAt, s.length, s.rank = f.at, f.length, f.rank
	return rtp.Packet{Header: rtp.Header{Version: 2, Marker: !follows, SequenceNumber: s.sequence, Timestamp: s.timestamp}, Payload: f.payload}
}
