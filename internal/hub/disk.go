package hub

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/waygate/waygate/internal/admin"
	"github.com/waygate/waygate/internal/atomicfile"
	"github.com/waygate/waygate/internal/datadir"
)

// minFreeBytes is the free space below which the disk counts as full. The margin keeps the store from being
// opened again on a disk that is about to fill up.
const minFreeBytes = 16 << 20

var (
	freeSomeSpace = fmt.Sprintf("Free at least %d MiB on that disk. Waygate then carries on by itself.", minFreeBytes>>20)

	diskFull = admin.StorageProblem{
		Kind: admin.Failing, Fix: freeSomeSpace,
		Detail: "The disk of the hub's data folder is full, or nearly so. Calls that change anything are refused when they cannot be stored, and reads go on.",
	}
	diskFailing = admin.StorageProblem{
		Kind:   admin.Failing,
		Detail: "The hub cannot write to its disk. Calls that change anything are refused, and reads go on.",
		Fix:    "Look for a full quota, a read-only mount or a failing disk; the hub's log has the error. Waygate then carries on by itself.",
	}
)

func diskIsFull(dataDir string) bool {
	free, err := datadir.FreeBytes(dataDir)
	return err == nil && free < minFreeBytes
}

// diskWorks reports whether the disk has space and accepts a test write. Free space alone does not show a
// full quota or a read-only disk.
func diskWorks(dataDir string) bool {
	probe := filepath.Join(dataDir, StreamsDir, "probe")
	return !diskIsFull(dataDir) && errors.Join(atomicfile.Write(probe, make([]byte, 64<<10), 0o600), os.Remove(probe)) == nil
}

// ExplainFullDisk adds the cause and the fix to an error, if the disk of dataDir is full.
func ExplainFullDisk(dataDir string, err error) error {
	if err == nil || !diskIsFull(dataDir) {
		return err
	}
	return fmt.Errorf("%w\nThe disk of %s is full: free at least %d MiB there, and try again", err, dataDir, minFreeBytes>>20)
}
