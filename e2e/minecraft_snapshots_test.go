package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/waygate/waygate/e2e/internal/harness"
	"github.com/waygate/waygate/internal/sim/minecraft"
	"github.com/waygate/waygate/internal/testenv"
)

func TestSnapshotsOutliveAKillAndABackup(t *testing.T) {
	game := startMinecraft(t)
	game.Do(func(g *minecraft.Game) {
		g.Blocks[minecraft.BlockPos{Dimension: minecraft.Overworld, Y: 64}] = minecraft.Block{ID: "minecraft:gold_block"}
	})
	check(t, game.KeepTerrain())
	savingIsOff := func() (off bool) {
		game.Do(func(g *minecraft.Game) { off = g.SavingOff })
		return off
	}
	s := newSite(t).with(game.Settings())
	up := s.Up()
	s.waitForCall("no snapshot", "hub_status")
	_, page := s.Get("/")
	harness.Contains(t, page, "The world has no snapshot")
	var first struct{ Snapshot string }
	s.Call(&first, "mc_run_script", "name=snapshot_world")
	exported := filepath.Join(t.TempDir(), "world")
	harness.Contains(t, s.Waygate("snapshot", "export", first.Snapshot, exported), "Exported")
	up.Stop()

	// Waygate dies while it waits for the save of a scheduled snapshot. Later saves fail.
	saving, killed := make(chan struct{}, 1), make(chan struct{})
	game.Handle("save-all", func(c *minecraft.Call) error {
		select {
		case saving <- struct{}{}:
		default:
		}
		<-killed
		c.Reply("Unable to save the game (is there enough disk space?)")
		return nil
	})
	scheduled := s.with(map[string]string{"MC_SNAPSHOT_EVERY": "1s"})
	up = scheduled.Start("waygate", "up")
	select {
	case <-saving:
	case <-time.After(time.Minute):
	}
	up.Kill()
	if close(killed); !savingIsOff() {
		t.Fatalf("no scheduled snapshot had begun:\n%s", up.Log())
	}
	up = s.Up()
	testenv.Eventually(t, "saving is on again", func() bool { return !savingIsOff() })
	up.Stop()

	up = scheduled.Up()
	s.waitForCall("Unable to save", "hub_recent_events", "kind=snapshot_failed")
	s.waitForCall("The last scheduled snapshot failed", "hub_status")
	archive := filepath.Join(t.TempDir(), "backup.tar.gz")
	if _, said, err := s.Try("waygate", "backup", archive); err != nil || !strings.Contains(said, "snapshots are left out") {
		t.Errorf("the backup said %s: %v", said, err)
	}
	up.Stop()
	harness.Contains(t, s.Waygate("restore", archive), "snapshots in", "were kept")
	harness.Contains(t, s.Waygate("snapshot", "verify"), "Every snapshot is whole. Checked: 1,")
	if _, err := os.Stat(filepath.Join(exported, "region", "r.0.0.mca")); err != nil || savingIsOff() {
		t.Errorf("the export: %v; saving is off: %t", err, savingIsOff())
	}
}
