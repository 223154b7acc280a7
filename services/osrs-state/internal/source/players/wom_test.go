package players_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/waygate/waygate/internal/sim/osrsweb"
	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/services/osrs-state/internal/source/fetch"
	"github.com/waygate/waygate/services/osrs-state/internal/source/players"
	"github.com/waygate/waygate/services/osrs-state/internal/source/sourcetest"
)

func TestGainsKeepTheirUnitsApart(t *testing.T) {
	got, _, err := sourcetest.New(t).WOM.Gains(t.Context(), "IRON_sample", "week")
	want := players.Gains{
		Known: true, XP: 90_000,
		List: []players.Gain{
			{Metric: "slayer", Kind: "skill", Gained: 60_000, End: 800_000},
			{Metric: "attack", Kind: "skill", Gained: 30_000, End: 1_330_000},
			{Metric: "zulrah", Kind: "boss", Gained: 12, End: 112},
			{Metric: "vorkath", Kind: "boss", Gained: 6, End: 6, NewlyRanked: true},
			{Metric: "clue_scrolls_all", Kind: "activity", Gained: 3, End: 43},
		},
	}
	if diff := cmp.Diff(want, got, cmpopts.IgnoreFields(got, "From", "To")); diff != "" || err != nil {
		t.Error(err, diff)
	}
}

func TestNoSnapshotsMeansUnknown(t *testing.T) {
	w, player := sourcetest.New(t), osrsweb.SamplePlayer()
	player.Idle = true
	w.Sim.SetPlayer(player)
	if got, _, err := w.WOM.Gains(t.Context(), player.Name, "day"); got.Known || err != nil {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestOnlyNamesAreSentAndNobodyIsEnrolled(t *testing.T) {
	w := sourcetest.New(t)
	if _, _, err := w.WOM.Gains(t.Context(), "me@example.com", "day"); !errors.Is(err, players.ErrName) || len(w.Sim.Requests()) > 0 {
		t.Errorf("got %v after %v", err, w.Sim.Requests())
	}
	if _, _, err := w.WOM.Gains(t.Context(), "Stranger", "day"); !errors.Is(err, fetch.ErrNotFound) || len(w.Sim.Requests()) != 1 {
		t.Errorf("got %v after %v", err, w.Sim.Requests())
	}
}

func TestManyLookupsStayWithinTheLimit(t *testing.T) {
	w := sourcetest.New(t)
	var err error
	for i := range 50 {
		_, _, err = w.WOM.Gains(t.Context(), fmt.Sprint("player ", i), "day")
	}
	if n := len(w.Sim.Requests()); n > 20 || !errors.Is(err, fetch.ErrUnavailable) || !strings.Contains(err.Error(), "try again in") {
		t.Errorf("%d requests, then %v", n, err)
	}
}

func TestTheDocumentedAnswers(t *testing.T) {
	dir := testenv.Shared(t, "osrs/wom")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.ServeFile(w, r, filepath.Join(dir, path.Base(r.URL.Path)+".json"))
	}))
	defer server.Close()
	w := sourcetest.New(t)
	w.Settings["OSRS_WOM_URL"] = server.URL
	w.Restart(t)

	gains, _, err := w.WOM.Gains(t.Context(), "player a", "week")
	if err != nil || gains.XP != 90867 || len(gains.List) != 0 || gains.From.Day() != 21 {
		t.Errorf("gains = %+v, %v", gains, err)
	}
	samples, _, err := w.WOM.Timeline(t.Context(), "player a", "overall", "week")
	if err != nil || len(samples) != 3 || samples[0].Value != 19219580 || samples[2].Value != 19314798 {
		t.Errorf("timeline = %+v, %v", samples, err)
	}
}

func TestTimelineRunsForwards(t *testing.T) {
	samples, _, err := sourcetest.New(t).WOM.Timeline(t.Context(), "Iron Sample", "slayer", "month")
	if err != nil || len(samples) != 9 || samples[0].Value != 740_000 || samples[8].Value != 800_000 {
		t.Errorf("got %+v, %v", samples, err)
	}
}
