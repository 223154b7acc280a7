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
	// The folder's owner can swap a subfolder for a link during the walk, so the walk must not leave the folder.
	root, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return
	}
	defer root.Close()
	// Errors are ignored, because some file systems have no owners to change.
	_ = fs.WalkDir(root.FS(), filepath.Base(path), func(name string, _ fs.DirEntry, _ error) error {
		return root.Lchown(name, int(owner.Uid), int(owner.Gid))
	})
}
