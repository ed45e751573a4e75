package step

import (
	"cmp"
	"fmt"

	"github.com/gameserver/gameserver/internal/schema"
)

// The roles by which a plugin says what it wants of voice.
const (
	// Hearing rows are a [HearingRow] for each listener, keyed by user.
	Hearing Role = "hearing"
	// Listening rows are a [ListeningRow] for each user whose speech the plugin wants.
	Listening Role = "listening"
	// Sounds rows are a [SoundRow] for each sound that plays. A row with an owner is
	// heard by them and its grants, and any other by everyone.
	Sounds Role = "sounds"
	// Recording rows are a [RecordingRow] for each user to record, if they consent.
	Recording Role = "recording"
)

// HearingRow is whom one player hears.
type HearingRow struct {
	// Channel, unless empty, lets them hear all whose row in this table has the same.
	Channel string   `json:"channel"`
	Near    []string `json:"near"`
	// Muted are not heard, whatever any table says.
	Muted []string `json:"muted"`
}

// Place is a point in the world.
type Place struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
	Z float64 `json:"z"`
}

// ListeningRow asks for one player's speech.
type ListeningRow struct {
	// Listen is new each time that what was said before is to be forgotten.
	Listen string `json:"listen"`
	// Phrases, if any, are all that the player is expected to say.
	Phrases []string `json:"phrases"`
}

// SoundRow is what the host needs of a sound. It has a Clip or a Text.
type SoundRow struct {
	// Play is new each time that a key's sound is to start from its beginning.
	Play          string `json:"play"`
	Clip          string `json:"clip"`
	Text          string `json:"text"`
	Voice         string `json:"voice"`
	Loop          bool   `json:"loop"`
	Interruptible bool   `json:"interruptible"`
	// A sound with both reaches only those whom [Declaration.Positions] puts within Range of At.
	At    *Place  `json:"at"`
	Range float64 `json:"range"`
}

// RecordingRow asks that one player be recorded.
type RecordingRow struct {
	Paused bool `json:"paused"`
}

// Limits on voice.
const (
	// MaxVoicesHeard and MaxSoundsHeard are how many one player hears at a time.
	MaxVoicesHeard = 8
	MaxSoundsHeard = 8
	// MaxSounds is per table.
	MaxSounds      = 1024
	MaxSpokenBytes = 2000
	MaxPhrases     = 1000
	MaxPhraseBytes = 200
)

// HostVoice is the host's event with a [VoiceReport].
const HostVoice = "host.voice"

// VoiceEvent names the host's event for one table: a [SpeechReport] for a
// [Listening] table, and a [SoundReport] for a [Sounds] table.
func VoiceEvent(table string) string { return HostVoice + "." + table }

// VoiceReport gives the voices that have changed.
type VoiceReport struct {
	// All is set if nobody else's voice is connected.
	All    bool         `json:"all,omitempty"`
	Voices []VoiceState `json:"voices"`
}

// VoiceState is how one player's voice stands.
type VoiceState struct {
	User      string `json:"user"`
	Connected bool   `json:"connected,omitempty"`
	Speaking  bool   `json:"speaking,omitempty"`
	Consents  bool   `json:"consents,omitempty"`
	Recorded  bool   `json:"recorded,omitempty"`
}

// SpeechReport is one stage of what a player says.
type SpeechReport struct {
	User string `json:"user"`
	// Stage is [SpeechStarted], then [SpeechEnded], then one of the others.
	Stage string `json:"stage"`
	Text  string `json:"text,omitempty"`
	// Listen is that of the row under which it was said.
	Listen string `json:"listen,omitempty"`
}

// The stages of speech.
const (
	SpeechStarted    = "started"
	SpeechEnded      = "ended"
	SpeechRecognized = "recognized"
	SpeechUnclear    = "unclear"
	SpeechFailed     = "failed"
)

// SoundReport says that a sound has ended.
type SoundReport struct {
	Key    string `json:"key"`
	Play   string `json:"play"`
	Reason string `json:"reason"`
	// By is who interrupted it.
	By string `json:"by,omitempty"`
}

// The reasons why a sound ends.
const (
	SoundFinished    = "finished"
	SoundInterrupted = "interrupted"
	SoundFailed      = "failed"
)

// RowReader returns what unpacks the fields that T names from a table's rows.
func RowReader[T any](t *Table) (func(row []byte) T, error) {
	codec, err := schema.Compile[T]()
	if err != nil {
		return nil, err
	}
	projection, err := schema.Project(t.Schema, codec.Schema())
	if err != nil {
		return nil, fmt.Errorf("its rows do not fit the role %s: %w", cmp.Or(t.Role, "of positions"), err)
	}
	return func(row []byte) (value T) {
		codec.Unpack(projection.Append(nil, row), &value)
		return value
	}, nil
}

// validateRole takes a table whose schema is valid.
func (t *Table) validateRole() (err error) {
	switch t.Role {
	case "", Timers, Alarms, Jobs:
	case Hearing:
		_, err = RowReader[HearingRow](t)
	case Listening:
		_, err = RowReader[ListeningRow](t)
	case Sounds:
		_, err = RowReader[SoundRow](t)
	case Recording:
		_, err = RowReader[RecordingRow](t)
	default:
		err = fmt.Errorf("unknown role %q", t.Role)
	}
	return err
}
