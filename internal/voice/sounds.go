package voice

import (
	"context"
	"fmt"
	"time"

	"github.com/gameserver/gameserver/internal/backoff"
	"github.com/gameserver/gameserver/internal/sim/wishes"
	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/voice/clip"
)

// A playback is one play of a sound's row. It stays, when over, until the row goes.
type playback struct {
	name step.RowName
	play string
	// ctx ends with the playback.
	ctx  context.Context
	stop context.CancelFunc
}

// row gives nil if the plugin has stopped or replaced the sound.
func (p *playback) row(wanted *wishes.Wishes) *wishes.Row[step.SoundRow] {
	if row := wanted.Sounds.Find(p.name.Table, p.name.Key); row != nil && row.Value.Play == p.play {
		return row
	}
	return nil
}

// Play starts and stops sounds, as last set. Their rows should be on their way to the players.
func (r *Room) Play() {
	r.mu.Lock()
	defer r.mu.Unlock()
	wanted := r.routes.Load().Wishes
	r.played.Store(wanted)
	for name, p := range r.sounds {
		if p.row(wanted) == nil {
			p.stop()
			delete(r.sounds, name)
		}
	}
	for key, rows := range wanted.Sounds {
		for _, row := range rows {
			if name := (step.RowName{Table: row.Table, Key: key}); r.sounds[name] == nil {
				ctx, stop := context.WithCancel(r.ctx)
				p := &playback{name, row.Value.Play, ctx, stop}
				r.sounds[name] = p
				tooMany := len(r.sounds) > maxRoomSounds
				r.hub.running.Go(func() { r.perform(p, row, tooMany) })
			}
		}
	}
}

// maxRoomSounds bounds a plugin that writes its rows without the framework.
const maxRoomSounds = 4 * step.MaxSounds

func (r *Room) perform(p *playback, row wishes.Row[step.SoundRow], tooMany bool) {
	var sound clip.Clip
	err := fmt.Errorf("a world plays at most %d sounds", maxRoomSounds)
	if !tooMany {
		sound, err = r.soundOf(p.ctx, &row)
	}
	reason := step.SoundFinished
	if err == nil {
		r.stream(p, sound)
	} else if reason = step.SoundFailed; p.ctx.Err() == nil {
		r.complain("sound", "could not play a sound of "+row.Table, err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.end(p, reason, "")
}

func (r *Room) soundOf(ctx context.Context, row *wishes.Row[step.SoundRow]) (clip.Clip, error) {
	if id := row.Value.Clip; id != "" {
		if sound := r.hub.options.Clips[id]; sound != nil {
			return sound, nil
		}
		return nil, fmt.Errorf("webrtc.clips has no %.64q", id)
	} else if len(row.Value.Text) > step.MaxSpokenBytes {
		return nil, fmt.Errorf("a text to speak has at most %d bytes", step.MaxSpokenBytes)
	}
	// What is said to one player waits only for what else is said to them.
	owner := "world " + r.kind + "/" + r.name
	if len(row.To) > 0 {
		owner = "user " + row.To[0]
	}
	var sound clip.Clip
	failure := make(chan error, 1)
	err := r.hub.speech.Speak(ctx, owner, row.Value.Voice, row.Value.Text, func(spoken clip.Clip, err error) {
		sound = spoken
		failure <- err
	})
	if err == nil {
		err = <-failure
	}
	return sound, err
}

// stream sends a sound in real time, to whoever is to hear it at each moment.
func (r *Room) stream(p *playback, sound clip.Clip) {
	from, f, due := source{Table: p.name.Table, Key: p.name.Key}, frame{packets: 1}, time.Now()
	for i := 0; backoff.Pause(p.ctx, time.Until(due)); i++ {
		current := r.routes.Load()
		row, played := p.row(current.Wishes), p.row(r.played.Load())
		if row == nil || played == nil || i >= len(sound) && !row.Value.Loop {
			return
		}
		f.follows, f.samples, f.rank = i > 0, samplesIn(f.length), rankOf(row)
		f.payload, f.at = sound[i%len(sound)], time.Now()
		f.length = clip.Duration(f.payload)
		if due = due.Add(f.length); f.at.Sub(due) > time.Second { // The server stood still.
			due = f.at
		}
		sent := 0
		for _, user := range played.Hearers {
			if listener := current.peers[user]; listener != nil && row.HeardBy(user) && listener.play(from, &f) {
				sent++
			}
		}
		r.hub.packets.Add(float64(sent))
	}
}

// rankOf puts first a sound that names its listeners, then speech, and then one that does not loop.
func rankOf(row *wishes.Row[step.SoundRow]) (rank int) {
	for _, matters := range [...]bool{len(row.To) > 0, row.Value.Text != "", !row.Value.Loop} {
		if rank *= 2; matters {
			rank++
		}
	}
	return rank
}

// interrupt needs mu, as does end.
func (r *Room) interrupt(user string) {
	wanted := r.routes.Load().Wishes
	for _, p := range r.sounds {
		if row := p.row(wanted); row != nil && row.Value.Interruptible && row.HeardBy(user) {
			r.end(p, step.SoundInterrupted, user)
		}
	}
}

func (r *Room) end(p *playback, reason, by string) {
	if p.ctx.Err() == nil {
		p.stop()
		r.news = append(r.news, event(step.VoiceEvent(p.name.Table), step.SoundReport{Key: p.name.Key, Play: p.play, Reason: reason, By: by}))
		r.alert()
	}
}
