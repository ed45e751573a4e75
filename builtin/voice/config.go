package voice

import (
	"slices"

	"github.com/gameserver/gameserver/framework"
)

// The values of the config's hear.
const (
	everyone   = "everyone"
	byDistance = "distance"
	byTeam     = "team"
	byParty    = "party"
)

const maxRoomSize = 1024

type config struct {
	Hear      string  `json:"hear"`
	Range     float64 `json:"range"`
	Positions string  `json:"positions"`
	RoomSize  int     `json:"room_size"`
	// Mutes is where players' mutes are saved.
	Mutes framework.Persistence `json:"mutes"`
}

func readConfig(w *framework.World) (config, error) {
	c := config{Hear: everyone, Range: 20, RoomSize: 256, Mutes: framework.Saved}
	switch err := w.Config(&c); {
	case err != nil:
		return c, err
	case !slices.Contains([]string{everyone, byDistance, byTeam, byParty}, c.Hear):
		return c, framework.ConfigErrorf("hear", "must be everyone, distance, team or party, not %q", c.Hear)
	case c.Range <= 0:
		return c, framework.ConfigErrorf("range", "must be above 0")
	case c.RoomSize < 2 || c.RoomSize > maxRoomSize:
		return c, framework.ConfigErrorf("room_size", "must be from 2 to %d", maxRoomSize)
	case c.Mutes != framework.Saved && c.Mutes != framework.Profile:
		return c, framework.ConfigErrorf("mutes", "must be world or profile, not %q", c.Mutes)
	}
	return c, nil
}
