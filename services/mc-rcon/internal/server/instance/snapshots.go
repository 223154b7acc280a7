package instance

import (
	"path/filepath"

	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox"
	"github.com/waygate/waygate/services/mc-rcon/internal/snapshot"
)

// Snapshots returns the server's snapshot store. Each server has a folder of its own, so that
// several can share MC_SNAPSHOT_DIR without pruning each other's snapshots.
func (i *Instance) Snapshots() toolbox.Snapshots {
	const gigabyte = 1e9
	settings := i.Setup.Snapshots
	return toolbox.Snapshots{
		Store: snapshot.Store{Dir: filepath.Join(settings.Dir, i.Addr.Instance), MaxBytes: int64(settings.MaxGB * gigabyte)},
		Every: settings.Every,
	}
}
