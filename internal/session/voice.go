package session

import (
	"sync/atomic"

	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/wire"
)

// ConnectVoice joins a connection to its world's voice. It gives what takes the data of
// the client's voice frames, and what ends that. Both are nil on a server with no voice.
// signal reports whether the frames that follow are too urgent to wait for a tick.
type ConnectVoice func(user string, send func(data []byte)) (signal func(data []byte) (urgent bool), hangUp func())

// voiceLine is set while joining, before the reader goes on.
type voiceLine struct {
	signal func(data []byte) (urgent bool)
	hangUp func()
	// urgent is what signal last reported.
	urgent atomic.Bool
	// unpolled is set while the ticks leave every frame to the reader. It belongs to the world's goroutine.
	unpolled bool
}

func (s *Session) connectVoice(connect ConnectVoice) {
	if connect != nil {
		s.voice.signal, s.voice.hangUp = connect(s.User, func(data []byte) { s.send(wire.VoiceFrame(data)) })
	}
}

func (s *Session) signalVoice(data []byte) {
	if s.voice.signal == nil {
		s.send(wire.Warning(wire.Error{Code: step.CodeBadFrame, Message: "this server has no voice"}))
	} else {
		s.voice.urgent.Store(s.voice.signal(data))
	}
}

// poll reads the frames that were left for the tick. None is left while they are urgent.
func (s *Session) poll() {
	if s.poller == nil {
		return
	}
	if !s.voice.urgent.Load() {
		s.voice.unpolled = false
		s.poller.Poll(s.take)
	}
	// The poll, or the reader just before it, may have made them urgent.
	if s.voice.urgent.Load() && !s.voice.unpolled {
		s.voice.unpolled = true
		s.poller.StopPolling()
	}
}

func (v *voiceLine) end() {
	if v.hangUp != nil {
		v.hangUp()
	}
}

// features are those of the welcome that not every server has.
func (v *voiceLine) features() []string {
	if v.signal == nil {
		return nil
	}
	return []string{wire.Voice}
}
