// Package restore holds the scripts that take snapshots of the world, compare the world with
// them, and put back blocks and items.
//
// A restore never touches region files. It reads the old blocks from the package snapshot, and
// has the package build place them, so it works while the server runs and can be undone.
package restore

import (
	"time"

	"github.com/waygate/waygate/services/mc-rcon/internal/snapshot"
)

// moment names a snapshot in a result.
type moment struct {
	Snapshot string    `json:"snapshot"`
	Time     time.Time `json:"time"`
}

func momentOf(info snapshot.Info) moment { return moment{info.ID, shown(info.Time)} }

// shown returns a time as results give it: in whole seconds, and in the server's zone, in which
// arguments are read too.
func shown(at time.Time) time.Time { return at.Local().Truncate(time.Second) }
