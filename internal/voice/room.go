package voice

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/gameserver/gameserver/internal/sim/wishes"
	"github.com/gameserver/gameserver/internal/step"
)

// maxSpeechNews is how many reports of speech may wait for a world that does not step.
const maxSpeechNews = 4096

// routes is all that forwarding needs to know. It never changes.
type routes struct {
	*wishes.Wishes
	// peers are those that are connected, by user.
	peers map[string]*peer
}

// Room is one world's voice. Its exported methods are for the world's goroutine, and do not block.
type Room struct {
	hub        *Hub
	kind, name string
	wake       func()
	ctx        context.Context
	cancel     context.CancelFunc
	routes     atomic.Pointer[routes]
	// played is the wishes as of [Room.Play], whose sounds' rows their hearers have been sent.
	played atomic.Pointer[wishes.Wishes]

	// mu is held to replace the routes. It may be taken before a peer's, and never after.
	mu     sync.Mutex
	sounds map[step.RowName]*playback
	news   []step.Event
	// changed has the users whose voices the plugins are yet to hear of, and retell asks for all.
	changed map[string]bool
	retell  bool
	// woken is set from a call of wake until the news is taken.
	woken bool
}

// Open makes a world's room. It calls wake, which must not block, when [Room.News]
// has something. [Room.Close] must follow, once every connection has hung up.
func (h *Hub) Open(kind, name string, wake func()) *Room {
	r := &Room{hub: h, kind: kind, name: name, wake: wake, sounds: map[step.RowName]*playback{}, changed: map[string]bool{}}
	r.ctx, r.cancel = context.WithCancel(h.ctx)
	r.routes.Store(&routes{&wishes.Wishes{}, map[string]*peer{}})
	return r
}

// Close ends the room's sounds, and the recognition of its speech.
func (r *Room) Close() { r.cancel() }

// Set puts the plugins' wishes in force, but starts no sound.
func (r *Room) Set(wanted *wishes.Wishes) {
	r.mu.Lock()
	defer r.mu.Unlock()
	old := r.routes.Load()
	r.routes.Store(&routes{wanted, old.peers})
	renamed := old.Positions != wanted.Positions
	if !renamed && len(old.Listening)+len(old.Recording)+len(wanted.Listening)+len(wanted.Recording) == 0 {
		return
	}
	for user, p := range old.peers {
		if (renamed || attentionTo(user, old.Wishes) != attentionTo(user, wanted)) && p.refresh() {
			r.noteChange(user)
		}
	}
}

// attention is what the plugins want of one microphone.
type attention struct{ listened, recorded, paused bool }

func attentionTo(user string, wanted *wishes.Wishes) attention {
	recorded, paused := wanted.Records(user)
	return attention{len(wanted.Listening[user]) > 0, recorded, paused}
}

// Retell has the next news give every voice, for plugins that may know of others.
func (r *Room) Retell() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.retell = true
	r.alert()
}

// News takes the events that wait for the plugins.
func (r *Room) News() []step.Event {
	r.mu.Lock()
	defer r.mu.Unlock()
	news, peers := r.news, r.routes.Load().peers
	if r.retell {
		for user := range peers {
			r.changed[user] = true
		}
	}
	if r.retell || len(r.changed) > 0 {
		report := step.VoiceReport{All: r.retell}
		for _, user := range slices.Sorted(maps.Keys(r.changed)) {
			state := step.VoiceState{User: user}
			if p := peers[user]; p != nil {
				state = p.state()
			}
			report.Voices = append(report.Voices, state)
		}
		news = slices.Insert(news, 0, event(step.HostVoice, report))
	}
	clear(r.changed)
	r.news, r.retell, r.woken = nil, false, false
	return news
}

func event(name string, data any) step.Event { return step.Event{Name: name, Data: encode(data)} }

func encode(value any) []byte {
	data, _ := json.Marshal(value) // these types always encode
	return data
}

// alert needs mu, as does noteChange.
func (r *Room) alert() {
	if !r.woken {
		r.woken = true
		r.wake()
	}
}

func (r *Room) noteChange(user string) {
	r.changed[user] = true
	r.alert()
}

// refresh brings a peer up to date with its player's consent, their mute and their recording.
func (r *Room) refresh(p *peer) {
	if p.refresh() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.noteChange(p.user)
	}
}

func (r *Room) setSpeaking(p *peer, speaking bool) {
	p.speaking.Store(speaking)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.noteChange(p.user); speaking {
		r.interrupt(p.user)
	}
}

func (r *Room) reportSpeech(table string, report step.SpeechReport) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.news) < maxSpeechNews {
		r.news = append(r.news, event(step.VoiceEvent(table), report))
		r.alert()
	}
}

// admit makes a peer its user's voice, in place of any other.
func (r *Room) admit(p *peer) {
	r.mu.Lock()
	old := r.routes.Load()
	if p.closed.Load() || old.peers[p.user] == p {
		r.mu.Unlock()
		return
	}
	replaced, peers := old.peers[p.user], maps.Clone(old.peers)
	peers[p.user] = p
	r.routes.Store(&routes{old.Wishes, peers})
	p.refresh()
	if r.noteChange(p.user); replaced == nil {
		r.hub.connections.Inc()
	}
	r.mu.Unlock()
	if replaced != nil {
		replaced.line.refuse(replaced.id, step.Errorf(step.CodeReplaced, "the player's voice has moved to another of their connections"))
		replaced.close()
	}
}

func (r *Room) remove(p *peer) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if old := r.routes.Load(); old.peers[p.user] == p {
		peers := maps.Clone(old.peers)
		delete(peers, p.user)
		r.routes.Store(&routes{old.Wishes, peers})
		r.noteChange(p.user)
		r.hub.connections.Dec()
	}
}

// complain counts and logs a failure, unless the room has closed.
func (r *Room) complain(of, message string, err error) {
	if r.ctx.Err() == nil {
		r.hub.failures.WithLabelValues(of).Inc()
		r.hub.complaints.Do(func() { r.hub.options.Logger.Warn(message, "kind", r.kind, "world", r.name, "error", err) })
	}
}
