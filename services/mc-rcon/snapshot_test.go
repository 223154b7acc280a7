package mcrcon_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/internal/service"
	mcrcon "github.com/waygate/waygate/services/mc-rcon"
)

// withSnapshot gives the world in a server's folder a snapshot and a schedule, without RCON.
func withSnapshot(t *testing.T, settings config.Settings) config.Settings {
	settings["WAYGATE_DATA"], settings["MC_SNAPSHOT_EVERY"] = t.TempDir(), "1d"
	filesOnly := config.Settings{"WAYGATE_DATA": settings["WAYGATE_DATA"], "WORLD_DIR": filepath.Join(settings["MC_DIR"], "world")}
	_, _, err := mcrcon.RunScript(t.Context(), service.Env{Settings: filesOnly}, "snapshot_world", nil, nil)
	must(t, err)
	return settings
}

func TestTheSnapshotCommands(t *testing.T) {
	worldDir, data, out := chestWorld(t), t.TempDir(), t.TempDir()
	must(t, os.WriteFile(filepath.Join(worldDir, "level.dat"), []byte("level"), 0o600))
	t.Chdir(t.TempDir())
	for name, value := range map[string]string{"WAYGATE_DATA": data, "WORLD_DIR": worldDir, "MC_DIR": "", "MC_NAME": "", "MC_SNAPSHOT_DIR": ""} {
		t.Setenv(name, value)
	}
	expect := func(succeeds bool, want string, args ...string) {
		t.Helper()
		var printed bytes.Buffer
		cmd := mcrcon.SnapshotCommand(func() (func(int, int, string), func()) { return nil, func() {} })
		cmd.SetOut(&printed)
		cmd.SetErr(&printed)
		cmd.SetArgs(args)
		if err := cmd.ExecuteContext(t.Context()); (err == nil) != succeeds || !strings.Contains(printed.String(), want) {
			t.Errorf("%q: got %v and %s; want %q", args, err, &printed, want)
		}
	}
	expect(false, "no snapshot to verify", "verify")
	expect(false, "in the future", "import", worldDir, "--time", "2999-01-01")
	expect(true, "20260303-200000", "import", worldDir, "--time", "2026-03-03T20:00:00Z")
	expect(true, "imported", "list")
	expect(true, "Every snapshot is whole", "verify")
	expect(false, "The oldest is 20260303-200000", "export", "2026-03-01", filepath.Join(out, "w"))
	expect(false, "Waygate's own data", "export", "latest", filepath.Join(data, "w"))
	expect(false, "exists already", "export", "latest", worldDir)
	expect(true, "level-name=w", "export", "2026-03-05 20:00", filepath.Join(out, "w"))
	want, _ := os.ReadFile(filepath.Join(worldDir, "region", "r.0.0.mca"))
	if got, err := os.ReadFile(filepath.Join(out, "w", "region", "r.0.0.mca")); err != nil || !bytes.Equal(got, want) {
		t.Errorf("the exported region differs: %v", err)
	}

	shards, _ := filepath.Glob(filepath.Join(data, "snapshots", "default", "*.db"))
	must(t, os.Remove(shards[0]))
	expect(false, "20260303-200000 has damaged files (1)", "verify")
	expect(false, "--skip-damaged", "export", "latest", filepath.Join(out, "x"))
	expect(true, "Removed", "delete", "20260303-200000")
	t.Setenv("WAYGATE_COMPOSE", "1")
	expect(false, "not on a volume", "export", "latest", "/tmp/world")
}
