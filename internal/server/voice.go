package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gameserver/gameserver/internal/config"
	"github.com/gameserver/gameserver/internal/config/yamlconf"
	"github.com/gameserver/gameserver/internal/host"
	"github.com/gameserver/gameserver/internal/sim/engine"
	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/voice"
	"github.com/gameserver/gameserver/internal/voice/clip"
	"github.com/gameserver/gameserver/internal/voice/custody"
	"github.com/gameserver/gameserver/internal/voice/speech"
	"github.com/gameserver/gameserver/internal/voice/tapes"
	"github.com/gameserver/gameserver/internal/world"
)

// voiceParts are nil unless the config has webrtc.
type voiceParts struct {
	hub *voice.Hub
	// recordings is there even if recording is off, so that earlier ones still expire and are erased.
	recordings *custody.Keeper
}

// openVoiceRecordings comes after the erasures, and before the admin API, which serves the recordings.
func (s *Server) openVoiceRecordings(ctx context.Context) (err error) {
	if s.config.WebRTC == nil {
		return nil
	}
	c := s.config.WebRTC.Recording
	s.voice.recordings, err = custody.Open(ctx, custody.Options{
		Dir:     c.Dir,
		Limits:  tapes.Limits{FileBytes: int64(c.MaxBytes), UserBytes: int64(c.MaxUserBytes), TotalBytes: int64(c.MaxTotalBytes), Age: c.MaxAge},
		Archive: s.archive, Logger: s.log, Erased: s.erasure.Concerns,
		Node: func() string { return cmp.Or(s.node.Address(), nodeName(s.config)) },
	})
	if err != nil {
		return fmt.Errorf("read the voice recordings: %w", err)
	}
	return nil
}

// startVoice comes after the admin API, which knows who is muted, and fills in the host's hook.
func (s *Server) startVoice(into *host.Options) error {
	c := s.config.WebRTC
	if c == nil {
		return nil
	}
	options, warnings, err := voiceOptions(s.config)
	if err != nil {
		return err
	}
	for _, warning := range warnings {
		s.log.Warn(warning)
	}
	if options.Muted, options.Logger, options.Metrics = s.adminAPI.VoiceMuted, s.log, s.metrics; c.Recording.Enabled {
		options.Tapes = s.voice.recordings.Tapes
	}
	if s.voice.hub, err = voice.Listen(options); err != nil {
		return err
	}
	s.log.Info("listening for voice", "address", s.voice.hub.Address())
	into.OpenVoice = func(kind, name string, wake func()) world.VoiceRoom { return s.voice.hub.Open(kind, name, wake) }
	return nil
}

func (v voiceParts) erase(ctx context.Context, users []string) error {
	if v.recordings == nil {
		return nil
	}
	return v.recordings.Erase(ctx, users)
}

// close gives up when ctx ends, as a world that is stuck never closes its room.
func (v voiceParts) close(ctx context.Context) {
	if v.hub != nil {
		closed := make(chan struct{})
		go func() {
			defer close(closed)
			v.hub.Close()
		}()
		_ = world.Await(ctx, closed)
	}
	if v.recordings != nil {
		v.recordings.Close()
	}
}

// voiceOptions reads the clips. A missing program is only a warning, since a game plays on without speech.
func voiceOptions(c config.Effective) (options voice.Options, warnings []string, err error) {
	if c.WebRTC == nil {
		return options, nil, nil
	}
	given, report := c.WebRTC.Speech, c.NewReport()
	options = voice.Options{Listen: c.WebRTC.Listen, Clips: map[string]clip.Clip{}, Speech: speech.Options{
		Recognize: given.Recognize, WithPhrases: given.WithPhrases, Voices: map[string][]string{"": given.Speak}, Encode: given.Encode,
		Dir: c.Dir(), Workers: given.Workers, Queue: given.Queue, Timeout: given.Timeout,
	}}
	maps.Copy(options.Speech.Voices, given.Voices)
	options.Advertise, _ = config.ParseAdvertise(c.WebRTC.Advertise) // it has been checked
	for _, id := range slices.Sorted(maps.Keys(c.WebRTC.Clips)) {
		file, err := c.ReadFile(c.WebRTC.Clips[id])
		if err == nil {
			options.Clips[id], err = clip.Parse(file)
		}
		if err != nil {
			report.Addf(yamlconf.Path{"webrtc", "clips", id}, "%v", err)
		}
	}
	advertised := c.WebRTC.Listen
	if address := options.Advertise.Addr(); address.IsValid() {
		advertised = options.Advertise.String()
	}
	if isLocal(advertised) && !isLocal(c.Listen) {
		warnings = append(warnings, fmt.Sprintf("players reach %s from other machines, but voice only from this one: set webrtc.listen and webrtc.advertise", c.Listen))
	}
	commands := slices.AppendSeq([][]string{given.Recognize}, maps.Values(options.Speech.Voices))
	if len(given.Speak)+len(given.Voices) > 0 {
		commands = append(commands, given.Encode)
	}
	for _, command := range commands {
		if len(command) > 0 && !canRun(command[0], c.Dir()) {
			warnings = append(warnings, fmt.Sprintf("webrtc.speech names the program %s, which is not installed, so the speech that needs it will fail", command[0]))
		}
	}
	return options, slices.Compact(slices.Sorted(slices.Values(warnings))), errors.Join(report.Err(), c.CheckVoiceRecordings())
}

// silentKinds warns of each kind whose plugins want voice on a server that has none.
func silentKinds(c config.Effective, kinds []*world.Kind) (warnings []string) {
	if c.WebRTC != nil {
		return nil
	}
	for _, k := range kinds {
		tables := k.Plan().Tables
		if i := slices.IndexFunc(tables, wantsVoice); i >= 0 {
			warnings = append(warnings, fmt.Sprintf("the players of kind %s will have no sound: the plugin %s uses voice, and the config has no webrtc", k.Name, tables[i].Plugin.Name))
		}
	}
	return warnings
}

func wantsVoice(t *engine.Table) bool {
	return t.Role == step.Hearing || t.Role == step.Listening || t.Role == step.Sounds || t.Role == step.Recording
}

func isLocal(address string) bool {
	name, _, _ := net.SplitHostPort(address)
	return name == "localhost" || net.ParseIP(name).IsLoopback()
}

func canRun(program, dir string) bool {
	if dir != "" && !filepath.IsAbs(program) && strings.Contains(filepath.ToSlash(program), "/") {
		program = filepath.Join(dir, program)
	}
	_, err := exec.LookPath(program)
	return err == nil
}
