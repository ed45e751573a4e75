package gameserver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/internal/cli/demo"
	"github.com/gameserver/gameserver/internal/sim/recording"
	"github.com/gameserver/gameserver/internal/suggest"
)

// replayPatience is how long a replay waits for one step of a child.
const replayPatience = time.Minute

func replayCommand(plugins []framework.Plugin) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "replay [--config FILE] RECORDING...",
		Short: "Run a recording again, and confirm it or name the first difference",
		Args:  cobra.MinimumNArgs(1),
	}
	path := cmd.Flags().String("config", "", "the config `file` that the server ran (default the demo)")
	tick := cmd.Flags().Uint64("state", 0, "stop after this `tick` and print the tables as JSON")
	segment := cmd.Flags().Uint16("segment", 0, "play only the segment with this `number`, from 1")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		config, plugins, err := replayedGame(*path, plugins)
		if err != nil {
			return err
		}
		options := recording.Options{Segment: int(*segment)}
		if cmd.Flags().Changed("state") {
			options.StateAt = tick
		}
		var errs []error
		for _, name := range args {
			if len(args) > 1 {
				fmt.Fprintln(cmd.ErrOrStderr(), name)
			}
			errs = append(errs, config.replayFile(cmd, name, options, plugins))
		}
		return errors.Join(errs...)
	}
	return cmd
}

func (c Config) replayFile(cmd *cobra.Command, name string, options recording.Options, plugins []framework.Plugin) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // only read
	report, err := c.replay(cmd.Context(), file, options, plugins, cmd.ErrOrStderr())
	if err != nil {
		err = fmt.Errorf("%s: %w", name, err)
	} else if options.StateAt == nil {
		printReplay(cmd.OutOrStdout(), report)
	}
	if report.Tables != nil {
		out := json.NewEncoder(cmd.OutOrStdout())
		out.SetIndent("", "  ")
		err = errors.Join(err, out.Encode(map[string]any{"tick": *options.StateAt, "tables": report.Tables}))
	}
	return err
}

// replayedGame is what serve runs with the same --config.
func replayedGame(path string, plugins []framework.Plugin) (Config, []framework.Plugin, error) {
	if path != "" {
		config, err := LoadConfig(path)
		return config, plugins, err
	}
	config, err := demoConfig()
	return config, slices.Concat(plugins, demo.Plugins()), err
}

// replay starts the plugins of the recording's kind, and nothing else of a server.
func (c Config) replay(ctx context.Context, file io.Reader, options recording.Options, plugins []framework.Plugin, stderr io.Writer) (report recording.Report, err error) {
	reader, err := recording.NewReader(file)
	if err != nil {
		return report, err
	}
	if c, err = c.resolved(); err != nil {
		return report, err
	}
	name := reader.Start.Kind
	kind, ok := c.Kinds[name]
	if !ok && c.demo != nil {
		return report, fmt.Errorf("it is of a world of kind %.64q, not of the demo: give its game's --config", name)
	} else if !ok {
		return report, fmt.Errorf("it is of a world of kind %.64q, which the config does not have%s", name, suggest.Hint(name[:min(len(name), 64)], slices.Sorted(maps.Keys(c.Kinds))))
	}
	kind.StepDeadline = replayPatience
	for i := range kind.Plugins {
		kind.Plugins[i].Process, kind.Plugins[i].FreezeTimeout = false, replayPatience
	}
	c.Kinds = map[string]KindConfig{name: kind}
	kinds := c.hostKinds()
	started, err := c.startPlugins(ctx, kinds, plugins, c.logger(stderr))
	if err != nil {
		return report, err
	}
	defer started.Close()
	options.Plan, options.TickRate = kinds[0].Plan(), kind.TickRate
	return reader.Replay(ctx, options)
}

func printReplay(out io.Writer, report recording.Report) {
	fmt.Fprintf(out, "identical: %d ticks, up to tick %d", report.Ticks, report.LastTick)
	if report.Segments > 1 {
		fmt.Fprintf(out, ", in %d segments", report.Segments)
	}
	if report.End == "" {
		fmt.Fprintln(out, "\nthe recording is cut short: its server crashed, or is still writing it")
	} else {
		fmt.Fprintf(out, "\nthe recording ended: %q\n", report.End)
	}
}
