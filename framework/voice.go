package framework

import (
	"fmt"
	"slices"

	"github.com/gameserver/gameserver/internal/sim/guest"
	"github.com/gameserver/gameserver/internal/step"
)

// Voice is how a member's voice connection stands. Without one, it is zero.
type Voice struct {
	Connected bool `json:"connected"`
	Speaking  bool `json:"speaking"`
	// Consents is whether the player agrees to be recorded. Only they can set it.
	Consents bool `json:"consents"`
	// Recorded is whether what they say now goes into a recording.
	Recorded bool `json:"recorded"`
}

// Voices has a [Voice] for each player whose voice is connected, keyed by user.
type Voices struct{ rows[Voice] }

// NewVoices declares, in Setup, a hidden table that the server keeps up to date.
// The hook, which may be nil, runs after each change. A change that is undone
// within one tick is not seen.
func NewVoices(w *World, name string, changed func(user string, before, now Voice)) *Voices {
	table := newTable[Voice](w, step.Table{Name: name, Audience: step.Nobody}, nil)
	onHostEvent(w, step.HostVoice, func(report step.VoiceReport, quiet bool) {
		if report.All {
			for user := range table.All {
				if !slices.ContainsFunc(report.Voices, func(v step.VoiceState) bool { return v.User == user }) {
					report.Voices = append(report.Voices, step.VoiceState{User: user})
				}
			}
		}
		for _, v := range report.Voices {
			before, _ := table.Get(v.User)
			now := Voice{v.Connected, v.Speaking, v.Consents, v.Recorded}
			if now.Connected {
				table.Set(v.User, "", now)
			} else {
				table.Delete(v.User)
			}
			if now != before && changed != nil && !quiet {
				changed(v.User, before, now)
			}
		}
	})
	return &Voices{rows[Voice]{table}}
}

// onHostEvent is [Event.On] for a hook that keeps a table. If quiet is set, it must not run the plugin's code.
func onHostEvent[T any](w *World, name string, hook func(data T, quiet bool)) {
	if declared := w.guest().Declare(); !slices.Contains(declared.Subscribes, name) {
		declared.Subscribes = append(declared.Subscribes, name)
	}
	w.onNamed(step.Notify, name, func(item *step.Item) {
		var data T
		if err := decodeLoosely(name, item.Data, &data); err != nil {
			panic(err)
		}
		hook(data, item.Quiet)
	})
}

// memberRows is a hidden table of a role, whose rows are keyed by member and go when they leave.
type memberRows[T any] struct {
	world *World
	table *guest.Table[T]
}

func newMemberRows[T any](w *World, name string, role step.Role, keep step.Keep) memberRows[T] {
	table := newTable[T](w, step.Table{Name: name, Audience: step.Nobody, Role: role, Keep: keep}, nil)
	g := w.guest()
	g.Left = append(g.Left, func(user string) { table.Delete(user) })
	w.OnReady(func() { // A save may have the rows of those who have gone.
		for user := range table.All {
			if g.Member(user) == nil {
				table.Delete(user)
			}
		}
	})
	return memberRows[T]{w, table}
}

func (m memberRows[T]) set(user string, row T) {
	if m.world.guest().Member(user) != nil {
		m.table.Set(user, "", row)
	}
}

// Hears is whom one player hears.
type Hears struct {
	// Channel, unless empty, lets them hear everyone who has the same in this [Hearing].
	Channel string
	// Near are heard as well, each from where they stand.
	Near []string
	// Muted are not heard, whatever this or another plugin says.
	Muted []string
}

// Hearing decides who hears whom. The server sends a player no voice that no
// plugin lets them hear. It is not saved, so fill it in [World.OnReady].
type Hearing struct{ rows memberRows[step.HearingRow] }

// NewHearing declares a hearing in Setup. Its name must differ from the plugin's tables.
func NewHearing(w *World, name string) *Hearing {
	return &Hearing{newMemberRows[step.HearingRow](w, name, step.Hearing, "")}
}

// Set says whom a member hears, until they leave. For any other user it does nothing.
func (h *Hearing) Set(listener string, hears Hears) {
	h.rows.set(listener, step.HearingRow{Channel: hears.Channel, Near: hears.Near, Muted: hears.Muted})
}

