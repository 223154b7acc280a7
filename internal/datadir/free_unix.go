//go:build unix

package datadir

import "golang.org/x/sys/unix"

// FreeBytes returns the space that this user may still fill on the disk of dir.
func FreeBytes(dir string) (uint64, error) {
	var disk unix.Statfs_t
	err := unix.Statfs(dir, &disk)
	return uint64(disk.Bavail) * uint64(disk.Bsize), err //nolint:unconvert // the types differ between systems
}
