package hub

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/waygate/waygate/internal/bus/hubstore"
	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/internal/datadir"
)

const (
	layoutVersion = 1
	maxStorageGiB = 1024

	layoutFileName = "waygate.json"
)

// layoutFile records the data folder's format version, and the size that its store was given.
type layoutFile struct {
	V          int   `json:"v"`
	StorageGiB int64 `json:"storage_gib"`
}

func layoutPath(dataDir string) string { return filepath.Join(dataDir, layoutFileName) }

func checkSize(gib int64) error { return config.Between("WAYGATE_STORAGE_GB", gib, 1, maxStorageGiB) }

// CheckFiles returns why a hub of any size could not use its own files in a folder.
func CheckFiles(dataDir string) error { return checkFiles(dataDir, maxStorageGiB) }

// checkFiles returns why a hub could not use the files in a folder.
func checkFiles(dataDir string, gib int64) error {
	if _, err := checkLayout(dataDir, gib); err != nil {
		return err
	}
	if _, err := loadKey(dataDir); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if _, err := loadCheckpoint(dataDir); err != nil {
		return err
	}
	_, err := loadUsers(usersPath(dataDir))
	return err
}

// addChecksums gives a checksum to each of the hub's own files that an earlier release wrote without one.
func addChecksums(dataDir string) {
	for _, path := range []string{layoutPath(dataDir), keyPath(dataDir), usersPath(dataDir)} {
		var fields map[string]json.RawMessage
		if data, err := os.ReadFile(path); err == nil && json.Unmarshal(data, &fields) == nil && fields[datadir.ChecksumField] == nil {
			_ = datadir.SaveWithChecksum(path, json.RawMessage(data)) // If the disk is full, the next start tries again.
		}
	}
}

// checkNotSmaller refuses a size below the one that the streams already have. It asks the server, and does
// not rely on the layout file.
func checkNotSmaller(ctx context.Context, storage hubstore.Storage) error {
	given, err := storage.Size(ctx)
	if err == nil && storage.GiB < given {
		return fmt.Errorf("the streams on this server were given %d GB, and a smaller store would lose data: set WAYGATE_STORAGE_GB=%[1]d", given)
	}
	return err
}

// checkLayout returns the folder's layout file. It fails if starting a hub could damage the folder: after
// an interrupted restore, with a newer format, or with a smaller size than before.
func checkLayout(dataDir string, gib int64) (stored layoutFile, err error) {
	if err := checkSize(gib); err != nil {
		return stored, err
	}
	if err := datadir.CheckWhole(dataDir); err != nil {
		return stored, err
	}
	if err := loadFile(layoutPath(dataDir), layoutVersion, &stored); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return stored, err
	}
	if gib < stored.StorageGiB {
		return stored, fmt.Errorf("this data folder was given %d GB, and a smaller store would lose data: set WAYGATE_STORAGE_GB=%[1]d", stored.StorageGiB)
	}
	return stored, nil
}

// claimLayout checks the folder, and records the current format version and size in it.
func claimLayout(dataDir string, gib int64) error {
	stored, err := checkLayout(dataDir, gib)
	if current := (layoutFile{layoutVersion, gib}); err == nil && current != stored {
		return datadir.SaveWithChecksum(layoutPath(dataDir), current)
	}
	return err
}
