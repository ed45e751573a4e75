package matchmaker

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/gameserver/gameserver/framework"
)

const (
	maxPlayers = 100
	maxRegions = 64
	maxRules   = 16
	maxRating  = 1e6

	maxLabelBytes = 512
)

type config struct {
	Kind     string `json:"kind"`
	Teams    int    `json:"teams"`
	TeamSize int    `json:"team_size"`
	// Parties is whether a party may enter.
	Parties bool         `json:"parties"`
	Rating  ratingConfig `json:"rating"`
	Rules   []rule       `json:"rules"`
	// Regions has the kind of world to play in, by region.
	Regions map[string]string `json:"regions"`
	// Latency is how much slower than a player's best region their match's may be.
	Latency tolerance `json:"latency"`

	Timeout   framework.Duration `json:"timeout"`
	Accept    framework.Duration `json:"accept"`
	Hold      framework.Duration `json:"hold"`
	MatchTime framework.Duration `json:"match_time"`
}

// A tolerance is a difference that is allowed at once, and grows by Widen each second.
type tolerance struct {
	Within float64 `json:"within"`
	Widen  float64 `json:"widen"`
}

func (t tolerance) allows(difference float64, waited time.Duration) bool {
	return math.Abs(difference) <= t.Within+t.Widen*waited.Seconds()
}

type ratingConfig struct {
	Initial float64 `json:"initial"`
	// K is the most that one result changes a rating by.
	K      float64 `json:"k"`
	Within float64 `json:"within"`
	Widen  float64 `json:"widen"`
}

// A rule wants a label to be equal, or with Within or Widen to be a number that is near.
type rule struct {
	Label  string  `json:"label"`
	Within float64 `json:"within"`
	Widen  float64 `json:"widen"`
	// For is the wait after which the rule is dropped, or 0 to keep it.
	For framework.Duration `json:"for"`
}

func (r rule) numeric() bool { return r.Within > 0 || r.Widen > 0 }

func defaultConfig() config {
	return config{
		Teams: 2, TeamSize: 1, Parties: true,
		Rating:  ratingConfig{Initial: 1500, K: 32, Within: 200, Widen: 100},
		Latency: tolerance{Within: 30, Widen: 10},
		Timeout: framework.Duration(10 * time.Minute), Hold: framework.Duration(time.Minute), MatchTime: framework.Duration(6 * time.Hour),
	}
}

func (c *config) check() error {
	errs := []error{
		framework.CheckRange("teams", c.Teams, 1, maxPlayers),
		framework.CheckRange("team_size", c.TeamSize, 1, maxPlayers/max(c.Teams, 1)),
		framework.CheckRange("rules", len(c.Rules), 0, maxRules),
		framework.CheckRange("regions", len(c.Regions), 0, maxRegions),
		framework.CheckRange("rating.initial", c.Rating.Initial, -maxRating, maxRating),
		framework.CheckRange("rating.k", c.Rating.K, 0, maxRating),
		tolerance{c.Rating.Within, c.Rating.Widen}.check("rating"),
		c.Latency.check("latency"),
		framework.CheckRange("timeout", time.Duration(c.Timeout), time.Second, 24*time.Hour),
		framework.CheckRange("accept", time.Duration(c.Accept), 0, 10*time.Minute),
		framework.CheckRange("hold", time.Duration(c.Hold), time.Second, time.Hour),
		framework.CheckRange("match_time", time.Duration(c.MatchTime), time.Duration(c.Hold), 365*24*time.Hour),
	}
	if (c.Kind == "") == (len(c.Regions) == 0) {
		errs = append(errs, framework.ConfigErrorf("kind", "give either the kind of world that matches are played in, or regions with a kind for each"))
	}
	for i, r := range c.Rules {
		path := "rules." + strconv.Itoa(i)
		if r.Label == "" {
			errs = append(errs, framework.ConfigErrorf(path, "a rule needs a label"))
		}
		errs = append(errs, tolerance{r.Within, r.Widen}.check(path), framework.CheckRange(path+".for", time.Duration(r.For), 0, 24*time.Hour))
	}
	return cmp.Or(errs...)
}

func (t tolerance) check(path string) error {
	if t.Within < 0 || t.Widen < 0 {
		return framework.ConfigErrorf(path, "within and widen cannot be below 0")
	}
	return nil
}

// kinds has the kind for each region, in the order of their names. With no regions, there is one with no name.
func (c *config) kinds() (regions, kinds []string) {
	if len(c.Regions) == 0 {
		return []string{""}, []string{c.Kind}
	}
	regions = slices.Sorted(maps.Keys(c.Regions))
	for _, region := range regions {
		kinds = append(kinds, c.Regions[region])
	}
	return regions, kinds
}

func (c *config) checkPreferences(p Preferences) error {
	if size := jsonSize(p.Labels); size > maxLabelBytes {
		return framework.Errorf("bad_input", "the labels take %d bytes, and the limit is %d", size, maxLabelBytes)
	}
	for _, r := range c.Rules {
		if _, err := number(p.Labels[r.Label]); r.numeric() && err != nil {
			return framework.Errorf("bad_input", "the label %q: %v", r.Label, err)
		}
	}
	return p.Check()
}

func number(label string) (float64, error) {
	n, err := strconv.ParseFloat(label, 64)
	if err != nil || math.IsNaN(n) || math.IsInf(n, 0) {
		return 0, fmt.Errorf("expected a number, found %q", label)
	}
	return n, nil
}
