// Package launch makes a [framework.Plugin] runnable.
package launch

import (
	"errors"

	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/internal/sim/guest"
	"github.com/gameserver/gameserver/internal/step"
)

// InProcess sets a plugin up for one kind, to run in this process. The caller
// adds the plugin's name to an error; it may hold a [*step.ConfigError].
func InProcess(plugin framework.Plugin, env guest.Env) (step.Plugin, error) {
	if plugin.Setup == nil {
		return nil, errors.New("it has no Setup")
	}
	env.Logger = env.Logger.With("kind", env.Kind, "plugin", plugin.Name)
	setup := func(h *guest.Handle) error { return plugin.Setup((*framework.World)(h)) }
	loaded, err := guest.Load(plugin.Name, plugin.Version, setup, env)
	if err != nil {
		return nil, err
	}
	return loaded, nil
}
