package visibility

import (
	"cmp"
	"fmt"
	"time"

	"github.com/gameserver/gameserver/framework"
)

const (
	maxRefreshTicks = 1000
	maxGrace        = 24 * time.Hour
)

type config struct {
	Radius       float64       `json:"radius"`
	Margin       float64       `json:"margin"`
	MinDistance  float64       `json:"min_distance"`
	MaxDistance  *float64      `json:"max_distance"`
	RefreshTicks uint64        `json:"refresh_ticks"`
	Tables       []tableConfig `json:"tables"`
	Streaming    *streaming    `json:"streaming"`
}

type tableConfig struct {
	Name      string   `json:"name"`
	Followers []string `json:"followers"`
	SwapYZ    bool     `json:"swap_yz"`
}

type streaming struct {
	Preload *float64            `json:"preload"`
	Grace   *framework.Duration `json:"grace"`
}

func (c *config) preload() float64 {
	if c.Streaming == nil {
		return 0
	}
	return valueOr(c.Streaming.Preload, 24)
}

func (c *config) grace() time.Duration {
	if c.Streaming == nil {
		return 0
	}
	return time.Duration(valueOr(c.Streaming.Grace, framework.Duration(5*time.Second)))
}

func valueOr[T any](given *T, fallback T) T {
	if given == nil {
		return fallback
	}
	return *given
}

func readConfig(w *framework.World) (config, error) {
	c := config{Radius: 100, Margin: 8, RefreshTicks: 1}
	if err := w.Config(&c); err != nil {
		return c, err
	}
	if c.Tables == nil {
		c.Tables = []tableConfig{{Name: "motion.bodies"}}
	}
	negative := firstNegative(
		length{"radius", &c.Radius}, length{"margin", &c.Margin}, length{"min_distance", &c.MinDistance},
		length{"max_distance", c.MaxDistance}, length{"streaming.preload", new(c.preload())},
	)
	switch {
	case negative != "":
		return c, framework.ConfigErrorf(negative, "must not be negative")
	case c.MaxDistance != nil && *c.MaxDistance < c.MinDistance:
		return c, framework.ConfigErrorf("max_distance", "must be at least min_distance, which is %g", c.MinDistance)
	}
	return c, cmp.Or(
		framework.CheckRange("refresh_ticks", c.RefreshTicks, 1, maxRefreshTicks),
		framework.CheckRange("streaming.grace", c.grace(), 0, maxGrace),
		checkTables(c.Tables),
	)
}

func checkTables(tables []tableConfig) error {
	if len(tables) == 0 {
		return framework.ConfigErrorf("tables", "must name at least one table")
	}
	listed := map[string]bool{}
	for i, table := range tables {
		for j, name := range append([]string{table.Name}, table.Followers...) {
			path := fmt.Sprintf("tables.%d.name", i)
			if j > 0 {
				path = fmt.Sprintf("tables.%d.followers.%d", i, j-1)
			}
			switch {
			case name == "":
				return framework.ConfigErrorf(path, "must name a table, such as motion.bodies")
			case listed[name]:
				return framework.ConfigErrorf(path, "%s is listed twice", name)
			}
			listed[name] = true
		}
	}
	return nil
}

// A length is a named distance, which may be unset.
type length struct {
	name  string
	value *float64
}

// firstNegative returns the name of a length below zero, or "".
func firstNegative(lengths ...length) string {
	for _, l := range lengths {
		if valueOr(l.value, 0) < 0 {
			return l.name
		}
	}
	return ""
}
