package account

import (
	"math"
	"strings"
	"time"

	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
)

// All of a crop's growth stages have one length, which is shortestStage doubled up to mostDoublings
// times. In a league it starts from shortestLeagueStage.
const (
	shortestStage       = 5 * time.Minute
	shortestLeagueStage = time.Minute
	mostDoublings       = 7
	// readSlack covers the rounding of the PC's clock, and the delay of a read.
	readSlack = 15 * time.Second
)

// stageAt returns the stage that a patch's crop has reached by now.
func (a *Account) stageAt(p plugin.Patch, now time.Time) *int {
	if !p.Growing() || p.Stage == nil || p.Stages == nil || *p.Stage >= *p.Stages-1 {
		return p.Stage
	}
	last := *p.Stages - 1
	stamp := dates{a.Farming.Stamp, a.Farming.Rows}.of(p.Key())
	read := stamp.At
	if stamp.Source.IsFile() {
		read = p.ObservedAt // A file has the stage as of the visit, and the plugin as of the read.
	}
	length := a.stageLength(last-*p.Stage, p.ReadyAt.Sub(read)-readSlack)
	toGo := int(math.Ceil(p.ReadyAt.Sub(now).Seconds() / length.Seconds()))
	return new(max(*p.Stage, last-max(toGo, 0)))
}

// stageLength returns how long one growth stage lasts, which the plugin does not send. It is the shortest possible
// length at which the remaining stages fill the remaining time.
func (a *Account) stageLength(stages int, left time.Duration) time.Duration {
	length := shortestStage
	if mode := a.Key.Mode; strings.Contains(mode, "seasonal") && !strings.Contains(mode, "deadman") {
		length = shortestLeagueStage
	}
	for range mostDoublings {
		if length.Seconds()*float64(stages) < left.Seconds() {
			length *= 2
		}
	}
	return length
}
