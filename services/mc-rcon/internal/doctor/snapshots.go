package doctor

import (
	"fmt"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/waygate/waygate/internal/service"
	"github.com/waygate/waygate/services/mc-rcon/internal/snapshot"
)

// checkSnapshots reports whether the world has a recent snapshot, and can get another.
func (c *checker) checkSnapshots() {
	const check, schedule = "snapshots", "Set MC_SNAPSHOT_EVERY=1h, or take one with `waygate script snapshot_world`."
	store := c.Snapshots()
	latest, found, err := store.Latest(c.Setup.WorldDir())
	if err != nil {
		c.add(check, service.Problem, err.Error(), "")
		return
	}
	if err := tryWriting(store.Dir); err != nil && store.Every > 0 {
		c.add(check, service.Problem, "no snapshot can be stored: "+err.Error(), "Let Waygate's user write to "+store.Dir+", or set MC_SNAPSHOT_DIR.")
		return
	}
	detail := fmt.Sprintf("the latest is from %s, and all take %s in %s", humanize.Time(latest.Time), snapshot.Size(store.DiskBytes()), store.Dir)
	switch {
	case !found && store.Every > 0:
		c.add(check, service.Note, "the world has no snapshot yet", "Waygate takes the first within a minute of its start. If it has run for longer, the status page says what failed.")
	case !found:
		c.add(check, service.Note, "the world has no snapshot, so nothing that is lost can be put back", schedule)
	case store.Every == 0:
		c.add(check, service.Note, detail+"; none is scheduled", schedule)
	case time.Since(latest.Time) > 2*store.Every+time.Minute:
		c.add(check, service.Note, detail+"; the next is overdue", "Start Waygate. If it is running, the status page says what failed.")
	default:
		c.add(check, service.OK, detail, "")
	}
}
