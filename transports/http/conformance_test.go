package http_test

import (
	"testing"

	"go.uber.org/goleak"

	"github.com/gameserver/gameserver/transports"
	"github.com/gameserver/gameserver/transports/client"
	"github.com/gameserver/gameserver/transports/http"
	"github.com/gameserver/gameserver/transports/transporttest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestConformance(t *testing.T) {
	transporttest.Run(t, func(_ *testing.T, url string) (transports.Transport, client.Dialer) {
		return http.New(), client.HTTP(url, nil)
	})
}
