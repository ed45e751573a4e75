package dialogue

import (
	"fmt"

	"github.com/gameserver/gameserver/framework"
)

const maxFlowsSetting = 100_000

type config struct {
	Bundle string `json:"bundle"`
	// ClientScenes is nil for all scenes, and empty for none.
	ClientScenes []string `json:"client_scenes"`
	MaxFlows     int      `json:"max_flows"`
	MaxParked    int      `json:"max_parked"`
	ReplayPrompt bool     `json:"replay_prompt"`
}

func readConfig(w *framework.World) (config, *story, error) {
	c := config{MaxFlows: 256, MaxParked: 256}
	switch err := w.Config(&c); {
	case err != nil:
		return c, nil, err
	case c.Bundle == "":
		return c, nil, framework.ConfigErrorf("bundle", "must name a .patterc file")
	case c.MaxFlows < 1 || c.MaxFlows > maxFlowsSetting:
		return c, nil, framework.ConfigErrorf("max_flows", "must be from 1 to %d", maxFlowsSetting)
	case c.MaxParked < 0 || c.MaxParked > maxFlowsSetting:
		return c, nil, framework.ConfigErrorf("max_parked", "must be from 0 to %d", maxFlowsSetting)
	}
	deployed, err := framework.Shared(w, "bundle", func() (*story, error) { return readStory(w, c.Bundle) })
	if err != nil {
		return c, nil, framework.ConfigErrorf("bundle", "%v", err)
	}
	for i, scene := range c.ClientScenes {
		if _, err := deployed.Resolve(scene, ""); err != nil || scene == "" {
			return c, nil, framework.ConfigErrorf(fmt.Sprint("client_scenes.", i), "%s has no scene with the address or id %q", c.Bundle, scene)
		}
	}
	return c, deployed, nil
}
