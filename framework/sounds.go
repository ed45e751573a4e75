package framework

import (
	"slices"

	"github.com/gameserver/gameserver/internal/sim/guest"
	"github.com/gameserver/gameserver/internal/step"
)

// Sound is a clip to play, or a text to speak.
type Sound struct {
	// Clip is an id from the config's webrtc.clips.
	Clip string
	// Text has at most 2,000 bytes. Voice is one of webrtc.speech.voices, or empty for the usual one.
	Text  string
	Voice string
	// To is who hears it, or empty for everyone.
	To []string
	// At is where it comes from, if from anywhere. Clients fade it out towards
	// Range, or if that is 0 towards a range of their own. With a Range, it and its row
	// reach only the players who stand within it: see [UsePositions].
	At    *Place
	Range float64
	// Loop repeats it until it is stopped.
	Loop bool
	// Interruptible ends it when anyone who hears it starts to speak.
	Interruptible bool
}

// SoundEnd says why a sound has ended. With its zero value, it played to its end.
type SoundEnd struct {
	// InterruptedBy is the user who talked over it.
	InterruptedBy string
	// Failed is set if it could not be played, as on a server with no voice. The server's log says why.
	Failed bool
}

// Sounds plays one sound for each key. It is a table, whose rows go to those who
// hear them before the sound does, so a client can show a text as a caption.
// It is not saved, so start a sound that should always play in [World.OnReady],
// unless it is [Sounds.Playing] already.
type Sounds struct {
	world *World
	table *guest.Table[step.SoundRow]
}

// NewSounds declares, in Setup, the table "plugin.name". The hook, which may be nil,
// runs when a sound ends, unless the plugin stopped or replaced it.
func NewSounds(w *World, name string, ended func(key string, end SoundEnd)) *Sounds {
	s := &Sounds{w, newTable[step.SoundRow](w, step.Table{Name: name, Role: step.Sounds}, nil)}
	onHostEvent(w, step.VoiceEvent(s.table.Name), func(report step.SoundReport, quiet bool) {
		if row, ok := s.table.Get(report.Key); !ok || row.Play != report.Play {
			return
		}
		if s.table.Delete(report.Key); ended != nil && !quiet {
			ended(report.Key, SoundEnd{report.By, report.Reason == step.SoundFailed})
		}
	})
	g := w.guest()
	g.Left = append(g.Left, func(left string) {
		for key := range s.table.All {
			if to := s.audience(key); slices.Contains(to, left) {
				if to = slices.DeleteFunc(to, func(user string) bool { return user == left }); len(to) == 0 {
					s.table.Delete(key)
				} else {
					s.table.SetAccess(key, to[0], to[1:])
				}
			}
		}
	})
	return s
}

// audience is empty for a sound that everyone hears.
func (s *Sounds) audience(key string) []string {
	owner, grants := s.table.Access(key)
	if owner == "" {
		return nil
	}
	return append([]string{owner}, grants...)
}

// Play starts a sound, in place of any with the same key. It stops once all
// whom To names have left. The error is "bad_input", "not_member" if To names no
// member, or "too_many_sounds" if a player would be named by over 8 of the table's,
// or the table would have over 1,024.
func (s *Sounds) Play(key string, sound Sound) error {
	if (sound.Clip == "") == (sound.Text == "") || len(sound.Text) > step.MaxSpokenBytes || sound.Range < 0 || len(sound.To) > step.MaxGrants {
		return Errorf(step.CodeBadInput, "a sound has either a clip or a text of at most %d bytes, no negative range, and at most %d listeners by name",
			step.MaxSpokenBytes, step.MaxGrants)
	}
	to := slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(sound.To))), func(user string) bool { return s.world.guest().Member(user) == nil })
	if len(to) == 0 && len(sound.To) > 0 {
		return Errorf(step.CodeNotMember, "nobody whom the sound is for is in the world")
	}
	if !s.hasRoom(key, to) {
		return Errorf("too_many_sounds", "at most %d sounds are for one player, and at most %d play", step.MaxSoundsHeard, step.MaxSounds)
	}
	row := step.SoundRow{Play: s.world.NewID(), Clip: sound.Clip, Text: sound.Text, Voice: sound.Voice, Loop: sound.Loop, Interruptible: sound.Interruptible}
	row.At, row.Range = (*step.Place)(sound.At), sound.Range
	s.table.Set(key, "", row)
	if len(to) == 0 {
		s.table.SetAccess(key, "", nil)
	} else {
		s.table.SetAccess(key, to[0], to[1:])
	}
	return nil
}

// hasRoom counts no public sound against a player, since it may be far from them.
func (s *Sounds) hasRoom(key string, to []string) bool {
	others, most, private := 0, 0, map[string]int{}
	for other := range s.table.All {
		if other == key {
			continue
		}
		others++
		for _, user := range s.audience(other) {
			if _, named := slices.BinarySearch(to, user); named {
				private[user]++
				most = max(most, private[user])
			}
		}
	}
	return others < step.MaxSounds && most < step.MaxSoundsHeard
}

// Move changes where a sound comes from, and reports whether it is playing.
func (s *Sounds) Move(key string, at Place) bool {
	row, playing := s.table.Get(key)
	if row.At = (*step.Place)(&at); playing {
		s.table.Set(key, "", row)
	}
	return playing
}

// Stop ends a sound, and reports whether it was playing.
func (s *Sounds) Stop(key string) bool { return s.table.Delete(key) }

// Playing reports whether a sound has been started and has not ended.
func (s *Sounds) Playing(key string) bool { return s.table.Has(key) }
