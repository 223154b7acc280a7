package backup

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/internal/datadir"
)

// SnapshotsDir returns the folder of the Minecraft worlds' snapshots, which a backup leaves out
// and a restore leaves alone. It returns "" if there are none.
func SnapshotsDir(settings config.Settings) string {
	dir, _ := outsidePath(settings, "MC_SNAPSHOT_DIR") // mc-rcon reports a path that is not valid.
	dir = cmp.Or(dir, filepath.Join(settings.DataDir(), datadir.SnapshotsDir))
	if found, _ := fs.Glob(os.DirFS(dir), "*/*"+datadir.SnapshotSuffix); len(found) == 0 { // The pattern is well formed.
		return ""
	}
	return dir
}
