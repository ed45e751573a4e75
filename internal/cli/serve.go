package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/internal/cli/demo"
	"github.com/gameserver/gameserver/internal/config"
	"github.com/gameserver/gameserver/internal/server"
)

// usualConfig is what the starters call their config.
const usualConfig = "gameserver.yaml"

type serveFlags struct {
	config, data, listen, adminListen, record string
	watch                                     bool
}

func serveCommand(plugins []framework.Plugin, own Program) *cobra.Command {
	var flags serveFlags
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the server; with no config, a demo to play in a browser",
		Args:  configByFlag,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return flags.serve(cmd.Context(), plugins, own, cmd.OutOrStdout())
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

func (f serveFlags) serve(ctx context.Context, plugins []framework.Plugin, own Program, out io.Writer) error {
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

	cfg, err := f.load()
	if err != nil {
		return err
	}
	if f.config == "" {
		if _, err := os.Stat(usualConfig); err == nil {
			fmt.Fprintf(out, "This is the demo. To run your game, add --config %s\n", usualConfig)
		}
		plugins = append(plugins, demo.Plugins()...)
	}
	own.complete(&cfg)
	s, err := server.New(cfg, plugins...)
	if err != nil {
		return err
	}
	if err := s.Listen(); err != nil {
		_ = s.Shutdown(ctx) // no world has started
		return err
	}
	f.greet(out, s, cfg.Web != "")
	if f.watch {
		go s.WatchPlugins()
	}
	return s.Run(ctx)
}

func (f serveFlags) load() (cfg config.Config, err error) {
	if err := errors.Join(checkAddressFlag("listen", f.listen), checkAddressFlag("admin-listen", f.adminListen)); err != nil {
		return cfg, err
	}
	if f.config != "" {
		cfg, err = config.Load(f.config)
	} else {
		cfg, err = demoConfig()
	}
	cfg.Listen, cfg.Admin.Listen = cmp.Or(f.listen, cfg.Listen), cmp.Or(f.adminListen, cfg.Admin.Listen)
	if f.record != "" {
		cfg.Record.Dir, cfg.Record.All = f.record, true
	}
	if f.data != "" {
		cfg.Store = cfg.Store.InFolder(f.data)
	}
	return cfg, err
}

func checkAddressFlag(name, address string) error {
	if err := config.CheckAddress(address); address != "" && err != nil {
		return fmt.Errorf("--%s: %w", name, err)
	}
	return nil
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

func (f serveFlags) greet(out io.Writer, s *server.Server, hasPage bool) {
	if f.config == "" {
		fmt.Fprintf(out, "Play the demo at %s (it has a link to add a second player)\n", s.URL())
	} else if hasPage {
		fmt.Fprintf(out, "Play at %s\n", s.URL())
	}
	if token := s.GeneratedAdminToken(); token != "" {
		fmt.Fprintf(out, "Admin console at %s\nAdmin token: %s\n", s.AdminURL(), token)
	}
}

// demoConfig leaves no file behind, unless --data asks for that.
func demoConfig() (config.Config, error) {
	cfg, err := config.LoadEmbedded(demo.Files(), "demo.yaml")
	cfg.Listen, cfg.Admin.Listen = freeOrAny(cfg.Listen), freeOrAny(cfg.Admin.Listen)
	return cfg, err
}
