package scheduler

import (
	"fmt"
	"strings"
	"testing"

	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/services/rsbot-runner/internal/setup"
)

func TestARunnerAdmitsWhatItHasMemoryFor(t *testing.T) {
	for _, c := range []struct {
		totalMB, availableMB, playing int
		settings                      config.Settings
		refusal                       string
	}{
		{7800, 2000, 9, nil, ""},
		{7800, 7000, 15, nil, "memory for 15"},
		{7800, 450, 0, nil, "too little free memory"},
		{2000, 2000, 0, nil, "memory for 0"},
		{2000, 2000, 0, config.Settings{"RSBOT_WORLD_URL": "http://localhost:1"}, ""},
		{64000, 64000, 2, config.Settings{"RSBOT_MAX_AVATARS": "2"}, "at most 2"},
	} {
		s, err := setup.Parse(c.settings)
		if err != nil {
			t.Fatal(err)
		}
		if err := capacityOf(int64(c.totalMB)<<20, s).check(c.playing, int64(c.availableMB)<<20); (err == nil) != (c.refusal == "") || !strings.Contains(fmt.Sprint(err), c.refusal) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}
