package players

import (
	"time"

	"github.com/waygate/waygate/services/mc-rcon/internal/gamelog/deathlog"
)

// recordedDeaths holds the deaths that Waygate saw happen, by their message.
type recordedDeaths map[string][]deathlog.Death

func readDeaths(dataDir string) (recordedDeaths, error) {
	all, err := deathlog.Read(dataDir)
	deaths := recordedDeaths{}
	for _, death := range all {
		deaths[death.Message] = append(deaths[death.Message], death)
	}
	return deaths, err
}

// find returns the record of a death in the log, or the zero Death. A record's time is only an
// estimate of its line's, so the nearest within a few seconds is taken.
func (d recordedDeaths) find(at time.Time, message string) (found deathlog.Death) {
	nearest := 15 * time.Second
	for _, death := range d[message] {
		if apart := death.At.Sub(at).Abs(); apart < nearest {
			nearest, found = apart, death
		}
	}
	return found
}
