// Package pluginpb is generated from plugins/plugin.proto.
package pluginpb

//go:generate go run github.com/bufbuild/buf/cmd/buf@v1.75.0 generate
