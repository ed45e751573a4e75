// Package child runs plugins in child processes: [Start] is the host's side,
// and [ServeIfChild] the child's.
//
// A [Process] supervises one program after another. Each is started and set up
// as a connection, and carries the steps of every world on a stream.
package child

import (
	"context"
	"math"
	"os"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"

	"github.com/gameserver/gameserver/internal/runner/pluginpb"
)

const (
	protocolVersion = 1
	// The variable cookieName marks a process as started by a host.
	cookieName  = "GAMESERVER_PLUGIN"
	cookieValue = "child"

	maxMessageBytes = math.MaxInt32
	// windowBytes is fixed, since tuning it costs a ping for every message.
	windowBytes = 16 << 20
)

func isChild() bool { return os.Getenv(cookieName) == cookieValue }

func handshake() plugin.HandshakeConfig {
	return plugin.HandshakeConfig{ProtocolVersion: protocolVersion, MagicCookieKey: cookieName, MagicCookieValue: cookieValue}
}

// silence keeps go-plugin from logging, and from parsing a child's output.
func silence() hclog.Logger { return hclog.New(&hclog.LoggerOptions{Level: hclog.Off}) }

const serviceName = "plugin"

// service binds the gRPC service to go-plugin. A host leaves server nil.
type service struct {
	plugin.NetRPCUnsupportedPlugin
	server pluginpb.PluginServer
}

func (s service) GRPCServer(_ *plugin.GRPCBroker, server *grpc.Server) error {
	pluginpb.RegisterPluginServer(server, s.server)
	return nil
}

func (service) GRPCClient(_ context.Context, _ *plugin.GRPCBroker, conn *grpc.ClientConn) (any, error) {
	return pluginpb.NewPluginClient(conn), nil
}
