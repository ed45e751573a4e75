package gameserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/internal/cli/demo"
)

// usualConfig is what the starters call their config.
const usualConfig = "gameserver.yaml"

type serveFlags struct {
	config, data, listen, adminListen, record string
	watch                                     bool
}

func serveCommand(plugins []framework.Plugin) *cobra.Command {
	var flags serveFlags
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the server; with no config, a demo to play in a browser",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return flags.serve(cmd.Context(), plugins, cmd.OutOrStdout())
		},
	}
	cmd.Flags().StringVar(&flags.config, "config", "", "the config `file`")
	cmd.Flags().StringVar(&flags.data, "data", "", "keep saves in this `folder`, in place of the config's store")
	cmd.Flags().StringVar(&flags.listen, "listen", "", "the players' `address`, in place of the config's")
	cmd.Flags().StringVar(&flags.adminListen, "admin-listen", "", "the admin `address`, in place of the config's")
	cmd.Flags().StringVar(&flags.record, "record", "", "record every world into this `folder`")
	cmd.Flags().BoolVar(&flags.watch, "watch", false, "reload a child plugin when its program changes")
	return cmd
}

func (f serveFlags) serve(ctx context.Context, plugins []framework.Plugin, out io.Writer) error {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(ctx, signals...)
	defer stop()
	// A second signal then ends the process at once.
	context.AfterFunc(ctx, stop)
	// Otherwise a log line would end the process, unsaved, once the log's reader
	// has gone, as tee does on Ctrl-C. Children would inherit signal.Ignore.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	config, err := f.load()
	if err != nil {
		return err
	}
	if config.demo != nil {
		if _, err := os.Stat(usualConfig); err == nil {
			fmt.Fprintf(out, "This is the demo. To run your game, add --config %s\n", usualConfig)
		}
		plugins = append(plugins, demo.Plugins()...)
	}
	s, err := New(config, plugins...)
	if err != nil {
		return err
	}
	if err := s.Listen(); err != nil {
		_ = s.Shutdown(ctx) // no world has started
		return err
	}
	s.greet(out)
	if f.watch {
		go s.fleet.Watch()
	}
	return s.Run(ctx)
}

func (f serveFlags) load() (config Config, err error) {
	if err := errors.Join(checkAddressFlag("listen", f.listen), checkAddressFlag("admin-listen", f.adminListen)); err != nil {
		return config, err
	}
	if f.config != "" {
		config, err = LoadConfig(f.config)
	} else {
		config, err = demoConfig()
	}
	config.Listen, config.Admin.Listen = cmp.Or(f.listen, config.Listen), cmp.Or(f.adminListen, config.Admin.Listen)
	if f.record != "" {
		config.Record.Dir, config.Record.All = f.record, true
	}
	if f.data != "" {
		config.Store.Dir, config.Store.Redis, config.inMemory = f.data, "", false
	}
	return config, err
}

func checkAddressFlag(name, address string) error {
	if err := checkAddress(address); address != "" && err != nil {
		return fmt.Errorf("--%s: %w", name, err)
	}
	return nil
}

// demoConfig leaves no file behind, unless --data asks for that.
func demoConfig() (Config, error) {
	const name = "demo.yaml"
	text, err := fs.ReadFile(demo.Files(), name)
	if err != nil {
		return Config{}, err
	}
	config, err := parseConfig(name, text, os.LookupEnv)
	config.demo, config.inMemory = demo.Files(), true
	config.Listen, config.Admin.Listen = freeOrAny(config.Listen), freeOrAny(config.Admin.Listen)
	return config, err
}

// freeOrAny gives up the demo's usual port if something else has it.
func freeOrAny(address string) string {
	socket, err := net.Listen("tcp", address)
	if err != nil {
		return "127.0.0.1:0"
	}
	socket.Close()
	return address
}

func (s *Server) greet(out io.Writer) {
	if s.config.demo != nil {
		fmt.Fprintf(out, "Play the demo at %s (open it in two tabs)\n", s.URL())
	}
	if s.generatedToken != "" {
		fmt.Fprintf(out, "Admin console at %s\nAdmin token: %s\n", s.AdminURL(), s.generatedToken)
	}
}
