package backup

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/internal/datadir"
	"github.com/waygate/waygate/internal/hub"
)

const (
	workPrefix = ".backup-work-"
	keptPrefix = "before-restore-"
	maxDepth   = 24 // This stops a loop of symbolic links.
)

// outsideSettings name files that Waygate writes, and that may be anywhere.
var outsideSettings = []string{"SERVER_MEMORY_PATH", "CAPABILITY_MEMORY_PATH"}

// notData matches what a backup leaves out of the data folder, and a restore leaves alone.
var notData = []string{
	datadir.LockFile, datadir.RestoringFile, datadir.AvatarsLive, hub.OperatorFile, hub.StreamsDir, hub.CheckpointFile,
	datadir.BackgroundLog, datadir.SnapshotsDir, "cache", "lost+found", workPrefix + "*", keptPrefix + "*",
}

func isNotData(name string) bool {
	base := path.Base(name)
	halfWritten := strings.HasPrefix(base, ".") && strings.HasSuffix(base, ".tmp")
	return halfWritten || base == ".git" || base == ".waygate.lock" || slices.ContainsFunc(notData, func(pattern string) bool {
		matched, _ := path.Match(pattern, name) // The patterns are well formed.
		return matched
	})
}

// listData returns the files of a data folder that count as data. World snapshots do not,
// wherever in it MC_SNAPSHOT_DIR puts them, because they are as large as the world.
func listData(dir string) ([]file, error) {
	return list(dir, func(name string) bool { return isNotData(name) || datadir.HoldsSnapshots(filepath.Join(dir, name)) })
}

// file is a regular file, by its slash-separated path within some folder.
type file struct {
	name           string
	mode           fs.FileMode
	size, modified int64
}

// list returns the files under dir, in order. It follows links, since people
// link parts of the data folder to other disks. skip may be nil.
func list(dir string, skip func(name string) bool) (files []file, err error) {
	var visit func(name string) error
	visit = func(name string) error {
		full := filepath.Join(dir, name)
		info, err := os.Stat(full)
		switch {
		case errors.Is(err, fs.ErrNotExist): // It was just removed, or is a dangling link.
			return nil
		case err != nil:
			return err
		case info.Mode().IsRegular():
			files = append(files, file{name, info.Mode().Perm(), info.Size(), info.ModTime().UnixNano()})
			return nil
		case !info.IsDir():
			return nil
		case strings.Count(name, "/") > maxDepth:
			return fmt.Errorf("%s is nested too deeply: look for a link that leads back to its own folder", full)
		}
		entries, err := os.ReadDir(full)
		for _, entry := range entries {
			if child := path.Join(name, entry.Name()); err == nil && (skip == nil || !skip(child)) {
				err = visit(child)
			}
		}
		return err
	}
	err = visit(".")
	return files, err
}

// outsidePath returns where a setting puts a file, or "" if it is unset.
func outsidePath(settings config.Settings, name string) (string, error) {
	if settings[name] == "" {
		return "", nil
	}
	return config.Path(settings[name])
}

// newWorkDir creates a work folder inside the data folder, since a container may have no other writable
// disk. It removes any that a killed process left more than a day ago.
func newWorkDir(dataDir string) (string, error) {
	left, _ := fs.Glob(os.DirFS(dataDir), workPrefix+"*") // The pattern is well formed.
	for _, name := range left {
		if info, err := os.Stat(filepath.Join(dataDir, name)); err == nil && time.Since(info.ModTime()) > 24*time.Hour {
			_ = os.RemoveAll(filepath.Join(dataDir, name)) // If this fails, it is tried again next time.
		}
	}
	return os.MkdirTemp(dataDir, workPrefix)
}

// create writes a file that is not there yet, and its folders.
func create(path string, content io.Reader, mode fs.FileMode, modified time.Time) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode.Perm()|0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, content)
	if err := errors.Join(err, out.Close(), os.Chtimes(path, modified, modified)); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}

func copyFile(from, to string) error {
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer in.Close()
	info, err := in.Stat()
	if err != nil {
		return err
	}
	return create(to, in, info.Mode(), info.ModTime())
}

func syncFile(path string) error {
	f, err := os.OpenFile(path, os.O_RDWR, 0) // Windows syncs only a file that is open for writing.
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}

// SnapshotsDir returns the folder of the Minecraft worlds' snapshots, which a backup leaves out
// and a restore leaves alone. It returns "" if there are none.
func SnapshotsDir(settings config.Settings) string {
	dir, _ := outsidePath(settings, "MC_SNAPSHOT_DIR") // mc-rcon reports a path that is not valid.
	dir = cmp.Or(dir, filepath.Join(settings.DataDir(), datadir.SnapshotsDir))
	if found, _ := fs.Glob(os.DirFS(dir), "*/*"+datadir.SnapshotSuffix); len(found) == 0 { // The pattern is well formed.
		return ""
	}
	return dir
}
