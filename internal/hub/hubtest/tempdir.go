package hubtest

import (
	"os"
	"testing"

	"github.com/waygate/waygate/internal/datadir"
)

// TempDir returns a data folder that is removed when the test ends. With -short it is in memory, where Linux
// has room for it, because the syncs of a new hub's files take most of a short test's time. Without -short
// it is on the disk.
func TempDir(tb testing.TB) string {
	tb.Helper()
	const memory, enoughBytes = "/dev/shm", 1 << 30
	if free, err := datadir.FreeBytes(memory); err != nil || free < enoughBytes || !testing.Short() {
		return tb.TempDir()
	}
	dir, err := os.MkdirTemp(memory, "waygate-test-")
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
