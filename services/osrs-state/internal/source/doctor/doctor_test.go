package doctor_test

import (
	"strings"
	"testing"

	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/internal/service"
	"github.com/waygate/waygate/internal/sim/osrsweb"
	"github.com/waygate/waygate/services/osrs-state/internal/source"
	"github.com/waygate/waygate/services/osrs-state/internal/source/doctor"
	"github.com/waygate/waygate/services/osrs-state/internal/source/sourcetest"
)

func TestDoctorTriesAddressesThatWereSet(t *testing.T) {
	w, player := sourcetest.New(t), osrsweb.SamplePlayer()
	player.Name = "Lynx Titan"
	w.Sim.SetPlayer(player)
	for _, finding := range doctor.Run(t.Context(), w.Settings) {
		if finding.Level != service.OK {
			t.Errorf("%+v", finding)
		}
	}
	requests := w.Sim.Requests()
	if len(requests) != 10 || !strings.Contains(requests[0].UserAgent, "https://github.com/") {
		t.Errorf("requests: %v", requests)
	}
}

func TestDoctorNamesEachFix(t *testing.T) {
	w := sourcetest.New(t)
	if _, _, err := w.Quests.Table(t.Context()); err != nil {
		t.Fatal(err)
	}
	w.Sim.Fail(osrsweb.Quests, osrsweb.Maintenance) // which the kept copy must not hide
	w.Settings["OSRS_PRICES_URL"] += "/typo"
	w.Settings["OSRS_WOM_URL"] = "off"
	w.Settings["OSRS_HISCORES_URL"] = "no address"

	findings := doctor.Run(t.Context(), w.Settings)
	for i, want := range []service.Finding{
		{Level: service.Problem, Detail: "404", Fix: "OSRS_PRICES_URL"},
		{Level: service.Problem, Detail: "could not be read", Fix: "OSRS_QUESTS_URL"},
		{Level: service.Note, Detail: "switched off", Fix: "OSRS_WOM_URL"},
		{Level: service.Problem, Detail: "https://", Fix: "OSRS_HISCORES_URL"},
	} {
		if got := findings[i]; got.Level != want.Level || !strings.Contains(got.Detail, want.Detail) || !strings.Contains(got.Fix, want.Fix) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

func TestOpenNamesEveryBadSetting(t *testing.T) {
	_, err := source.Open(config.Settings{"OSRS_WOM_URL": "0", "OSRS_QUESTS_URL": "quests.lua"}, nil, nil)
	if err == nil || !strings.Contains(err.Error(), "OSRS_WOM_URL") || !strings.Contains(err.Error(), "OSRS_QUESTS_URL") {
		t.Errorf("got %v", err)
	}
}
