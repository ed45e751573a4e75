package leaderboard

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/gameserver/gameserver/framework"
)

const (
	maxKeep    = 400
	maxGrace   = 24 * time.Hour
	maxRewards = 100
	// maxRows is the most that a table holds.
	maxRows = 10_000_000
)

type config struct {
	// Operator is "best", "set" or "add".
	Operator string `json:"operator"`
	// Order is "descending" or "ascending".
	Order string             `json:"order"`
	Reset framework.Calendar `json:"reset"`
	// Grace is how long a period that has ended takes scores that were made in it.
	Grace framework.Duration `json:"grace"`
	// Keep is how many earlier periods can be read.
	Keep       int      `json:"keep"`
	MaxRecords int      `json:"max_records"`
	Rewards    []reward `json:"rewards"`
}

// A reward is mailed to each of the ranks From to To.
type reward struct {
	From    int                                          `json:"from"`
	To      int                                          `json:"to"`
	Command framework.Command[json.RawMessage, struct{}] `json:"command"`
	Input   json.RawMessage                              `json:"input,omitempty"`
}

func readConfig(w *framework.World) (config, error) {
	c := config{Operator: "best", Order: "descending", Grace: framework.Duration(30 * time.Second), Keep: 3, MaxRecords: maxRows / 2}
	switch err := w.Config(&c); {
	case err != nil:
		return c, err
	case c.Operator != "best" && c.Operator != "set" && c.Operator != "add":
		return c, framework.ConfigErrorf("operator", "expected best, set or add, found %.40q", c.Operator)
	case c.Order != "descending" && c.Order != "ascending":
		return c, framework.ConfigErrorf("order", "expected descending or ascending, found %.40q", c.Order)
	case len(c.Rewards) > maxRewards:
		return c, framework.ConfigErrorf("rewards", "there may be at most %d", maxRewards)
	}
	if err := cmp.Or(
		framework.CheckRange("grace", time.Duration(c.Grace), 0, maxGrace),
		framework.CheckRange("keep", c.Keep, 0, maxKeep),
		framework.CheckRange("max_records", c.MaxRecords, 1, maxRows),
	); err != nil {
		return c, err
	}
	for i, r := range c.Rewards {
		switch at := fmt.Sprint("rewards.", i); {
		case r.From < 1 || r.To < r.From:
			return c, framework.ConfigErrorf(at, "needs the ranks from and to, with 1 <= from <= to")
		case !strings.Contains(string(r.Command), "."):
			return c, framework.ConfigErrorf(at, "needs the full name of a command to mail, such as inventory.give")
		case r.Input == nil:
			c.Rewards[i].Input = json.RawMessage("{}")
		}
		r.Command.RequireMail(w)
	}
	return c, nil
}