// Of is what was last set for a member.
func (h *Hearing) Of(listener string) Hears {
	row, _ := h.rows.table.Get(listener)
	return Hears{row.Channel, row.Near, row.Muted}
}

// SpeechHooks follow one thing that a player says: Started, Ended, and then one
// of the other three. Any may be nil.
type SpeechHooks struct {
	Started, Ended func(user string)
	// Text gets the words. They are the player's, so treat them as typed text.
	Text func(user, text string)
	// Unclear means that no words were recognised, and Failed that the server
	// could not try: it has no recogniser, or that crashed or is too busy.
	Unclear, Failed func(user string)
}

// Ears turns the speech of chosen players into text. Each is told that they are
// listened to. It is saved with the world.
type Ears struct{ rows memberRows[step.ListeningRow] }

// NewEars declares ears in Setup. Their name must differ from the plugin's tables.
func NewEars(w *World, name string, hooks SpeechHooks) *Ears {
	e := &Ears{newMemberRows[step.ListeningRow](w, name, step.Listening, step.WithWorld)}
	plain := map[string]func(string){
		step.SpeechStarted: hooks.Started, step.SpeechEnded: hooks.Ended, step.SpeechUnclear: hooks.Unclear, step.SpeechFailed: hooks.Failed,
	}
	onHostEvent(w, step.VoiceEvent(e.rows.table.Name), func(report step.SpeechReport, quiet bool) {
		switch row, listening := e.rows.table.Get(report.User); {
		case quiet || !listening || row.Listen != report.Listen:
		case report.Stage == step.SpeechRecognized && hooks.Text != nil:
			hooks.Text(report.User, report.Text)
		case plain[report.Stage] != nil:
			plain[report.Stage](report.User)
		}
	})
	return e
}

// Listen takes in what a member says from now on, until they leave. Given
// phrases, the recogniser expects only those, which makes it far more accurate.
// Other phrases than before drop what was said and is not yet recognised.
// With over 1,000, or one of over 200 bytes, the command that is running fails,
// and any other hook panics.
func (e *Ears) Listen(user string, phrases ...string) {
	if len(phrases) > step.MaxPhrases || slices.ContainsFunc(phrases, func(p string) bool { return len(p) > step.MaxPhraseBytes }) {
		e.rows.world.guest().Refuse(fmt.Errorf("ears listen for at most %d phrases of %d bytes", step.MaxPhrases, step.MaxPhraseBytes))
		return
	}
	if row, listening := e.rows.table.Get(user); !listening || !slices.Equal(row.Phrases, phrases) {
		e.rows.set(user, step.ListeningRow{Listen: e.rows.world.NewID(), Phrases: phrases})
	}
}

// Stop undoes [Ears.Listen]. No hook runs for the user after it.
func (e *Ears) Stop(user string) { e.rows.table.Delete(user) }

// Listening reports whether a user is listened to.
func (e *Ears) Listening(user string) bool { return e.rows.table.Has(user) }

// Recorder asks the server to record players' microphones. It does so only if its
// config allows it, and only while the player consents: see [Voice]. It is
// saved with the world.
type Recorder struct{ rows memberRows[step.RecordingRow] }

// NewRecorder declares a recorder in Setup. Its name must differ from the plugin's tables.
func NewRecorder(w *World, name string) *Recorder {
	return &Recorder{newMemberRows[step.RecordingRow](w, name, step.Recording, step.WithWorld)}
}

// Record starts a member's recording, which ends when they leave. It leaves a pause alone.
func (r *Recorder) Record(user string) {
	if !r.rows.table.Has(user) {
		r.Resume(user)
	}
}

// Resume is [Recorder.Record], but also ends this recorder's pause.
func (r *Recorder) Resume(user string) { r.rows.set(user, step.RecordingRow{}) }

// Paused reports whether this recorder has paused a user's recording.
func (r *Recorder) Paused(user string) bool {
	row, _ := r.rows.table.Get(user)
	return row.Paused
}

// Pause keeps what a member says out of their recording, even if another plugin
// records them. It is in force before any player sees this step's state.
func (r *Recorder) Pause(user string) { r.rows.set(user, step.RecordingRow{Paused: true}) }

// Stop undoes [Recorder.Record] and [Recorder.Pause].
func (r *Recorder) Stop(user string) { r.rows.table.Delete(user) }
