// Package rsbotrunner hosts AI avatars that play an rs-sdk world, each in a sandbox, and their owners' portal.
//
// This package starts the runner's parts and reports their health. The parts are in internal, where each group
// imports only those below it:
//
//   - portal is the owners' web site.
//   - manage changes avatars, for the tools, the portal and the command line.
//   - scheduler decides which avatars this runner plays.
//   - play runs one avatar, turn after turn.
//   - store is the PostgreSQL database, which all runners share.
//   - setup reads the settings.
//   - game runs rs-sdk, and connects avatars to it.
//   - sandbox confines an agent.
//   - avatar has the types that all of them use.
package rsbotrunner

import (
	"context"
	"log/slog"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/internal/service"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/pkg/spoke"
	"github.com/waygate/waygate/services/rsbot-runner/internal/manage/cli"
	"github.com/waygate/waygate/services/rsbot-runner/internal/play/report"
	"github.com/waygate/waygate/services/rsbot-runner/internal/setup"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store/database"
)

// WhyOff returns what avatars still need, or "" if they are set up.
func WhyOff(settings config.Settings) string {
	switch {
	case runtime.GOOS != "linux":
		return "Avatars need Linux."
	case settings["RSSDK_DIR"] == "":
		return "Install rs-sdk, and set RSSDK_DIR to its folder; docs/guides/avatars.md shows how."
	}
	return ""
}

// Run plays avatars and serves the portal until ctx ends.
func Run(ctx context.Context, env service.Env) error {
	cfg := env.SpokeConfig(setup.Game, wire.DefaultInstance)
	cfg.Replicated, cfg.MaxConcurrent = true, 64 // Stopping an avatar and taking a screenshot are slow calls.
	s := spoke.New(cfg)
	s.DeclareEvents(report.EventKinds...)
	s.DeclareNotifications(report.Notifications...)
	if reason := WhyOff(env.Settings); reason != "" {
		s.SetStatus(spoke.NeedsSetup, reason)
		return s.Run(ctx)
	}
	settings, err := setup.Parse(env.Settings)
	if err != nil {
		return err
	}
	return run(ctx, env, settings, s)
}

// Doctor checks the settings, the programs, rs-sdk, the sandbox and the database.
func Doctor(ctx context.Context, env service.Env) []service.Finding {
	if reason := WhyOff(env.Settings); reason != "" {
		return []service.Finding{{Check: "avatars", Level: service.Note, Detail: reason}}
	}
	settings, err := setup.Parse(env.Settings)
	if err != nil {
		return []service.Finding{service.Outcome("settings", "", err)}
	}
	return diagnose(ctx, settings, env.Logger)
}

// Command returns the operator's command `avatars`.
func Command() *cobra.Command { return cli.New() }

// BackUp writes the avatars' database to a file, if these settings lead to one.
func BackUp(ctx context.Context, settings config.Settings, logger *slog.Logger, path string) error {
	// Other programs use DATABASE_URL too, so it alone does not mean that there are avatars.
	named := settings["DATABASE_URL"] != "" && WhyOff(settings) == ""
	private := database.Private(setup.FoldersOf(settings), logger).Exists()
	if !named && !private {
		return nil
	}
	parsed, err := setup.Parse(settings)
	if err != nil {
		return err
	}
	if !named {
		parsed.DatabaseURL = ""
	}
	return database.Use(ctx, parsed, logger, func(db *database.Database) error {
		if used, err := db.InUse(ctx); err != nil || !used {
			return err
		}
		return db.ExportTo(ctx, path)
	})
}
