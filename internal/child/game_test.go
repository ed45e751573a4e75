package child

import "github.com/gameserver/gameserver/framework"

func gamePlugins() []framework.Plugin { return nil }
