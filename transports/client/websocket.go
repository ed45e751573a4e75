package client

import (
	"cmp"
	"context"
	"net/http"

	"github.com/gameserver/gameserver/transports"
	"github.com/gameserver/gameserver/transports/internal/wsconn"
)

// WebSocket dials the WebSocket transport of the player listener at url.
// httpClient may be nil.
func WebSocket(url string, httpClient *http.Client) Dialer {
	server := &Client{URL: url, HTTPClient: httpClient}
	return func(ctx context.Context, target transports.Target) (transports.Conn, transports.Encoding, error) {
		settings := wsconn.Settings{
			Encoding:      cmp.Or(target.Encoding, transports.JSON),
			MaxFrameBytes: maxFrameBytes,
		}
		conn, response, err := wsconn.Dial(ctx, server.httpClient(), server.url(worldPath(target)+"/ws"), settings)
		if response != nil && response.StatusCode >= http.StatusBadRequest {
			defer response.Body.Close()
			err = refusal(response)
		}
		if err != nil {
			return nil, "", err
		}
		return conn, settings.Encoding, nil
	}
}
