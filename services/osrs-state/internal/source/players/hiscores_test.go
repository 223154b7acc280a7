package players_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/waygate/waygate/internal/sim/osrsweb"
	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/services/osrs-state/internal/source/fetch"
	"github.com/waygate/waygate/services/osrs-state/internal/source/players"
	"github.com/waygate/waygate/services/osrs-state/internal/source/sourcetest"
)

func TestUnrankedRowsClaimNothing(t *testing.T) {
	got, _, err := sourcetest.New(t).Hiscores.Lookup(t.Context(), "iron-sample", "ironman")
	if err != nil {
		t.Fatal(err)
	}
	if got.Name != "Iron Sample" || got.Skills[1].XP != 1_330_000 || got.Skills[4] != (players.Skill{Name: "Sailing"}) || len(got.Activities) != 3 {
		t.Errorf("got %+v", got)
	}
}

func TestAPlayerMissingFromOneTable(t *testing.T) {
	_, _, err := sourcetest.New(t).Hiscores.Lookup(t.Context(), "Iron Sample", "ultimate")
	if !errors.Is(err, fetch.ErrNotFound) || !strings.Contains(err.Error(), "ultimate") {
		t.Errorf("got %v", err)
	}
}

func TestAMaintenancePageIsAnOutage(t *testing.T) {
	w := sourcetest.New(t)
	if _, _, err := w.Hiscores.Lookup(t.Context(), "Iron Sample", "main"); err != nil {
		t.Fatal(err)
	}
	w.Advance(time.Hour)
	w.Sim.Fail(osrsweb.Hiscores, osrsweb.Maintenance)
	got, freshness, err := w.Hiscores.Lookup(t.Context(), "Iron Sample", "main")
	if err != nil || len(got.Skills) != 5 || !freshness.Stale || freshness.AgeSeconds != 3600 {
		t.Errorf("got %+v, %+v, %v", got, freshness, err)
	}
	if _, _, err := w.Hiscores.Lookup(t.Context(), "Stranger", "main"); !errors.Is(err, fetch.ErrUnavailable) {
		t.Errorf("without a copy: %v", err)
	}
}

func TestTheSettingMayHoldTheWholeAddress(t *testing.T) {
	w := sourcetest.New(t)
	w.Settings["OSRS_HISCORES_URL"] += "/m=hiscore_oldschool/index_lite.json"
	w.Restart(t)
	if _, _, err := w.Hiscores.Lookup(t.Context(), "Iron Sample", "ironman"); err != nil {
		t.Error(err)
	}
}

func TestTheRecordedAnswer(t *testing.T) {
	file := testenv.Shared(t, "osrs/hiscores/player.json")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, file) }))
	defer server.Close()
	w := sourcetest.New(t)
	w.Settings["OSRS_HISCORES_URL"] = server.URL
	w.Restart(t)
	got, _, err := w.Hiscores.Lookup(t.Context(), "anyone", "main")
	if err != nil {
		t.Fatal(err)
	}
	overall := players.Skill{Name: "Overall", Rank: 51181, Level: 2184, XP: 304439328}
	scoredButUnranked := players.Activity{Name: "Bounty Hunter (Legacy) - Hunter", Score: 100}
	if len(got.Skills) != 25 || got.Skills[0] != overall || got.Activities[0] != scoredButUnranked {
		t.Errorf("got %+v", got)
	}
}

func TestOnlyAFoldedNameIsSent(t *testing.T) {
	w := sourcetest.New(t)
	for _, bad := range []string{"", "_", "me@example.com", "a/b", "thirteen char"} {
		if _, _, err := w.Hiscores.Lookup(t.Context(), bad, "main"); !errors.Is(err, players.ErrName) {
			t.Errorf("%q passed for a name: %v", bad, err)
		}
	}
	_, _, err := w.Hiscores.Lookup(t.Context(), " Iron_Sample ", "main")
	if sent := w.Sim.Requests(); err != nil || len(sent) != 1 || !strings.HasSuffix(sent[0].URL, "?player=iron+sample") {
		t.Errorf("sent %v, %v", sent, err)
	}
}
