package server

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/gameserver/gameserver/internal/cluster"
	"github.com/gameserver/gameserver/internal/server/forwarded"
	"github.com/gameserver/gameserver/internal/sockets"
)

// clientHeader carries the client's address from one node to another.
const clientHeader = "Gameserver-Client"

// findClient makes each request's RemoteAddr that of its client, and not of a
// trusted proxy or of the node that passed it on.
func (s *Server) findClient(next http.Handler) http.Handler {
	proxies := forwarded.Proxies(s.config.ProxyNetworks())
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r = r.WithContext(r.Context()) // a copy, as the caller's must not change
		switch {
		case cluster.Forwarded(r.Context()):
			r.RemoteAddr = cmp.Or(r.Header.Get(clientHeader), r.RemoteAddr)
		case strings.HasPrefix(r.URL.Path, cluster.PeerPath+"/"):
			// It comes here again once the node has proved itself.
		default:
			r.RemoteAddr = proxies.Client(r)
			sockets.NoteRemoteAddr(r)
			r.Header = r.Header.Clone()
			r.Header.Set(clientHeader, r.RemoteAddr)
		}
		next.ServeHTTP(w, r)
	})
}
