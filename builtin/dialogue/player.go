package dialogue

import (
	"math/rand/v2"
	"strconv"

	"github.com/gameserver/gameserver/framework"
)

const (
	maxNameBytes   = 128
	maxLocaleBytes = 64
)

// playerRow is keyed by user id.
type playerRow struct {
	// Locale is as the player asked, since a later bundle may have a nearer match.
	Locale   string `json:"locale"`
	Captions bool   `json:"captions"`
	// Open and Parked count the player's rows in those tables.
	Open   int `json:"open"`
	Parked int `json:"parked"`
	// Seed counts up with each flow opened, so what one player draws does not
	// depend on what others do.
	Seed uint32 `json:"seed" game:"private"`
}

// player is a copy of a member's row, for the length of one hook.
type player struct {
	playerRow
	user string
	// isClient is whether the player made the call, and not a plugin or operator.
	isClient bool
}

// player does not rely on the join hook: the plugin may be newer than the save.
func (d *dialogue) player(user string) *player {
	row, known := d.players.Get(user)
	if !known {
		row = playerRow{Captions: true, Seed: d.world.Rand().Uint32()}
	}
	return &player{playerRow: row, user: user}
}

func (d *dialogue) keepPlayer(p *player) { d.players.SetOwned(p.user, p.user, p.playerRow) }

func (d *dialogue) caller(c framework.Call) (*player, error) {
	if _, member := d.world.Player(c.User); !member {
		return nil, framework.Errorf("not_found", "a flow belongs to a player: call for a member of this world")
	}
	p := d.player(c.User)
	p.isClient = c.By == framework.ByPlayer
	return p, nil
}

func (d *dialogue) join(member framework.Player) {
	p := d.player(member.User)
	// Join data is for every plugin, so what does not fit is no reason to refuse.
	var wanted Settings
	if member.Data(&wanted) == nil {
		_, _ = d.configure(p, wanted)
	}
	d.keepPlayer(p)
}

func (d *dialogue) configure(p *player, in Settings) (Settings, error) {
	if len(in.Locale) > maxLocaleBytes {
		return Settings{}, framework.Errorf("bad_input", "input.locale: expected a language tag of at most %d bytes", maxLocaleBytes)
	}
	if in.Locale != "" {
		p.Locale = in.Locale
	}
	if in.Captions != nil {
		p.Captions = *in.Captions
	}
	locale, _ := d.story.MatchLocale(p.Locale)
	return Settings{Locale: locale, Captions: &p.Captions}, nil
}

func (p *player) takeSeed() *uint32 {
	p.Seed++
	return new(uint32(rand.NewPCG(uint64(p.Seed), 0).Uint64()))
}

// key starts with the length of the user id, so no two players' keys are alike.
func (p *player) key(flow string) string {
	return strconv.Itoa(len(p.user)) + ":" + p.user + ":" + flow
}

func checkName(field, name string) error {
	if name == "" || len(name) > maxNameBytes {
		return framework.Errorf("bad_input", "input.%s: expected a name of 1 to %d bytes", field, maxNameBytes)
	}
	return nil
}
