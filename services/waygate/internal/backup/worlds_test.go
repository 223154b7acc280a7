package backup

import (
	"maps"
	"path/filepath"
	"strings"
	"testing"

	"github.com/waygate/waygate/internal/datadir"
)

func TestABackupLeavesSnapshotsOutAndARestoreKeepsThem(t *testing.T) {
	for _, folder := range []string{datadir.SnapshotsDir, "mc/copies"} {
		files := tree{"mc/undo/u1.json": "undo"}
		for _, name := range []string{datadir.SnapshotsMarker, "20260303-200000.json.gz", "data-07-0.db"} {
			files[folder+"/default/"+name] = name
		}
		p := at(files.write(t))
		if folder != datadir.SnapshotsDir {
			p.Settings["MC_SNAPSHOT_DIR"] = filepath.Join(p.Settings.DataDir(), folder)
		}
		restored := restore(t, p, backUp(t, p))
		if restored.Files != 1 || !strings.Contains(strings.Join(restored.Notes, " "), "snapshots in "+filepath.Join(p.Settings.DataDir(), folder)) {
			t.Errorf("got %+v", restored)
		}
		maps.Copy(files, tree{"kept/mc/undo/u1.json": "undo", datadir.LockFile: ""})
		files.check(t, p.Settings.DataDir())
	}
}
