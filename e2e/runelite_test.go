package e2e

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/waygate/waygate/e2e/internal/harness"
	"github.com/waygate/waygate/internal/sim/osrs"
	"github.com/waygate/waygate/internal/testenv"
)

func TestAStandAloneLinkFindsRuneLitesFolder(t *testing.T) {
	s := newSite(t)
	s.Up()
	home := t.TempDir()
	pc := s.joined("osrs-link").with(map[string]string{"HOME": home, "USERPROFILE": home, "RUNELITE_DIR": ""})
	pc.Start("osrs-link")

	// RuneLite is first run after the link has started.
	folder := osrs.Folder(filepath.Join(home, ".runelite"))
	if err := folder.ExportData(osrs.Login{Player: osrs.NewPlayer("Zezima"), World: 302, At: time.Now(), BankSeenAt: time.Now()}); err != nil {
		t.Fatal(err)
	}
	client := connect(t, s.overHTTP("/mcp"), "")
	testenv.Eventually(t, "the account arrives", func() bool { return strings.Contains(client.call("osrs_list_accounts", `{}`), "Zezima") })
	harness.Contains(t, client.call("osrs_find_item", `{"query":"whip"}`), "Abyssal whip", "account-data-exporter")
}

// askAboutLoot asks the demo what the last 100 Zulrah kills made.
func askAboutLoot(t *testing.T, client *session) {
	harness.Contains(t, client.call("osrs_money", `{"report":"loot","name":"Zulrah","kills":100}`), `"basis":"exact"`, `"name":"Yew logs","qty":900`, "Tanzanite fang")
}
