package throttle

import (
	"errors"

	"golang.org/x/time/rate"

	"github.com/gameserver/gameserver/transports"
)

// ErrTooManyFrames is what a connection's Read returns once it is past [HiddenFrames].
var ErrTooManyFrames = errors.New("too many frames")

// burstSeconds is how many seconds' worth of frames may come at once.
const burstSeconds = 5

// HiddenFrames returns one connection's allowance for what its transport deals
// with alone, and the server therefore cannot count: a ping, say. It has the
// server's frame rate, or no limit if the server names none.
func HiddenFrames(server transports.Server) *rate.Limiter {
	limited, ok := server.(interface{ MaxFramesPerSecond() int })
	if !ok {
		return rate.NewLimiter(rate.Inf, 0)
	}
	perSecond := limited.MaxFramesPerSecond()
	return rate.NewLimiter(rate.Limit(perSecond), perSecond*burstSeconds)
}
