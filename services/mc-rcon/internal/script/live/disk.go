package live

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/waygate/waygate/internal/datadir"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

type diskUse struct {
	WorldBytes int64  `json:"world_bytes"`
	LogsBytes  int64  `json:"logs_bytes,omitempty"`
	FreeBytes  uint64 `json:"free_bytes"`
}

func measureDisk(ctx context.Context, w *world.World, logPath string) (_ *diskUse, err error) {
	use := &diskUse{}
	// Up to 1.21.11, Bukkit keeps the Nether and the End in folders beside the world's.
	for _, suffix := range []string{"", "_nether", "_the_end"} {
		use.WorldBytes += folderSize(ctx, w.Dir()+suffix)
	}
	if logPath != "" {
		use.LogsBytes = folderSize(ctx, filepath.Dir(logPath))
	}
	use.FreeBytes, err = datadir.FreeBytes(w.Dir())
	return use, err
}

// folderSize adds up the files under a folder. It skips those that vanish, as they do while the server saves.
func folderSize(ctx context.Context, dir string) (size int64) {
	_ = fs.WalkDir(os.DirFS(dir), ".", func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if info, err := entry.Info(); err == nil {
				size += info.Size()
			}
		}
		return ctx.Err()
	})
	return size
}
