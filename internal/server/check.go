package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"time"

	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/internal/config"
	"github.com/gameserver/gameserver/internal/release"
	"github.com/gameserver/gameserver/internal/storage/archive"
	"github.com/gameserver/gameserver/internal/storage/backend"
	"github.com/gameserver/gameserver/internal/world"
)

// Check finds all that would stop a server from starting, short of its saves and ports.
// Of the store it reads only the releases, and does without them if it cannot.
func Check(ctx context.Context, c config.Effective, plugins []framework.Plugin, stderr io.Writer) error {
	if err := c.Check(); err != nil {
		return err
	}
	for _, warning := range c.Warnings() {
		fmt.Fprintln(stderr, "warning:", warning)
	}
	records, err := readReleases(ctx, c)
	if err != nil && !errors.Is(err, backend.ErrNoStore) {
		fmt.Fprintln(stderr, "warning: the store was not read, so this check leaves out any live settings and rollbacks:", err)
	}
	kinds := hostKinds(c)
	started, err := startPlugins(ctx, c, kinds, asReleased(c, plugins, records), c.NewLogger(stderr))
	if err == nil {
		started.Close()
		_, err = webhookEndpoints(c, kinds)
		for _, warning := range slices.Concat(undeclaredEvents(c, kinds), sleeplessKinds(kinds), silentKinds(c, kinds)) {
			fmt.Fprintln(stderr, "warning:", warning)
		}
	}
	_, voiceWarnings, voiceErr := voiceOptions(c)
	for _, warning := range voiceWarnings {
		fmt.Fprintln(stderr, "warning:", warning)
	}
	_, webErr := c.WebFiles()
	_, tlsErr := loadCertificate(c.TLS, c.NewLogger(stderr))
	_, adminTLSErr := loadCertificate(c.Admin.TLS, c.NewLogger(stderr))
	return errors.Join(err, StoreConfig(c).Check(), c.CheckExposure(), voiceErr, webErr, tlsErr, adminTLSErr)
}

// sleeplessKinds warns of each plugin that keeps an on-demand kind stepping.
func sleeplessKinds(kinds []*world.Kind) (warnings []string) {
	for _, k := range kinds {
		for _, p := range k.Plan().Plugins {
			if k.OnDemand && p.Ticks {
				warnings = append(warnings, fmt.Sprintf("kinds.%s.on_demand has no effect: its worlds never sleep, as the plugin %s has an OnTick or reads inputs", k.Name, p.Name))
			}
		}
	}
	return warnings
}

// checkPatience is how long a check waits for a store, which a build pipeline may have no way to reach.
const checkPatience = 10 * time.Second

func readReleases(ctx context.Context, c config.Effective) (map[string]release.Record, error) {
	ctx, cancel := context.WithTimeout(ctx, checkPatience)
	defer cancel()
	view, err := backend.OpenSnapshot(ctx, StoreConfig(c), slog.New(slog.DiscardHandler))
	if err != nil {
		return nil, err
	}
	defer view.Close() //nolint:errcheck // only read
	return release.Read(ctx, archive.New(view))
}
