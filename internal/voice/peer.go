package voice

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pion/webrtc/v4"

	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/voice/tapes"
)

const (
	maxSlots = step.MaxVoicesHeard + step.MaxSoundsHeard
	// inFlight is how long sound may take from a mouth to the server. A recording
	// leaves that much out as it starts or resumes, since it was said before.
	inFlight = 300 * time.Millisecond
	// tapeRetry is how long after a recording has failed another is tried.
	tapeRetry     = time.Minute
	gatherTimeout = 5 * time.Second
)

// status is what a client is told of its voice.
type status struct {
	// Slots says what each of the offer's tracks last carried.
	Slots []source `json:"slots"`
	flags
}

type flags struct {
	Listening bool `json:"listening"`
	Recording bool `json:"recording"`
	Muted     bool `json:"muted"`
	Consents  bool `json:"consents"`
	// Positions names the table by which the client pans.
	Positions string `json:"positions,omitempty"`
}

// A peer is one WebRTC connection.
type peer struct {
	line       *line
	id         uint64
	user       string
	connection *webrtc.PeerConnection
	// hasMicrophone is set by the first track. Any other is ignored.
	hasMicrophone, speaking, closed atomic.Bool

	mu    sync.Mutex
	slots []slot
	flags flags
	// told is set once the client has had a status.
	told bool
	// watchesMute is set while a call of recheckMute is due.
	watchesMute bool
	tape        *tapes.Tape
	// recordFrom is when packets begin to count, and retryAt when a failed tape may be replaced.
	recordFrom, retryAt time.Time
}

var (
	candidateLine = regexp.MustCompile(`(?m)^a=(candidate:|end-of-candidates).*\n?`)
	formatLine    = regexp.MustCompile(`(?m)^a=fmtp:[^\r\n]*`)
)

// newPeer returns a peer that waits for its client, and the answer to the offer.
func newPeer(l *line, offer *request) (_ *peer, answer string, err error) {
	sections := strings.Count(offer.Offer, "\nm=")
	if sections < 1 || sections > maxSlots || strings.Count(offer.Offer, "\nm=audio ") != sections {
		return nil, "", fmt.Errorf("it must have 1 to %d audio sections, and no other", maxSlots)
	}
	p := &peer{line: l, id: offer.ID, user: l.user, slots: make([]slot, sections)}
	p.connection, err = l.room.hub.newConnection(func() {
		l.refuse(p.id, step.Errorf(step.CodeBadInput, "a voice connection has at most %d streams", maxStreams))
		p.close()
	})
	if err != nil {
		return nil, "", err
	}
	l.room.hub.running.Add(1)
	p.connection.OnTrack(func(track *webrtc.TrackRemote, receiver *webrtc.RTPReceiver) {
		if !p.hasMicrophone.Swap(true) {
			newMicrophone(p, track, receiver).run()
		}
	})
	p.connection.OnConnectionStateChange(func(state webrtc.PeerConnectionState) {
		switch state {
		case webrtc.PeerConnectionStateConnected:
			l.room.admit(p)
		case webrtc.PeerConnectionStateFailed, webrtc.PeerConnectionStateClosed:
			if !p.closed.Load() {
				l.refuse(p.id, step.Errorf("unreachable", "no sound gets through to the server"))
			}
			p.close()
		default:
		}
	})
	// The client's addresses are learnt from its packets.
	if answer, err = p.negotiate(candidateLine.ReplaceAllString(offer.Offer, "")); err != nil {
		p.close()
		return nil, "", err
	}
	// This asks a silent microphone to send next to nothing, and any to send long packets,
	// since the server's cost is by the packet.
	return p, formatLine.ReplaceAllString(answer, "${0};usedtx=1\r\na=ptime:60"), nil
}

func (p *peer) negotiate(offer string) (answer string, err error) {
	if err := p.connection.SetRemoteDescription(webrtc.SessionDescription{Type: webrtc.SDPTypeOffer, SDP: offer}); err != nil {
		return "", err
	}
	for i := range p.slots {
		name := "slot" + strconv.Itoa(i)
		if p.slots[i].track, err = webrtc.NewTrackLocalStaticRTP(opus, name, name); err != nil {
			return "", err
		}
		if _, err := p.connection.AddTrack(p.slots[i].track); err != nil {
			return "", err
		}
	}
	description, err := p.connection.CreateAnswer(nil)
	if err != nil {
		return "", err
	}
	gathered := webrtc.GatheringCompletePromise(p.connection)
	if err := p.connection.SetLocalDescription(description); err != nil {
		return "", err
	}
	select {
	case <-gathered:
		return p.connection.LocalDescription().SDP, nil
	case <-time.After(gatherTimeout):
		return "", errors.New("the server's port did not answer")
	}
}

