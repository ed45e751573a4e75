package dialogue

import (
	"cmp"
	"fmt"

	"github.com/gameserver/gameserver/framework"
)

const maxFlowsSetting = 100_000

type config struct {
	Bundle string `json:"bundle"`
	// ClientScenes is nil only if the config lacks it.
	ClientScenes []string     `json:"client_scenes"`
	MaxFlows     int          `json:"max_flows"`
	MaxParked    int          `json:"max_parked"`
	ReplayPrompt bool         `json:"replay_prompt"`
	Live         []liveConfig `json:"live"`
}

func readConfig(w *framework.World) (config, *story, error) {
	c := config{MaxFlows: 256, MaxParked: 256}
	switch err := w.Config(&c); {
	case err != nil:
		return c, nil, err
	case c.Bundle == "":
		return c, nil, framework.ConfigErrorf("bundle", "must name a .patterc file")
	}
	if err := cmp.Or(
		framework.CheckRange("max_flows", c.MaxFlows, 1, maxFlowsSetting),
		framework.CheckRange("max_parked", c.MaxParked, 0, maxFlowsSetting),
	); err != nil {
		return c, nil, err
	}
	deployed, err := framework.Shared(w, "bundle", func() (*story, error) { return readStory(w, c.Bundle) })
	if err != nil {
		return c, nil, framework.ConfigErrorf("bundle", "%v", err)
	}
	if c.ClientScenes == nil {
		return c, nil, framework.ConfigErrorf("client_scenes",
			`must list the scenes that a client may open, and so replay at will: [] for none, or ["*"] for every scene and block`)
	}
	for i, entry := range c.ClientScenes {
		if _, ok := deployed.entrance(entry); !ok {
			return c, nil, framework.ConfigErrorf(fmt.Sprint("client_scenes.", i), "%s has no scene, or scene/block, with the address or id %q", c.Bundle, entry)
		}
	}
	return c, deployed, nil
}
