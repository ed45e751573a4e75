package loopback_test

import (
	"testing"

	"go.uber.org/goleak"

	"github.com/gameserver/gameserver/transports"
	"github.com/gameserver/gameserver/transports/client"
	"github.com/gameserver/gameserver/transports/loopback"
	"github.com/gameserver/gameserver/transports/transporttest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestConformance(t *testing.T) {
	transporttest.Run(t, func(_ *testing.T, _ string) (transports.Transport, client.Dialer) {
		transport := loopback.New()
		return transport, transport.Dial
	})
}
