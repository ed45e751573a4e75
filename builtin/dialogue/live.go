package dialogue

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/gameserver/gameserver/framework"
)

const (
	userSlot = "{user}"
	maxLive  = 4096
)

// liveConfig binds a property of the story to a row of another plugin.
type liveConfig struct {
	Ref   string `json:"ref"`
	Table string `json:"table"`
	Key   string `json:"key"`
	// Field is empty for whether the row exists. Entry is a key of a map in it.
	Field string `json:"field"`
	Entry string `json:"entry"`
	// Type is for a property that the story does not declare.
	Type string `json:"type"`
}

// liveProperty is a [liveConfig] that has been checked, and so has a Key and a Type.
type liveProperty struct {
	liveConfig
	// read gives nil for the story's default.
	read func(user string) any
}

func (p liveConfig) isPersonal() bool { return strings.Contains(p.Key, userSlot) }

// typeIn checks that a story can have the property live, and gives its type there.
func (p liveConfig) typeIn(s *story) (string, error) {
	switch info, err := s.Property(p.Ref); {
	case err != nil:
		return "", err
	case info.SetBy != "":
		return "", fmt.Errorf("%s sets %s, but a live property changes only in its table: use a game event there instead", info.SetBy, p.Ref)
	case info.Type == "" && p.Type == "":
		return "", fmt.Errorf("the story gives %s no type, so its entry needs a type: boolean, number, string or flags", p.Ref)
	case info.Type != "" && p.Type != "" && info.Type != p.Type:
		return "", fmt.Errorf("%s is of type %s in the story, and is read as %s", p.Ref, info.Type, p.Type)
	default:
		return cmp.Or(info.Type, p.Type), nil
	}
}

// checked fills in the defaults. An error comes with the config key at fault.
func (p liveConfig) checked(s *story) (_ liveConfig, key string, err error) {
	p.Key = cmp.Or(p.Key, userSlot)
	if p.Ref == "" {
		return p, "ref", errors.New(`must name a property of the story, such as "@world.coins"`)
	}
	switch p.Type, err = p.typeIn(s); {
	case err != nil:
		return p, "ref", err
	case p.Table == "":
		return p, "table", errors.New("must name another plugin's table, such as shop.purses")
	case strings.ContainsAny(strings.ReplaceAll(p.Key, userSlot, ""), "{}"):
		return p, "key", fmt.Errorf("%q has braces that are not those of %s", p.Key, userSlot)
	case p.Field == "" && (p.Type != "boolean" || p.Entry != ""):
		return p, "field", errors.New("must name a field: without one, a property is a boolean that says whether the row exists")
	}
	return p, "", nil
}

// bindLive declares the reading of the tables. Its result is keyed by full ref.
func bindLive(w *framework.World, s *story, configs []liveConfig) (map[string]liveProperty, error) {
	if len(configs) > maxLive {
		return nil, framework.ConfigErrorf("live", "may have at most %d entries", maxLive)
	}
	live, tables := map[string]liveProperty{}, readers{w, map[column]any{}}
	for i, given := range configs {
		fault := func(key string, err error) error {
			return framework.ConfigErrorf(fmt.Sprintf("live.%d.%s", i, key), "%v", err)
		}
		p, key, err := given.checked(s)
		if err != nil {
			return nil, fault(key, err)
		}
		ref := s.fullRef(p.Ref)
		if _, taken := live[ref]; taken {
			return nil, fault("ref", fmt.Errorf("%s is listed twice", p.Ref))
		}
		read := tables.source(p)
		if read == nil {
			return nil, fault("type", fmt.Errorf("%q is not boolean, number, string or flags", p.Type))
		}
		live[ref] = liveProperty{p, read}
	}
	return live, nil
}

// checkLive keeps a swap from taking a gate away from its table.
func (d *dialogue) checkLive(s *story) error {
	for _, given := range d.config.Live {
		if _, err := d.live[d.deployed.fullRef(given.Ref)].typeIn(s); err != nil {
			return fmt.Errorf("it does not fit the config's live properties: %w", err)
		}
	}
	return nil
}

// liveSources read the rows of the player whose flow is on the engine.
func (d *dialogue) liveSources() map[string]func() any {
	sources := make(map[string]func() any, len(d.live))
	for _, p := range d.live {
		sources[p.Ref] = func() any { return p.read(d.playing) }
	}
	return sources
}
