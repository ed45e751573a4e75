package worldtest

import (
	"maps"
	"slices"

	"github.com/gameserver/gameserver/internal/sim/wishes"
	"github.com/gameserver/gameserver/internal/step"
)

func (w *World) wishes() *wishes.Wishes { return w.engine.Wishes() }

// ConnectVoice connects the player's voice, as on a server that can record.
// It lasts until they disconnect or leave.
func (p *Player) ConnectVoice() { p.setVoice(func(*step.VoiceState) {}) }

// Consent gives or withdraws the player's consent to be recorded. It connects their voice.
func (p *Player) Consent(given bool) { p.setVoice(func(v *step.VoiceState) { v.Consents = given }) }

func (p *Player) setVoice(edit func(*step.VoiceState)) {
	p.world.t.Helper()
	p.voice.User, p.voice.Connected = p.user, true
	edit(&p.voice)
	p.world.hasVoice = true
	p.world.reportVoices()
	p.world.settle()
}

// reportVoices tells the plugins of every voice, if any has changed.
func (w *World) reportVoices() {
	if !w.hasVoice {
		return
	}
	wanted, report := w.wishes(), step.VoiceReport{All: true}
	for _, user := range slices.Sorted(maps.Keys(w.players)) {
		if v := w.players[user].voice; v.Connected {
			records, paused := wanted.Records(user)
			v.Recorded = v.Consents && records && !paused
			report.Voices = append(report.Voices, v)
		}
	}
	if !slices.Equal(report.Voices, w.voices) {
		w.voices = report.Voices
		w.engine.Announce(step.HostVoice, w.encode(report))
	}
}

// StartSpeaking connects the player's voice and has them begin to speak, which
// ends the interruptible sounds that they hear.
func (p *Player) StartSpeaking() {
	w := p.world
	w.t.Helper()
	wanted := w.wishes()
	w.endSounds(step.SoundInterrupted, p.user, func(row *wishes.Row[step.SoundRow]) bool {
		return row.Value.Interruptible && row.HeardBy(p.user)
	})
	p.reportSpeech(wanted, step.SpeechStarted, "")
	p.setVoice(func(v *step.VoiceState) { v.Speaking = true })
}

// StopSpeaking ends what the player says. Those who listen get the text as it is,
// whatever phrases they expect, or if it is empty hear that it was unclear.
func (p *Player) StopSpeaking(text string) {
	p.world.t.Helper()
	if text == "" {
		p.endSpeech(step.SpeechUnclear, "")
	} else {
		p.endSpeech(step.SpeechRecognized, text)
	}
}

// FailSpeech has the player say something on a server whose recogniser is missing or fails.
func (p *Player) FailSpeech() {
	p.world.t.Helper()
	p.StartSpeaking()
	p.endSpeech(step.SpeechFailed, "")
}

func (p *Player) endSpeech(stage, text string) {
	p.world.t.Helper()
	wanted := p.world.wishes()
	p.reportSpeech(wanted, step.SpeechEnded, "")
	p.setVoice(func(v *step.VoiceState) { v.Speaking = false })
	p.reportSpeech(wanted, stage, text)
	p.world.settle()
}

// Say is [Player.StartSpeaking], then [Player.StopSpeaking].
func (p *Player) Say(text string) {
	p.world.t.Helper()
	p.StartSpeaking()
	p.StopSpeaking(text)
}

func (p *Player) reportSpeech(wanted *wishes.Wishes, stage, text string) {
	w := p.world
	for _, row := range wanted.Listening[p.user] {
		w.engine.Announce(step.VoiceEvent(row.Table), w.encode(step.SpeechReport{User: p.user, Stage: stage, Text: text, Listen: row.Value.Listen}))
	}
}

// Hears lists, in order, the players whose connected voices this one may hear.
// They hear nobody until their own is connected.
func (p *Player) Hears() (users []string) {
	wanted := p.world.wishes()
	for user, other := range p.world.players {
		if hears, _ := wanted.Hears(p.user, user); hears && p.voice.Connected && other.voice.Connected {
			users = append(users, user)
		}
	}
	slices.Sort(users)
	return users
}

// ListenedTo reports whether a plugin listens to the player's speech.
func (p *Player) ListenedTo() bool { return len(p.world.wishes().Listening[p.user]) > 0 }

// Recorded reports whether what the player says now would be recorded.
func (p *Player) Recorded() bool {
	wanted, paused := p.world.wishes().Records(p.user)
	return p.voice.Consents && wanted && !paused
}

// FinishSounds lets every sound that does not loop play to its end. Until then, they all go on.
func (w *World) FinishSounds() {
	w.t.Helper()
	w.endSounds(step.SoundFinished, "", func(row *wishes.Row[step.SoundRow]) bool { return !row.Value.Loop })
	w.settle()
}

// FailSounds ends every sound as a server does that cannot play it.
func (w *World) FailSounds() {
	w.t.Helper()
	w.endSounds(step.SoundFailed, "", func(*wishes.Row[step.SoundRow]) bool { return true })
	w.settle()
}

func (w *World) endSounds(reason, by string, ends func(*wishes.Row[step.SoundRow]) bool) {
	sounds := w.wishes().Sounds
	for _, key := range slices.Sorted(maps.Keys(sounds)) {
		for _, row := range sounds[key] {
			if ends(&row) {
				w.engine.Announce(step.VoiceEvent(row.Table), w.encode(step.SoundReport{Key: key, Play: row.Value.Play, Reason: reason, By: by}))
			}
		}
	}
}
