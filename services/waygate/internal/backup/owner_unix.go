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
	// The folder's owner can swap any name in it for a link meanwhile, so everything goes through one open folder.
	root, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return
	}
	defer root.Close()
	folder, err := root.Stat(".")
	if err != nil || os.Geteuid() != 0 {
		return
	}
	owner, name := folder.Sys().(*syscall.Stat_t), filepath.Base(path)
	give := func(name string, _ fs.DirEntry, _ error) error {
		return root.Lchown(name, int(owner.Uid), int(owner.Gid))
	}
	// Errors are ignored, because some file systems have no owners to change.
	if info, err := root.Lstat(name); err == nil && info.IsDir() {
		_ = fs.WalkDir(root.FS(), name, give)
	} else {
		_ = give(name, nil, nil) // A walk would follow a link at its start.
	}
}
