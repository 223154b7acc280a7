package testenv

import (
	"os"
	"testing"

	"golang.org/x/sys/unix"
)

// TempDir returns a folder that is removed when the test ends. With -short it is in memory if there is
// room, because syncing files takes most of a short test's time. Without -short it is on the disk.
func TempDir(tb testing.TB) string {
	tb.Helper()
	const memory, enoughBytes = "/dev/shm", 1 << 30
	var space unix.Statfs_t
	if !testing.Short() || unix.Statfs(memory, &space) != nil || space.Bavail*uint64(space.Bsize) < enoughBytes {
		return tb.TempDir()
	}
	dir, err := os.MkdirTemp(memory, "waygate-test-") //nolint:usetesting // tb.TempDir cannot be told where.
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		if err := os.RemoveAll(dir); err != nil {
			tb.Error(err)
		}
	})
	return dir
}
