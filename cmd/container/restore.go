//go:build linux

package main

import (
	"errors"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/waygate/waygate/internal/datadir"
)

// restore runs `waygate restore` as root, which gives each file to the owner of its volume. It first
// creates the lock file for the data folder's owner. In a new volume, root would otherwise own that file,
// and the hub could not open it.
func restore(dataDir string, args []string) error {
	unlock, err := datadir.Lock(dataDir)
	if errors.Is(err, datadir.ErrLocked) {
		return errors.New("Waygate is running: stop it with `docker compose down`, and restore then")
	}
	if err != nil {
		return err
	}
	var folder unix.Stat_t
	if err := errors.Join(unlock(), unix.Stat(dataDir, &folder)); err != nil {
		return err
	}
	if err := unix.Chown(filepath.Join(dataDir, datadir.LockFile), int(folder.Uid), int(folder.Gid)); err != nil {
		return err
	}
	return replaceWith(nil, "waygate", append([]string{"restore"}, args...)...)
}
