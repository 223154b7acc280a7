//go:build linux

package compose

import (
	"testing"
	"time"

	"github.com/waygate/waygate/e2e/internal/harness"
	"github.com/waygate/waygate/internal/sim/osrs"
)

func (s *stack) runeLitesFolder(t *testing.T) {
	dir := privateFolder(t, 1234, 1235)
	folder := osrs.Folder(dir)
	check(t, folder.ExportData(osrs.Login{Player: osrs.NewPlayer("Zezima"), World: 302, At: time.Now(), BankSeenAt: time.Now()}))
	s.run(t, s.dir, nil, "chown", "-R", "1234:1235", dir)
	s.configure(t, "COMPOSE_FILE=docker-compose.yml:deploy/compose/runelite.yml", "RUNELITE_DIR="+dir)
	s.up(t)

	s.waitForAnswer(t, "osrs_find_item", `{"query":"whip"}`, "Abyssal whip")
	s.runsAs(t, "osrs-link", "1234:1235")
	harness.Contains(t, s.compose(t, "run", "--rm", "--no-deps", "osrs-link", "doctor"), "Account Data Exporter: Zezima")
	s.compose(t, "rm", "--stop", "--force", "osrs-link")
	s.configure(t)
}
