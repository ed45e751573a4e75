package server

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/gameserver/gameserver/internal/cluster"
	"github.com/gameserver/gameserver/internal/config"
	"github.com/gameserver/gameserver/internal/config/yamlconf"
	"github.com/gameserver/gameserver/internal/host"
	"github.com/gameserver/gameserver/internal/server/playerapi"
	"github.com/gameserver/gameserver/internal/server/webhook"
	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/storage/archive"
	"github.com/gameserver/gameserver/internal/suggest"
	"github.com/gameserver/gameserver/internal/world"
)

const (
	// webhookStartTime is what a delivery may spend on starting its world, besides the wait for the store.
	webhookStartTime = 4 * time.Second
	// webhookLastChance is how long a stopping server goes on sending.
	webhookLastChance = 2 * time.Second
)

// webhooks is the server's webhook service and the goroutine that sends for it.
type webhooks struct {
	*webhook.Service
	stopSending context.CancelFunc
	stopped     chan struct{}
}

func (s *Server) prepareWebhooks(options *host.Options) error {
	endpoints, err := webhookEndpoints(s.config, options.Kinds)
	if err != nil {
		return err
	}
	for _, warning := range undeclaredEvents(s.config, options.Kinds) {
		s.log.Warn(warning)
	}
	endpoints.Archive, endpoints.Logger, endpoints.Metrics = s.archive, s.log, s.metrics
	endpoints.Call, endpoints.CallTimeout = s.callForWebhook, s.config.Store.DurableTimeout+webhookStartTime
	s.webhooks.Service = webhook.New(endpoints)
	options.Outgoing, options.OnOutgoing = s.webhooks.Outgoing, s.webhooks.Wake
	return nil
}

func (s *Server) callForWebhook(ctx context.Context, id archive.WorldID, command world.Command) (result world.Result, err error) {
	err = s.host.Use(ctx, id, world.Start{By: world.ByWebhook}, func(w *world.World) (err error) {
		result, err = w.Call(ctx, command)
		return err
	})
	return result, err
}

func (s *Server) mountWebhooks() {
	receive := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { s.webhooks.Receive(w, r, chi.URLParam(r, "name")) })
	s.router.Method(http.MethodPost, webhook.Path+"{name}", s.node.Route(cluster.Players, receive, playerapi.Unreachable))
	// The sender outlives s.ctx, to send what stopping the worlds gave rise to.
	ctx, cancel := context.WithCancel(context.WithoutCancel(s.ctx))
	s.webhooks.stopSending, s.webhooks.stopped = cancel, make(chan struct{})
	go func() {
		defer close(s.webhooks.stopped)
		if len(s.config.Webhooks.Outbound) == 0 {
			s.webhooks.Run(ctx)
		} else {
			s.node.Lead(ctx, "webhooks", s.webhooks.Finishing(), s.webhooks.RunWhile)
		}
	}()
}

func (s *Server) closeWebhooks() {
	w := &s.webhooks
	if w.stopped == nil {
		return
	}
	w.Finish()
	select {
	case <-w.stopped:
	case <-time.After(webhookLastChance):
	}
	w.stopSending()
	<-w.stopped
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	w.Close(ctx)
}

// enqueueWebhooks is for an event that belongs to no world.
func (s *Server) enqueueWebhooks(event world.Event) {
	ctx, cancel := context.WithTimeout(s.ctx, s.config.Store.DurableTimeout)
	defer cancel()
	if err := s.webhooks.Enqueue(ctx, event); err != nil {
		s.log.Error("lost a webhook", "error", err)
	}
}

