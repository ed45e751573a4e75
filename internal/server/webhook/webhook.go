// Package webhook takes signed requests and turns them into durable commands,
// and posts stored events to other services.
package webhook

import (
	"context"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/gameserver/gameserver/internal/server/storedlog"
	"github.com/gameserver/gameserver/internal/storage/archive"
	"github.com/gameserver/gameserver/internal/world"
)

// Inbound is an endpoint of this server.
type Inbound struct {
	Name   string
	Signer Signer
	// The target is the world named World or, if that is empty, the one that the
	// body names at the dotted path WorldFrom.
	Kind, World, WorldFrom string
	Command                string
	// Types are patterns, as for [Matches], for the type at the path TypeFrom. None is all.
	Types    []string
	TypeFrom string
	// IDFrom lists the paths that make up an id. With none, the scheme gives it.
	IDFrom []string
	// Headers are passed on to the command.
	Headers             []string
	Tolerance, Remember time.Duration
	MaxBody             int
}

// Outbound is an endpoint of another service.
type Outbound struct {
	Name, URL string
	Signer    Signer
	// Events are patterns, as for [Matches].
	Events  []string
	Timeout time.Duration
	// Retry lists the delays between attempts. Nil is the built-in schedule.
	Retry []time.Duration
}

// Options configures a [Service].
type Options struct {
	Inbound  []Inbound
	Outbound []Outbound
	Archive  *archive.Archive
	Logger   *slog.Logger
	Metrics  prometheus.Registerer
	// Call runs a command in a world, which it starts if need be. CallTimeout bounds it.
	Call        func(context.Context, archive.WorldID, world.Command) (world.Result, error)
	CallTimeout time.Duration
	// Transport, if set, is used in place of the network.
	Transport http.RoundTripper
}

// Service is one server's webhooks. Its methods are safe for concurrent use.
type Service struct {
	options Options
	log     *slog.Logger
	client  *http.Client
	queues  []*queue
	journal *storedlog.Log[history]
	metrics *metrics

	finishing chan struct{}
	finish    sync.Once
}

// New returns a service that receives and queues. It sends only during [Service.Run].
func New(options Options) *Service {
	s := &Service{
		options: options, log: options.Logger, client: NewClient(), finishing: make(chan struct{}),
		journal: newJournal(options.Archive, options.Logger), metrics: newMetrics(options),
	}
	if options.Transport != nil {
		s.client.Transport = options.Transport
	}
	for _, endpoint := range options.Outbound {
		s.queues = append(s.queues, newQueue(options.Archive, endpoint))
	}
	return s
}

// Close stores the latest results. Call it once Run has returned and requests have ended.
func (s *Service) Close(ctx context.Context) {
	s.journal.Close(ctx)
	s.client.CloseIdleConnections()
}

func (s *Service) inbound(name string) *Inbound {
	for i := range s.options.Inbound {
		if s.options.Inbound[i].Name == name {
			return &s.options.Inbound[i]
		}
	}
	return nil
}
