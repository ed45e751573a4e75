package world

import (
	"maps"
	"slices"

	"github.com/gameserver/gameserver/internal/sim/wishes"
	"github.com/gameserver/gameserver/internal/step"
)

// VoiceRoom carries one world's sound, off the tick. No method may block.
type VoiceRoom interface {
	// Connect takes in a member's connection, as a [session.ConnectVoice].
	Connect(user string, send func(data []byte)) (signal func(data []byte) (urgent bool), hangUp func())
	// Set puts wishes in force, and Play then starts their sounds.
	Set(*wishes.Wishes)
	Play()
	// News takes the events for the plugins. After Retell it gives every voice.
	News() []step.Event
	Retell()
	Close()
}

// OpenVoice makes a world's room, which calls wake when it has news.
type OpenVoice func(kind, name string, wake func()) VoiceRoom

// voiceLink is a loop's side of its room.
type voiceLink struct {
	room VoiceRoom
	// wanted is what the room has, and unplayed is set until it has started those sounds.
	wanted   *wishes.Wishes
	unplayed bool
}

func openVoice(l *loop) {
	if l.voice.room != nil {
		return
	}
	wake := func() {
		l.tasks.add(nextTick, func(*loop) { l.news = append(l.news, func() { announceVoice(l) }) })
	}
	if l.env.OpenVoice == nil {
		l.voice.room = &silentRoom{loop: l, wake: wake}
	} else {
		l.voice.room = l.env.OpenVoice(l.ID.Kind, l.ID.Name, wake)
	}
}

func announceVoice(l *loop) {
	for _, event := range l.voice.room.News() {
		if l.engine.Plan.Hears(event.Name) {
			l.engine.Announce(event.Name, event.Data)
		}
	}
}

// follow is for a new engine, whose plugins may remember voices that have gone.
func (v *voiceLink) follow(l *loop) {
	if l.engine.Plan.Hears(step.HostVoice) {
		v.room.Retell()
	}
}

// restrict comes before a step's commit, so that no player sees a pause or a mute that is not in force.
func (v *voiceLink) restrict(wanted *wishes.Wishes) {
	if wanted != v.wanted {
		v.wanted, v.unplayed = wanted, true
		v.room.Set(wanted)
	}
}

// play comes after the state is sent, so that a sound follows its row.
func (v *voiceLink) play() {
	if v.unplayed {
		v.unplayed = false
		v.room.Play()
	}
}

// silentRoom is the room of a server with no voice, where every sound fails.
type silentRoom struct {
	loop   *loop
	wake   func()
	wanted *wishes.Wishes
	news   []step.Event
	warned bool
}

func (r *silentRoom) Connect(string, func([]byte)) (func([]byte) bool, func()) { return nil, nil }
func (r *silentRoom) Set(wanted *wishes.Wishes)                                { r.wanted = wanted }
func (r *silentRoom) Close()                                                   {}

func (r *silentRoom) Retell() { r.add(step.HostVoice, step.VoiceReport{All: true}) }

func (r *silentRoom) add(name string, data any) {
	if r.news = append(r.news, step.Event{Name: name, Data: mustJSON(data)}); len(r.news) == 1 {
		r.wake()
	}
}

func (r *silentRoom) Play() {
	for _, key := range slices.Sorted(maps.Keys(r.wanted.Sounds)) {
		for _, row := range r.wanted.Sounds[key] {
			r.add(step.VoiceEvent(row.Table), step.SoundReport{Key: key, Play: row.Value.Play, Reason: step.SoundFailed})
			if !r.warned {
				r.warned = true
				r.loop.log.Warn("sounds cannot be played, as the config has no webrtc", "table", row.Table)
			}
		}
	}
}

func (r *silentRoom) News() (news []step.Event) {
	news, r.news = r.news, nil
	return news
}
