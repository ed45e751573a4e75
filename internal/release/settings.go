package release

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/gameserver/gameserver/internal/runner"
	"github.com/gameserver/gameserver/internal/runner/settings"
	"github.com/gameserver/gameserver/internal/scrub"
	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/storage/archive"
)

const (
	// maxSettingsBytes bounds one version of a plugin's settings in a kind.
	maxSettingsBytes = 256 << 10
	// keptRevisions is how many versions can be gone back to.
	keptRevisions = 100
	// revisions has each [Revision] under its [revisionID].
	revisions = "settings"
)

func revisionsOf(kind, plugin string) string { return kind + "/" + plugin + "/" }

func revisionID(kind, plugin string, version int) string {
	return fmt.Sprintf("%s%010d", revisionsOf(kind, plugin), version)
}

// Settings is all that decides a plugin's config in a kind.
type Settings struct {
	Version  int             `json:"version" doc:"0 until the first change"`
	Schema   json.RawMessage `json:"schema,omitempty" doc:"A JSON Schema of the plugin's config"`
	Defaults json.RawMessage `json:"defaults,omitempty" doc:"The plugin's own values"`
	Config   json.RawMessage `json:"config" doc:"As the config file has it, with secrets masked"`
	Settings json.RawMessage `json:"settings" doc:"A JSON merge patch over the config"`
	Ignored  []string        `json:"ignored" doc:"Why some of the settings are not in force on this node"`
	History  []Revision      `json:"history" doc:"Newest first"`
}

func (m *Manager) checkConfigured(kind, plugin string) error {
	if _, err := m.options.Host.Kind(kind); err != nil {
		return err
	} else if !m.options.Fleet.Has(kind, plugin) {
		return step.Errorf(step.CodeNotFound, "kind %s has no plugin %.64q", kind, plugin)
	}
	return nil
}

// Settings describes those of a plugin in a kind.
func (m *Manager) Settings(ctx context.Context, kind, plugin string) (s Settings, err error) {
	if err := m.checkConfigured(kind, plugin); err != nil {
		return s, err
	}
	s = Settings{Settings: json.RawMessage("{}"), Ignored: []string{}, History: []Revision{}}
	if s.Config, err = m.options.Config(kind, plugin); err != nil {
		return s, err
	}
	k, _ := m.options.Host.Kind(kind)
	if described := k.Plan().Plugin(plugin).Config; described != nil {
		s.Schema, s.Defaults = described.Schema, json.RawMessage(m.options.Scrub(string(described.Defaults)))
	}
	for _, status := range m.options.Fleet.Statuses() {
		if status.Kind == kind && status.Name == plugin {
			for _, why := range status.Ignored {
				s.Ignored = append(s.Ignored, m.options.Scrub(why))
			}
		}
	}
	entries, err := m.options.Archive.Collection(revisions).List(ctx, archive.Page{Prefix: revisionsOf(kind, plugin), Reverse: true})
	for _, entry := range entries {
		var revision Revision
		if err := json.Unmarshal(entry.Body, &revision); err != nil {
			return s, fmt.Errorf("read the settings %s: %w", entry.ID, err)
		}
		s.History = append(s.History, revision)
	}
	if len(s.History) > 0 {
		s.Version, s.Settings = s.History[0].Version, s.History[0].Settings
	}
	return s, err
}

// Setting asks for a new version of a plugin's settings in a kind.
type Setting struct {
	Kind, Plugin string
	Settings     json.RawMessage
	// Replaces, unless nil, must be the current version.
	Replaces *int
	// By is the name of the admin token.
	By string
}

// Set has the plugin set up again with the settings, on every node, unless it refuses them on any.
func (m *Manager) Set(ctx context.Context, s Setting) error {
	if err := m.checkConfigured(s.Kind, s.Plugin); err != nil {
		return err
	}
	request := Request{Plugin: s.Plugin, Kind: s.Kind, Settings: map[string]json.RawMessage{s.Kind: s.Settings}, By: s.By}
	_, err := m.lead(ctx, &change{Request: request, source: runner.Same, replaces: s.Replaces})
	return err
}

// revise puts the change's settings in the next record, and gives what to store with it.
func (c *change) revise(next *Record) (postings []archive.Posting, _ error) {
	for kind, settings := range c.Settings {
		current := next.Kinds[kind].Revision.Version
		if c.replaces != nil && *c.replaces != current {
			return nil, step.Errorf(step.CodeConflict, "the settings are at version %d, not %d: read them again", current, *c.replaces)
		}
		revision := Revision{current + 1, time.Now().UTC(), c.By, settings}
		next.edit(kind, func(k *InKind) { k.Revision = revision })
		postings = append(postings, posting(revisions, revisionID(kind, c.Plugin, revision.Version), revision))
		if oldest := revision.Version - keptRevisions; oldest > 0 {
			postings = append(postings, archive.Posting{Queue: revisions, Message: archive.Message{ID: revisionID(kind, c.Plugin, oldest)}})
		}
	}
	return postings, nil
}

func (m *Manager) checkSettings(r Request) error {
	if r.Node != nil && len(r.Settings) > 0 {
		return step.Errorf(step.CodeBadInput, "settings are for every node, so they cannot go with a reload of one")
	}
	for kind, patch := range r.Settings {
		if err := cmp.Or(m.checkConfigured(kind, r.Plugin), checkPatch(patch)); err != nil {
			return err
		}
		config, err := m.options.Config(kind, r.Plugin)
		if err != nil {
			return err
		} else if path := settings.Covers(config, patch, scrub.Mask); path != nil {
			return step.Errorf(step.CodeBadInput, "config.%s comes from the environment, and may be a secret, which settings would show to every token", strings.Join(path, "."))
		}
	}
	return nil
}

func checkPatch(settings json.RawMessage) error {
	switch {
	case len(settings) > maxSettingsBytes:
		return step.Errorf(step.CodeBadInput, "a plugin's settings are at most %d bytes", maxSettingsBytes)
	case !bytes.HasPrefix(settings, []byte("{")):
		return step.Errorf(step.CodeBadInput, `"settings" must be an object`)
	case bytes.Contains(settings, []byte(`"`+scrub.Mask+`"`)):
		return step.Errorf(step.CodeBadInput, "the settings have a masked value, %s: leave it out to keep the config's", scrub.Mask)
	}
	return step.CheckJSON("the settings", settings)
}

// Earlier returns the settings of a version. Those of version 0 change nothing.
func (m *Manager) Earlier(ctx context.Context, kind, plugin string, version int) (json.RawMessage, error) {
	revision := Revision{Settings: json.RawMessage("{}")}
	if err := m.checkConfigured(kind, plugin); err != nil || version == 0 {
		return revision.Settings, err
	}
	found, err := m.options.Archive.Collection(revisions).Get(ctx, revisionID(kind, plugin, version), &revision)
	if err == nil && !found {
		err = step.Errorf(step.CodeNotFound, "there is no version %d of these settings; the last %d are kept", version, keptRevisions)
	}
	return revision.Settings, err
}