// webhookEndpoints gives the endpoints of a resolved config, or every mistake
// in them at its line. The kinds have their plans.
func webhookEndpoints(c config.Effective, kinds []*world.Kind) (options webhook.Options, err error) {
	report := c.NewReport()
	for i, h := range c.Webhooks.Inbound {
		at := yamlconf.Path{"webhooks", "inbound"}.Index(i)
		kind := kinds[slices.IndexFunc(kinds, func(k *world.Kind) bool { return k.Name == h.Kind })]
		if command, refusal := kind.Plan().Permit(h.Command, step.ByWebhook, false); refusal != nil {
			report.Addf(at.Key("command"), "a webhook cannot call this in kind %s: %s", h.Kind, refusal.Message)
		} else if command.Plugin.Unsaved {
			report.Addf(at.Key("command"), "a delivery must be stored, but the save scope of kind %s leaves out tables of plugin %s", h.Kind, command.Plugin.Name)
		}
		options.Inbound = append(options.Inbound, webhook.Inbound{
			Name: h.Name, Signer: webhookSigner(report, at, webhook.Scheme(h.Scheme), h.Secrets),
			Kind: h.Kind, World: h.World, WorldFrom: h.WorldFrom, Command: h.Command, Tolerance: h.Tolerance, MaxBody: h.MaxBody,
			Types: h.Types, TypeFrom: h.TypeFrom, IDFrom: h.IDFrom, Headers: h.Headers, Remember: h.Remember,
		})
	}
	for i, h := range c.Webhooks.Outbound {
		at := yamlconf.Path{"webhooks", "outbound"}.Index(i)
		for j, pattern := range h.Events {
			checkEventPattern(c, report, at.Key("events").Index(j), pattern)
		}
		options.Outbound = append(options.Outbound, webhook.Outbound{
			Name: h.Name, URL: h.URL, Signer: webhookSigner(report, at, webhook.Standard, h.Secrets),
			Events: h.Events, Timeout: h.Timeout, Retry: h.Retry,
		})
	}
	return options, report.Err()
}

func webhookSigner(report *yamlconf.Report, endpoint yamlconf.Path, scheme webhook.Scheme, secrets []string) webhook.Signer {
	signer := webhook.Signer{Scheme: scheme}
	for i, secret := range secrets {
		key, err := scheme.Key(secret)
		if err != nil {
			report.Addf(endpoint.Key("secrets").Index(i), "%v", err)
		}
		signer.Keys = append(signer.Keys, key)
	}
	return signer
}

// checkEventPattern refuses a pattern that can match nothing. Plugins need not
// declare what they publish, so only the plugin's part of a name is checked.
func checkEventPattern(c config.Effective, report *yamlconf.Report, at yamlconf.Path, pattern string) {
	if pattern != "*" && strings.Contains(strings.TrimSuffix(pattern, ".*"), "*") {
		report.Addf(at, "%q: a * stands alone or after the last dot, as in player.*", pattern)
		return
	}
	if matchesSome(pattern, serverEvents()) {
		return
	}
	for _, kind := range c.Kinds {
		if slices.ContainsFunc(kind.Plugins, func(p config.PluginConfig) bool { return strings.HasPrefix(pattern, p.Name+".") }) {
			return
		}
	}
	report.Addf(at, "%q is not an event of the server, nor plugin.event for a plugin of any kind%s", pattern, suggest.Hint(pattern, serverEvents()))
}

func serverEvents() []string {
	return []string{world.EventPlayerJoined, world.EventPlayerLeft, world.EventWorldStarted, world.EventWorldStopped, world.EventPluginFailed}
}

func matchesSome(pattern string, events []string) bool {
	return slices.ContainsFunc(events, func(event string) bool { return webhook.Matches(pattern, event) })
}

// undeclaredEvents warns of each pattern for a plugin that declares its events, and none that match.
func undeclaredEvents(c config.Effective, kinds []*world.Kind) (warnings []string) {
	for _, h := range c.Webhooks.Outbound {
		for _, pattern := range h.Events {
			name, _, _ := strings.Cut(pattern, ".")
			var declared []string
			for _, k := range kinds {
				if p := k.Plan().Plugin(name); p != nil {
					declared = append(declared, p.Publishes...)
				}
			}
			if len(declared) > 0 && !matchesSome(pattern, append(serverEvents(), declared...)) {
				warnings = append(warnings, fmt.Sprintf("outbound webhook %s lists %s, which plugin %s does not declare%s", h.Name, pattern, name, suggest.Hint(pattern, declared)))
			}
		}
	}
	return warnings
}
