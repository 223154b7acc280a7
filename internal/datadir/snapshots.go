package datadir

import (
	"os"
	"path/filepath"
)

// mc-rcon's snapshot store and backups must agree on these names.
const (
	// SnapshotsDir is the default of MC_SNAPSHOT_DIR. It has a store for each Minecraft server.
	SnapshotsDir = "snapshots"
	// SnapshotsMarker is the file that makes a folder a store, wherever it is.
	SnapshotsMarker = "waygate-snapshots.json"
	// SnapshotSuffix ends the name of the one file that each snapshot has in its store.
	SnapshotSuffix = ".json.gz"
)

// HoldsSnapshots reports whether dir is a store of world snapshots.
func HoldsSnapshots(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, SnapshotsMarker))
	return err == nil
}
