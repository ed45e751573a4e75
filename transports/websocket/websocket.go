// Package websocket lets players connect by WebSocket, at
// GET /v1/worlds/{kind}/{name}/ws.
package websocket

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/gameserver/gameserver/internal/throttle"
	"github.com/gameserver/gameserver/transports"
	"github.com/gameserver/gameserver/transports/internal/wsconn"
)

type transport struct{}

// New returns the WebSocket transport. It pings a client that has been silent
// for 15 seconds, and closes a socket that answers nothing, or accepts no data,
// for two to three times as long.
func New() transports.Transport { return transport{} }

func (transport) Attach(ctx context.Context, server transports.Server) error {
	server.Handle(http.MethodGet, "/v1/worlds/{kind}/{name}/ws", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if ctx.Err() != nil {
			w.Header().Set("Retry-After", "1")
			http.Error(w, "the server is stopping", http.StatusServiceUnavailable)
			return
		}
		upgrade(w, r, server)
	}))
	return nil
}

func upgrade(w http.ResponseWriter, r *http.Request, server transports.Server) {
	if !server.AllowsOrigin(r) {
		http.Error(w, "the server's config does not allow this origin", http.StatusForbidden)
		return
	}
	encoding, ok := chooseEncoding(r.Header.Values("Sec-WebSocket-Protocol"))
	if !ok {
		http.Error(w, fmt.Sprintf("the subprotocol must be %s or %s", transports.Binary, transports.JSON), http.StatusBadRequest)
		return
	}
	conn, err := wsconn.Accept(w, r, wsconn.Settings{Encoding: encoding, MaxFrameBytes: server.MaxFrameBytes(), HiddenFrames: throttle.HiddenFrames(server)})
	if err != nil {
		return // Accept has told the client why.
	}
	// Returning frees the request, net/http's buffers and this grown stack.
	go server.Serve(conn, transports.Target{
		Kind:       strings.Clone(r.PathValue("kind")),
		Name:       strings.Clone(r.PathValue("name")),
		Encoding:   encoding,
		RemoteAddr: r.RemoteAddr,
	})
}

// chooseEncoding takes the first subprotocol that it knows, or JSON if none is
// offered.
func chooseEncoding(headers []string) (transports.Encoding, bool) {
	offers := strings.Fields(strings.ReplaceAll(strings.Join(headers, ","), ",", " "))
	for _, offer := range offers {
		for _, encoding := range []transports.Encoding{transports.Binary, transports.JSON} {
			if strings.EqualFold(offer, string(encoding)) {
				return encoding, true
			}
		}
	}
	return transports.JSON, len(offers) == 0
}
