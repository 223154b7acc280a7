//go:build linux

package compose

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/waygate/waygate/e2e/internal/harness"
)

// snapshots runs the commands of docs/guides/snapshots.md, on the volume and then in a host's folder.
func (s *stack) snapshots(t *testing.T) {
	server, backups := privateFolder(t, 1234, 1235), t.TempDir()
	s.startServer(t, "snapshots", "Alex", "--network", "host", "--user", "1234:1235", "--volume", server+":/data")
	inService := func(args ...string) {
		s.compose(t, append([]string{"run", "--rm", "--no-deps", "mc-rcon"}, args...)...)
	}
	s.configure(t, "MC_DIR="+server, "RCON_HOST=localhost")
	s.up(t)
	s.waitForAnswer(t, "mc_run_command", listCommand, "online: Alex")
	s.waitForAnswer(t, "mc_run_script", `{"name":"snapshot_world"}`, `"saved":true`)
	s.compose(t, "up", "--detach", "--force-recreate", "mc-rcon")
	harness.Contains(t, s.waygate(t, "snapshot", "verify"), "Checked: 1,")
	_, refusal, _ := s.try(t, s.dir, nil, "docker-compose", "run", "--rm", "waygate", "snapshot", "export", "latest", "/world")
	harness.Contains(t, refusal, "not on a volume")
	inService("snapshot", "export", "latest", "/minecraft/world-restored")
	if owner := s.run(t, s.dir, nil, "stat", "--format", "%u", filepath.Join(server, "world-restored", "level.dat")); owner != "1234\n" {
		t.Errorf("the export belongs to %s", owner)
	}

	check(t, os.Chmod(backups, 0o755))
	s.configure(t, "MC_DIR="+server, "RCON_HOST=localhost", "MC_SNAPSHOT_DIR="+backups)
	s.up(t)
	inService("snapshot", "import", "/minecraft/world-restored")
	s.waitForAnswer(t, "mc_run_script", `{"name":"list_snapshots"}`, `"kind":"imported".*"total":1`)
	if owners := s.run(t, s.dir, nil, "stat", "--format", "%u", backups, filepath.Join(backups, "default")); owners != "0\n1234\n" {
		t.Errorf("the host's folder and the store in it belong to:\n%s", owners)
	}
}
