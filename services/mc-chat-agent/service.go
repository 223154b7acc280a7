// Package mcchatagent lets Minecraft players ask a model in chat. It reads chat
// events from the hub, and acts only through the hub's tools, in the asker's role.
package mcchatagent

import (
	"context"

	"github.com/waygate/waygate/internal/bus/rpc"
	"github.com/waygate/waygate/internal/service"
	"github.com/waygate/waygate/pkg/spoke"
	"github.com/waygate/waygate/services/mc-chat-agent/internal/agent"
	"github.com/waygate/waygate/services/mc-chat-agent/internal/agent/metrics"
	"github.com/waygate/waygate/services/mc-chat-agent/internal/agent/toolset"
	"github.com/waygate/waygate/services/mc-chat-agent/internal/doctor"
	"github.com/waygate/waygate/services/mc-chat-agent/internal/setup"
	"github.com/waygate/waygate/services/mc-chat-agent/internal/store"
	"github.com/waygate/waygate/services/mc-chat-agent/internal/tools"
)

// Run serves one Minecraft server until ctx ends.
func Run(ctx context.Context, env service.Env) error {
	settings, err := setup.Parse(env.Settings, env.Identity.Instance)
	if err != nil {
		return err
	}
	counters := metrics.New(settings.Instance, settings.DailyTokens)
	if err := env.Metrics.Register(counters); err != nil {
		return err
	}
	defer env.Metrics.Unregister(counters)
	stored, err := store.Open(ctx, env, settings.Instance)
	if err != nil {
		return err
	}

	s := env.Spoke(setup.Game, settings.Instance)
	games, err := service.ParseGames(env.Settings)
	if err != nil {
		return err
	}
	catalog := rpc.NewCatalog(env.Conn, env.Logger)
	catalog.Includes = games.Includes

	answerer := agent.New(agent.Config{
		Setup: settings, Conn: env.Conn, Store: stored, Tools: toolset.New(catalog, settings),
		Metrics: counters, Logger: env.Logger, SetStatus: s.SetStatus,
	})
	tools.Register(s, answerer)

	if reason := settings.WhyOff(); reason != "" {
		s.SetStatus(spoke.NeedsSetup, reason)
		if settings.HasModel() {
			env.Logger.Info(reason)
		}
	} else {
		s.Background(answerer.Run)
	}
	s.Background(catalog.Run)
	return s.Run(ctx)
}

// Doctor checks the settings, the memory files and the model API. It spends no tokens.
func Doctor(ctx context.Context, env service.Env) []service.Finding {
	return doctor.Examine(ctx, env)
}
