// Package datadir locks the data folder, so that only one hub uses it at a time, and reads and writes its
// versioned files.
package datadir

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/waygate/waygate/internal/atomicfile"
	"github.com/waygate/waygate/internal/wire"
)

// These files show the state of the data folder, and hold no data.
const (
	LockFile = "lock"
	// RestoringFile exists while a restore is moving files.
	RestoringFile = "restoring"
	// BackgroundLog is the log of a Waygate that a command started.
	BackgroundLog = "background.log"
)

// rsbot-runner and backups must agree on these paths.
const (
	// AvatarsLive holds the private database and the workspaces, which cannot be copied as files.
	AvatarsLive = "rsbot/live"
	// AvatarsDump is the database dump that a backup holds in place of AvatarsLive. A runner that finds it loads it.
	AvatarsDump = "rsbot/restored.dump"
	// AvatarsKeys is the default path of the keys that decrypt the database's secrets.
	AvatarsKeys = "rsbot/keys.json"
)

// ErrLocked is wrapped by Lock when another process has the folder.
var ErrLocked = errors.New("another Waygate is using the data folder")

// Create makes the data folder, if it is not there.
func Create(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return fmt.Errorf("create the data folder: %w; set WAYGATE_DATA to a folder that you can write", err)
	}
	return nil
}

// Lock creates dir if it is missing, and locks it for this process. It waits briefly for
// another process that is exiting. The system releases the lock when this process ends.
func Lock(dir string) (unlock func() error, err error) {
	if err := Create(dir); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), 300*time.Millisecond)
	defer cancel()
	lock := flock.New(lockPath(dir))
	locked, err := lock.TryLockContext(ctx, 20*time.Millisecond)
	switch {
	case locked:
		return lock.Unlock, nil
	case ctx.Err() != nil:
		return nil, fmt.Errorf("%w %s: stop it, or set WAYGATE_DATA to another folder", ErrLocked, dir)
	default:
		return nil, fmt.Errorf("lock the data folder: %w; set WAYGATE_DATA to a folder that you can write", err)
	}
}

// InUse reports whether a process, usually a hub, holds the lock on dir.
func InUse(dir string) bool { return IsLocked(lockPath(dir)) }

// IsLocked reports whether a process holds the exclusive lock on a file. The system releases such a lock
// when its process ends.
func IsLocked(path string) bool {
	lock := flock.New(path, flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}

func lockPath(dir string) string { return filepath.Join(dir, LockFile) }

// Exists reports whether there is a file or a folder at path. If that cannot be checked, it reports true.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// CheckWhole returns an error if a restore into dir was interrupted.
func CheckWhole(dir string) error {
	if _, err := os.Stat(filepath.Join(dir, RestoringFile)); err == nil {
		return fmt.Errorf("a restore into %s did not finish, so it holds a mixture of old and new: run `waygate restore` again", dir)
	}
	return nil
}

// Load reads a JSON file whose "v" field is at most known, and verifies its checksum
// if it has one. The error of a missing file wraps fs.ErrNotExist.
func Load(path string, known int, into any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err = wire.DecodeVersioned(data, known, into); err == nil {
		err = VerifyChecksum(data)
	}
	if err != nil {
		return fmt.Errorf("cannot use %s: %w", path, err)
	}
	return nil
}

// SaveWithChecksum is like Save, and adds a checksum. Use it only for files that people do not edit, since
// any change then counts as damage.
func SaveWithChecksum(path string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return Save(path, json.RawMessage(AddChecksum(data)))
}

// Save atomically writes value as JSON, to a file that only this user may read.
func Save(path string, value any) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return atomicfile.Write(path, append(data, '\n'), 0o600)
}

// Within reports whether an absolute path is inside dir.
func Within(dir, path string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}
