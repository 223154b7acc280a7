package setup_test

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/services/mc-rcon/internal/server/setup"
)

func TestTheSettingsOfSnapshots(t *testing.T) {
	data := t.TempDir()
	got, err := setup.Parse(config.Settings{"WAYGATE_DATA": data, "MC_SNAPSHOT_EVERY": "1d", "MC_SNAPSHOT_MAX_GB": "2.5"})
	if want := (setup.Snapshots{Dir: filepath.Join(data, "snapshots"), Schedule: "1d", MaxGB: 2.5, SamplePositions: true, Every: 24 * time.Hour}); err != nil || got.Snapshots != want {
		t.Errorf("got %+v, %v", got, err)
	}
	for bad := range strings.FieldsSeq("MC_SNAPSHOT_EVERY=60 MC_SNAPSHOT_EVERY=-1h MC_SNAPSHOT_MAX_GB=50GB MC_SNAPSHOT_MAX_GB=NaN MC_SNAPSHOT_MAX_GB=-1 MC_SAMPLE_POSITIONS=maybe") {
		name, value, _ := strings.Cut(bad, "=")
		if _, err := setup.Parse(config.Settings{name: value}); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%s: got %v", bad, err)
		}
	}
}
