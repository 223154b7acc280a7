// Package mcrcon is the Minecraft spoke. It runs commands through RCON, reads the
// world's files, and publishes events from the server's log.
package mcrcon

import (
	"context"
	"encoding/json"

	"github.com/waygate/waygate/internal/service"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/rcon"
	"github.com/waygate/waygate/services/mc-rcon/internal/doctor"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox"
	"github.com/waygate/waygate/services/mc-rcon/internal/server/events"
	"github.com/waygate/waygate/services/mc-rcon/internal/server/instance"
	"github.com/waygate/waygate/services/mc-rcon/internal/server/schedule"
	"github.com/waygate/waygate/services/mc-rcon/internal/server/status"
	"github.com/waygate/waygate/services/mc-rcon/internal/tools"
)

// Run serves one Minecraft server until ctx ends.
func Run(ctx context.Context, env service.Env) error {
	server, err := instance.Open(env)
	if err != nil {
		return err
	}
	defer server.Close()

	s := env.Spoke(server.Addr.Game, server.Addr.Instance)
	monitor := status.NewMonitor(server, s, env.Logger)
	if err := env.Metrics.Register(monitor); err != nil {
		return err
	}
	defer env.Metrics.Unregister(monitor)
	tools.Register(s, server, monitor)

	s.DeclareEvents(events.Kinds...)
	s.DeclareNotifications(events.Notifications...)
	s.Background(monitor.Run)
	s.Background(server.RepairSaving)
	schedule.Register(s, server, monitor, env.Logger)
	s.Background(server.MaintainIndex)
	if server.Setup.LogPath != "" {
		publisher := events.New(env, server, s, monitor)
		monitor.LogProblem = publisher.Problem
		s.Background(publisher.Run)
	}
	monitor.Prime(ctx)
	// Background tasks inherit this context, so they leave a paused server asleep. Tool calls do not
	// inherit it, and wake the server.
	return s.Run(rcon.WithoutWaking(ctx))
}

// Doctor checks the settings, the server's replies, its log and its world.
func Doctor(ctx context.Context, env service.Env) []service.Finding {
	return doctor.Examine(ctx, env)
}

// Scripts returns every script, sorted by name.
func Scripts() ([]toolbox.Script, error) {
	scripts, err := instance.NewToolbox(nil)
	if err != nil {
		return nil, err
	}
	return scripts.Scripts, nil
}

// RunScript runs a script with the admin role and without a hub, so env needs
// only Settings. progress may be nil, and png is nil unless the script draws.
func RunScript(ctx context.Context, env service.Env, name string, args json.RawMessage, progress func(done, total int, message string)) (result json.RawMessage, png []byte, err error) {
	server, err := instance.Open(env)
	if err != nil {
		return nil, nil, err
	}
	defer server.Close()
	server.Output.WholeByDefault = true
	// The caller gets the admin role, because they can already read the RCON password.
	call := &toolbox.LocalCall{Principal: proto.Principal{Kind: proto.KindOperator, Caller: "local", Role: proto.Admin}, OnProgress: progress}
	out, err := server.Toolbox.Run(ctx, server.Env(call), name, args)
	if err != nil {
		return nil, nil, err
	}
	result, err = wire.Marshal(out)
	return result, call.PNG, err
}
