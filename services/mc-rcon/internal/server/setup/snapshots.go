package setup

import (
	"cmp"
	"path/filepath"
	"strings"
	"time"

	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/internal/datadir"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox"
)

// Snapshots is the settings of the world's snapshots.
type Snapshots struct {
	// Dir has a folder for each server. It is never empty.
	Dir      string `env:"MC_SNAPSHOT_DIR"`
	Schedule string `env:"MC_SNAPSHOT_EVERY"`
	// MaxGB is zero for the default cap.
	MaxGB           float64 `env:"MC_SNAPSHOT_MAX_GB"`
	SamplePositions bool    `env:"MC_SAMPLE_POSITIONS" envDefault:"true"`

	// Every is Schedule as a duration, or zero if there is no schedule.
	Every time.Duration
}

// parse reads and checks the settings, and fills in what follows from them.
func (s *Snapshots) parse(settings config.Settings) error {
	if err := settings.Parse(s); err != nil {
		return err
	}
	const maxGB = 1e6
	if inRange := s.MaxGB >= 0 && s.MaxGB <= maxGB; !inRange {
		return config.Invalid("MC_SNAPSHOT_MAX_GB", settings["MC_SNAPSHOT_MAX_GB"], "use a number of gigabytes, such as 50")
	}
	if text := strings.ToLower(s.Schedule); text != "" && text != "0" && text != "off" {
		var ok bool
		if s.Every, ok = toolbox.ParseDuration(text); !ok || s.Every < time.Second {
			return config.Invalid("MC_SNAPSHOT_EVERY", s.Schedule, "use a duration such as 30m, 1h or 1d, or off")
		}
	}
	err := config.Paths(&s.Dir)
	s.Dir = cmp.Or(s.Dir, filepath.Join(settings.DataDir(), datadir.SnapshotsDir))
	return err
}
