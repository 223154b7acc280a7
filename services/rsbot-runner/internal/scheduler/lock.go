package scheduler

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/waygate/waygate/services/rsbot-runner/internal/sandbox/safefs"
)

// LockDataDir locks a folder for this runner, and returns the runner's id and a function that unlocks it.
//
// A runner that is killed and started again gets the same id, and so gets its avatars back at once. That is safe
// because its processes died with it. The id depends on the boot and on the lock file's inode, so a copy of the
// folder makes another runner.
func LockDataDir(ctx context.Context, dir string) (id string, leave func() error, err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", nil, err
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	waiting, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	if _, err := lock.TryLockContext(waiting, 100*time.Millisecond); err != nil {
		return "", nil, fmt.Errorf("another runner is using %s: give each its own WAYGATE_DATA (%w)", dir, err)
	}
	boot, bootErr := os.ReadFile("/proc/sys/kernel/random/boot_id")
	info, statErr := os.Stat(lock.Path())
	if bootErr != nil || statErr != nil {
		return "", nil, errors.Join(bootErr, statErr, lock.Close())
	}
	file := safefs.ID(info)
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(boot, file.Device, file.Inode))), lock.Close, nil
}
