package mcrcon_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/internal/service"
	"github.com/waygate/waygate/internal/sim/minecraft"
	mcrcon "github.com/waygate/waygate/services/mc-rcon"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/policy"
)

func TestDoctorPassesAHealthyServerAndOnlyLooks(t *testing.T) {
	t.Parallel()
	for _, cfg := range []minecraft.Config{{Version: "1.16.5"}, {Version: "1.20.1"}, {Version: "26.1"}, {Version: "26.3"}, {Flavour: minecraft.Paper, Essentials: true}, {Flavour: minecraft.NeoForge}} {
		game, dir := startGame(t, cfg)
		game.Join("Alex")
		game.Chat("Alex", "hello")
		findings := mcrcon.Doctor(t.Context(), service.Env{Settings: withSnapshot(t, game.Settings())})
		if len(findings) < 7 || slices.ContainsFunc(findings, func(f service.Finding) bool { return f.Level != service.OK }) {
			t.Errorf("%+v: %+v", cfg, findings)
		}
		for _, command := range game.Commands() {
			if verdict := policy.New(policy.Lists{}).Judge(command); verdict.Role != "read" {
				t.Errorf("the doctor ran %q", command)
			}
		}
		if left, _ := filepath.Glob(filepath.Join(dir, "world", ".waygate*")); len(left) > 0 {
			t.Errorf("the doctor left %q", left)
		}
	}
}

func TestDoctorNamesAForeignRegionFormat(t *testing.T) {
	t.Parallel()
	game, dir := startGame(t, minecraft.Config{})
	must(t, os.MkdirAll(filepath.Join(dir, "world", "region"), 0o700))
	must(t, os.WriteFile(filepath.Join(dir, "world", "region", "r.0.0.linear"), nil, 0o600))
	findings := mcrcon.Doctor(t.Context(), service.Env{Settings: game.Settings()})
	if !slices.ContainsFunc(findings, func(f service.Finding) bool {
		return f.Level == service.Problem && strings.Contains(f.Detail, "Linear")
	}) {
		t.Errorf("got %+v", findings)
	}
}

func TestDoctorNamesEachCause(t *testing.T) {
	t.Parallel()
	game, dir := startGame(t, minecraft.Config{Offline: true})
	game.Log("[VIP] <Alex> hello")
	game.Handle("time query", func(c *minecraft.Call) error {
		c.Reply("It is tea time")
		return nil
	})
	must(t, os.WriteFile(filepath.Join(dir, "world", "generated"), nil, 0o600))
	must(t, os.WriteFile(filepath.Join(dir, "ops.json"), []byte("[null]"), 0o600))
	off := filepath.Join(t.TempDir(), "server.properties")
	must(t, os.WriteFile(off, []byte("enable-rcon=false\n"), 0o600))

	for _, c := range []struct {
		setting, value string
		level          service.Level
		text           string
	}{
		{level: service.Problem, text: "It is tea time"},
		{level: service.Problem, text: "Let Waygate's user write"},
		{level: service.Note, text: "[VIP] <Alex> hello"},
		{level: service.Note, text: "online-mode"},
		{level: service.Note, text: "the world has no snapshot"},
		{level: service.Problem, text: "ops.json, entry 1 is null"},
		{"RCON_PASSWORD", "wrong", service.Problem, "refused the RCON password"},
		{"SERVER_PROPERTIES", off, service.Problem, "Set enable-rcon=true"},
		{"WORLD_DIR", dir, service.Problem, "is not a world folder"},
		{"LOG_PATH", dir, service.Problem, "The log cannot be read"},
		{"LOG_PATH", off, service.Problem, "known header"},
		{"MC_NAME", "My Server", service.Problem, "MC_NAME"},
		{"MC_CHAT_PATTERN", ".*", service.Problem, "MC_CHAT_PATTERN"},
		{"MC_DIR", "", service.Note, "not set up"},
	} {
		settings := config.Settings(game.Settings())
		settings[c.setting] = c.value
		findings := mcrcon.Doctor(t.Context(), service.Env{Settings: settings})
		if !slices.ContainsFunc(findings, func(f service.Finding) bool { return f.Level == c.level && strings.Contains(f.Detail+f.Fix, c.text) }) {
			t.Errorf("%s=%s: nothing says %q in %+v", c.setting, c.value, c.text, findings)
		}
	}
}

func TestDoctorNotesAWorldThatIsNotTheServers(t *testing.T) {
	t.Parallel()
	game, dir := startGame(t, minecraft.Config{})
	for world, want := range map[string]bool{filepath.Join(dir, "world"): false, chestWorld(t): true} {
		settings := game.Settings()
		settings["WORLD_DIR"] = world
		findings := mcrcon.Doctor(t.Context(), service.Env{Settings: settings})
		if slices.ContainsFunc(findings, func(f service.Finding) bool { return strings.Contains(f.Detail, "If it is a copy") }) != want {
			t.Errorf("%s: %+v", world, findings)
		}
	}
}
