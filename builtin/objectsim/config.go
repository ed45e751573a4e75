package objectsim

import (
	"slices"

	"github.com/gameserver/gameserver/framework"
)

const (
	maxObjects = 100_000
	// maxLength bounds lengths and speeds. A float32 resolves 0.01 up to here.
	maxLength = 100_000
	minRadius = 0.01
	// minPrecision keeps a rounded length well within the integers.
	minPrecision = 1e-6
	// defaultShares is how many players it takes to fill a world by default.
	defaultShares = 5
)

// What happens to a leaver's objects.
const (
	yield  = "yield"
	stay   = "stay"
	disown = "disown"
	remove = "remove"
)

type config struct {
	Width        float64 `json:"width"`
	Height       float64 `json:"height"`
	Radius       float64 `json:"radius"`
	MinSpeed     float64 `json:"min_speed"`
	MaxSpeed     float64 `json:"max_speed"`
	Restitution  float64 `json:"restitution"`
	MaxObjects   int     `json:"max_objects"`
	MaxPerPlayer *int    `json:"max_per_player"`
	OnLeave      string  `json:"on_leave"`
	Precision    float64 `json:"precision"`
	Durable      bool    `json:"durable"`
}

func readConfig(w *framework.World) (config, error) {
	c := config{Width: 1280, Height: 720, Radius: 25, MinSpeed: 90, MaxSpeed: 180, Restitution: 1, MaxObjects: 25, OnLeave: yield}
	if err := w.Config(&c); err != nil {
		return c, err
	}
	if c.MaxPerPlayer == nil {
		c.MaxPerPlayer = new(max(1, c.MaxObjects/defaultShares))
	}
	for _, setting := range []struct {
		name             string
		value, low, high float64
		why              string
	}{
		{"radius", c.Radius, minRadius, maxLength / 2, ""},
		{"width", c.Width, 2 * c.Radius, maxLength, " (at least twice the radius)"},
		{"height", c.Height, 2 * c.Radius, maxLength, " (at least twice the radius)"},
		{"min_speed", c.MinSpeed, 0, maxLength, ""},
		{"max_speed", c.MaxSpeed, c.MinSpeed, maxLength, " (at least min_speed)"},
		{"restitution", c.Restitution, 0, 1, ""},
		{"max_objects", float64(c.MaxObjects), 1, maxObjects, ""},
		{"max_per_player", float64(*c.MaxPerPlayer), 0, maxObjects, ""},
	} {
		if setting.value < setting.low || setting.value > setting.high {
			return c, framework.ConfigErrorf(setting.name, "must be from %g to %g%s", setting.low, setting.high, setting.why)
		}
	}
	switch {
	case c.Precision != 0 && (c.Precision < minPrecision || c.Precision > maxLength):
		return c, framework.ConfigErrorf("precision", "must be 0 (exact), or from %f to %d", minPrecision, maxLength)
	case !slices.Contains([]string{yield, stay, disown, remove}, c.OnLeave):
		return c, framework.ConfigErrorf("on_leave", "must be %s, %s, %s or %s", yield, stay, disown, remove)
	}
	return c, nil
}