// close cuts the peer off at once, and does not block.
func (p *peer) close() {
	if p.closed.Swap(true) {
		return
	}
	room := p.line.room
	room.remove(p)
	p.refresh()
	go func() {
		defer room.hub.running.Done()
		_ = p.connection.Close() // nobody is left to tell
	}()
}

func (p *peer) state() step.VoiceState {
	p.mu.Lock()
	defer p.mu.Unlock()
	return step.VoiceState{User: p.user, Connected: true, Speaking: p.speaking.Load(), Consents: p.flags.Consents, Recorded: p.flags.Recording}
}

// refresh starts or stops the recording and tells the client how it stands. It
// reports whether the plugins should hear of a change.
func (p *peer) refresh() (changed bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	room, now := p.line.room, time.Now()
	current, consents := room.routes.Load(), p.line.consents.Load()
	live, wanted := current.peers[p.user] == p, attentionTo(p.user, current.Wishes)
	store := room.hub.options.Tapes
	records := live && consents && wanted.recorded && store != nil
	if p.tape == nil && records && !wanted.paused && now.After(p.retryAt) {
		p.tape = store.Begin(p.user, room.kind, room.name)
	}
	if p.tape != nil && (!records || p.tape.Stopped()) {
		if p.tape.Stopped() {
			p.retryAt = now.Add(tapeRetry)
		}
		p.tape.Close()
		p.tape = nil
	}
	next := flags{Listening: wanted.listened, Muted: room.hub.options.Muted(p.user), Consents: consents, Positions: current.Positions}
	if next.Recording = p.tape != nil && !wanted.paused && !next.Muted; next.Recording && !p.flags.Recording {
		p.recordFrom = now.Add(inFlight)
	}
	if next.Muted && live && !p.watchesMute {
		p.watchesMute = true
		time.AfterFunc(refreshInterval, p.recheckMute)
	}
	changed, stale := consents != p.flags.Consents || next.Recording != p.flags.Recording, next != p.flags || !p.told
	if p.flags = next; live && stale {
		p.tell()
	}
	return changed
}

// recheckMute lets a player whose microphone is closed learn that their mute has ended.
func (p *peer) recheckMute() {
	p.mu.Lock()
	p.watchesMute = false
	p.mu.Unlock()
	p.line.room.refresh(p)
}

// tell needs mu.
func (p *peer) tell() {
	s := status{flags: p.flags, Slots: make([]source, len(p.slots))}
	for i := range p.slots {
		s.Slots[i] = p.slots[i].source
	}
	p.told = true
	p.line.send(encode(reply{ID: p.id, Status: &s}))
}

func (p *peer) record(packet []byte, now time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.flags.Recording && now.After(p.recordFrom) {
		p.tape.Write(packet)
	}
}

// slotFor needs mu. It gives nil if all the slots for that sort of source are in use, and none at a lower rank.
func (p *peer) slotFor(from source, f *frame) *slot {
	voices := min(len(p.slots), step.MaxVoicesHeard)
	slots := p.slots[:voices]
	if from.User == "" {
		slots = p.slots[voices:]
	}
	for i := range slots {
		if s := &slots[i]; s.source.User == from.User && s.source.is(from) {
			return s
		}
	}
	var idlest, lowest *slot
	stale := f.at.Add(-slotHold)
	for i := range slots {
		if s := &slots[i]; s.usedAt.Before(stale) && (idlest == nil || s.usedAt.Before(idlest.usedAt)) {
			idlest = s
		} else if s.rank < f.rank && (lowest == nil || s.rank < lowest.rank) {
			lowest = s
		}
	}
	return cmp.Or(idlest, lowest)
}

// play sends the player a packet, and reports whether there was a slot for it.
func (p *peer) play(from source, f *frame) bool {
	p.mu.Lock()
	s := p.slotFor(from, f)
	if s == nil {
		p.mu.Unlock()
		return false
	}
	packet := s.next(from, f)
	if s.source != from {
		s.source = from
		p.tell()
	}
	p.mu.Unlock()
	_ = s.track.WriteRTP(&packet) // as if it were lost on its way
	return true
}
