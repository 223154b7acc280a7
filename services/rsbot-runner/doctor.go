package rsbotrunner

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/waygate/waygate/internal/service"
	"github.com/waygate/waygate/services/rsbot-runner/internal/game/rssdk"
	"github.com/waygate/waygate/services/rsbot-runner/internal/game/world"
	"github.com/waygate/waygate/services/rsbot-runner/internal/sandbox"
	"github.com/waygate/waygate/services/rsbot-runner/internal/scheduler"
	"github.com/waygate/waygate/services/rsbot-runner/internal/setup"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store/database"
)

// diagnose checks all that a runner relies on, for `waygate doctor`. It changes nothing.
func diagnose(ctx context.Context, s setup.Setup, logger *slog.Logger) []service.Finding {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	findings := checkPrograms(s)
	if bwrap, err := s.Program("bwrap"); err == nil {
		enforcer, err := sandbox.Check(ctx, bwrap)
		findings = append(findings, service.Outcome("sandbox", "can be made; its limits are held by the "+enforcer, err))
	}
	if s.Supervises() {
		bun, _ := s.Program("bun") // checkPrograms has reported a missing Bun.
		findings = append(findings, rssdk.Diagnose(ctx, s.Checkout, bun)...)
	} else {
		findings = append(findings, rssdk.DiagnoseForAvatars(s.Checkout)...)
		findings = append(findings, service.Outcome("world", "answers at "+s.World.Web, world.Probe(ctx, s.World)))
	}
	public, err := s.Portal.URL()
	return append(findings, checkDatabase(ctx, s, logger), checkMemory(s), service.Outcome("portal", fmt.Sprint("is reached at ", public), err))
}

// checkPrograms looks for each outside program. A missing one that is optional is a note rather than a problem.
func checkPrograms(s setup.Setup) (findings []service.Finding) {
	engines := 0
	for _, p := range []struct{ name, optionalFor string }{
		{"bun", ""}, {"bwrap", ""}, {"rg", ""}, {"opencode", "an engine"}, {"claude", "an engine"}, {"chromium", "video"}, {"ffmpeg", "video"},
	} {
		path, err := s.Program(p.name)
		finding := service.Outcome(p.name, path, err)
		if err != nil && p.optionalFor != "" {
			finding.Level, finding.Check = service.Note, fmt.Sprintf("%s, for %s", p.name, p.optionalFor)
		}
		if err == nil && p.optionalFor == "an engine" {
			engines++
		}
		findings = append(findings, finding)
	}
	if engines == 0 {
		findings = append(findings, service.Finding{Check: "engines", Level: service.Problem, Detail: "neither is installed", Fix: "install opencode or Claude Code"})
	}
	return findings
}

// checkDatabase checks that the database answers and that the key file decrypts its secrets. It
// does not create the private database if there is none yet.
func checkDatabase(ctx context.Context, s setup.Setup, logger *slog.Logger) service.Finding {
	if private := database.Private(s.Folders, logger); s.DatabaseURL == "" && !private.Exists() {
		programs, err := private.Programs()
		return service.Outcome("database", "a private one will be made at the first start, with "+programs, err)
	}
	err := database.Use(ctx, s, logger, func(db *database.Database) error { return db.Check(ctx) })
	return service.Outcome("database", "answers, and the key file opens whatever it holds", err)
}

// checkMemory checks that the machine has memory for at least one avatar.
func checkMemory(s setup.Setup) service.Finding {
	capacity, err := scheduler.Capacity(s)
	if err == nil && capacity == 0 && s.MaxAvatars > 0 {
		return service.Finding{Check: "memory", Level: service.Problem, Detail: "too little for one avatar", Fix: "add memory, or run the world elsewhere and set RSBOT_WORLD_URL"}
	}
	return service.Outcome("memory", fmt.Sprintf("enough for %d avatars", capacity), err)
}
