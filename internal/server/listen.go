package server

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"syscall"
	"time"

	"golang.org/x/time/rate"

	"github.com/gameserver/gameserver/internal/backoff"
	"github.com/gameserver/gameserver/internal/config"
	"github.com/gameserver/gameserver/internal/server/forwarded"
	"github.com/gameserver/gameserver/internal/sockets"
)

type listener struct {
	socket *sockets.Listener
	server *http.Server
	url    string
}

// Listen binds the configured addresses. [Server.Run] does so if it was not
// called, so it is needed only to learn the ports first.
func (s *Server) Listen() error {
	if len(s.listeners) > 0 {
		return nil
	}
	err := s.listen("players", "listen", s.config.Listen, s.config.TLS, s.publishedCertificate, s.capacity.playerSockets, s.router)
	if err == nil && s.admin != nil {
		err = s.listen("admin", "admin.listen", s.config.Admin.Listen, s.config.Admin.TLS, nil, s.capacity.adminSockets, s.admin)
	}
	if err != nil {
		s.closeListeners(s.ctx)
		s.listeners = nil
		return err
	}
	s.playerSockets.Store(s.listeners[0].socket)
	s.advertise(s.listeners[0].socket.Addr())
	return nil
}

func (s *Server) listen(role, setting, address string, keys config.TLSConfig, published *tls.Certificate, maxSockets int, handler http.Handler) error {
	tlsConfig, err := s.tlsConfig(keys, published)
	if err != nil {
		return fmt.Errorf("listen for %s: %w", role, err)
	}
	warning := rate.Sometimes{Interval: time.Minute}
	socket, err := sockets.Listen(address, sockets.Limits{
		Sockets: maxSockets, Share: socketShare, IsProxy: forwarded.Proxies(s.config.ProxyNetworks()).Trust,
		OnFull: func() {
			warning.Do(func() {
				s.log.Warn("a listener is full, or one address has too many idle sockets, so some give way",
					"listener", role, "sockets", maxSockets, "from_one_address", socketShare)
			})
		},
	})
	if errors.Is(err, syscall.EADDRINUSE) {
		return fmt.Errorf("listen for %s: %w: stop the program that has that port, or set %s to another", role, err, setting)
	} else if err != nil {
		return fmt.Errorf("listen for %s: %w", role, err)
	}
	l := &listener{socket: socket, url: "http://" + socket.Addr().String(), server: &http.Server{
		Handler: handler, TLSConfig: tlsConfig, ConnContext: sockets.ConnContext, ConnState: socket.ConnState,
		ReadHeaderTimeout: s.config.Limits.JoinTimeout, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		ErrorLog: slog.NewLogLogger(s.log.Handler(), slog.LevelWarn),
	}}
	if tlsConfig != nil {
		l.url = "https://" + socket.Addr().String()
	}
	s.listeners = append(s.listeners, l)
	s.log.Info("listening for "+role, "address", socket.Addr().String(), "url", l.url)
	return nil
}

// URL is the player listener's, such as "http://127.0.0.1:7400", once it is bound.
func (s *Server) URL() string { return s.listenerURL(0) }

// AdminURL is the admin listener's, or empty if it is off.
func (s *Server) AdminURL() string { return s.listenerURL(1) }

func (s *Server) listenerURL(i int) string {
	if i < len(s.listeners) {
		return s.listeners[i].url
	}
	return ""
}

// drainLinger is how long a server that an operator drained goes on answering,
// so that a load balancer sees it unready rather than gone.
const drainLinger = 3 * time.Second

// Run serves until ctx ends or an operator drains the server, and then calls
// [Server.Shutdown] with the configured timeout.
func (s *Server) Run(ctx context.Context) error {
	err := s.Listen()
	if err == nil {
		err = s.serve(ctx)
	}
	s.log.Info("stopping")
	stopping, cancel := context.WithTimeout(context.WithoutCancel(ctx), s.config.ShutdownTimeout)
	defer cancel()
	return errors.Join(err, s.Shutdown(stopping))
}

func (s *Server) serve(ctx context.Context) error {
	failed := make(chan error, len(s.listeners))
	for _, l := range s.listeners {
		go func() {
			if l.server.TLSConfig != nil {
				failed <- l.server.ServeTLS(l.socket, "", "")
			} else {
				failed <- l.server.Serve(l.socket)
			}
		}()
	}
	select {
	case err := <-failed:
		if !errors.Is(err, http.ErrServerClosed) {
			return err
		}
	case <-s.host.Stopped():
		backoff.Pause(ctx, drainLinger)
	case <-ctx.Done():
	}
	return nil
}

// drain stops the worlds, for the admin API. [Server.Run] then returns.
func (s *Server) drain() {
	ctx, cancel := context.WithTimeout(context.Background(), s.config.ShutdownTimeout)
	defer cancel()
	_ = s.host.Stop(ctx) // Shutdown gets the same error
}

// closeListeners gives requests in progress a moment to finish.
func (s *Server) closeListeners(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	var closing sync.WaitGroup
	for _, l := range s.listeners {
		closing.Go(func() {
			_ = l.server.Shutdown(ctx) // Close deals with what is left
			_ = l.server.Close()
			_ = l.socket.Close() // in case it was never served
		})
	}
	closing.Wait()
}
