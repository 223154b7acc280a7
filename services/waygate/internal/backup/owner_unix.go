//go:build unix

package backup

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// giveToFolderOwner gives path, and all under it, to the owner of its parent folder, so that a service can
// use what root has put there. It does nothing unless this process is root.
func giveToFolderOwner(path string) {
	folder, err := os.Stat(filepath.Dir(path))
	if err != nil || os.Geteuid() != 0 {
		return
	}
	owner := folder.Sys().(*syscall.Stat_t)
	// Errors are ignored, because some file systems have no owners to change.
	_ = filepath.WalkDir(path, func(path string, _ fs.DirEntry, _ error) error {
		return os.Lchown(path, int(owner.Uid), int(owner.Gid))
	})
}
