package snapshot

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/waygate/waygate/internal/datadir"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/region"
)

// mainRoot is what a snapshot calls the world folder, whatever its name was.
const mainRoot = "world"

// rootSuffixes are added to the world folder's name to get all the folders of a world. Before 26.1,
// Bukkit servers keep the Nether and the End beside it.
var rootSuffixes = []string{"", "_nether", "_the_end"}

// onDisk turns a path in a snapshot into the path in or beside a world folder.
func onDisk(worldDir, name string) string {
	return worldDir + filepath.FromSlash(strings.TrimPrefix(name, mainRoot))
}

// inSnapshot is the reverse of onDisk.
func inSnapshot(worldDir, path string) string {
	return mainRoot + filepath.ToSlash(strings.TrimPrefix(path, worldDir))
}

// A listing is what a world's folders hold.
type listing struct {
	worldDir string
	// files have only Path, Size and Modified set.
	files []file
	bytes int64
	// brokenLinks lead to nothing, as one to another disk does inside a container.
	brokenLinks []string
}

func listWorld(w *world.World) (*listing, error) {
	l := &listing{worldDir: w.Dir()}
	for _, suffix := range rootSuffixes {
		if err := l.visit(mainRoot+suffix, nil); err != nil {
			return nil, unreadableWorld(err)
		}
	}
	return l, nil
}

func unreadableWorld(cause error) error {
	return fmt.Errorf("The world cannot be copied whole: %w. Give Waygate's user read access to all of it.", cause)
}

// visit lists a file or a folder. It follows links, since people link a dimension to another
// disk, but not one that leads back to a folder in parents.
func (l *listing) visit(name string, parents []fs.FileInfo) error {
	full := onDisk(l.worldDir, name)
	info, err := os.Stat(full)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		// Only a link is reported. A missing file has just been renamed by the game.
		if _, err := os.Readlink(full); err == nil {
			l.brokenLinks = append(l.brokenLinks, name)
		}
		return nil
	case err != nil:
		return err
	case !utf8.ValidString(name):
		return fmt.Errorf("the name of %q is not UTF-8, so rename it", full)
	case info.Mode().IsRegular():
		// session.lock is skipped: Windows does not let it be read, and the game makes a new one at
		// each start.
		if len(parents) > 0 && path.Base(name) != "session.lock" {
			l.files = append(l.files, file{Path: name, Size: info.Size(), Modified: info.ModTime()})
			l.bytes += info.Size()
		}
		return nil
	case !info.IsDir(), info.Name() == "lost+found", datadir.HoldsSnapshots(full),
		slices.ContainsFunc(parents, func(parent fs.FileInfo) bool { return os.SameFile(parent, info) }):
		return nil
	}
	entries, err := os.ReadDir(full)
	for _, entry := range entries {
		if err == nil {
			err = l.visit(name+"/"+entry.Name(), append(parents, info))
		}
	}
	return err
}

// dimensionFolders maps the ids of a world's dimensions to their paths in a snapshot. It leaves
// out a dimension that Waygate cannot read, whose files are copied all the same.
func dimensionFolders(w *world.World) map[string]string {
	folders := map[string]string{}
	for _, id := range w.Dimensions() {
		if dimension, err := w.Dimension(id); err == nil {
			folders[id] = inSnapshot(w.Dir(), dimension.Dir())
		}
	}
	return folders
}

// settleTime is how old a file's last write must be for its stamp to count. Some file systems
// keep times in steps of two seconds, within which a second write would not show.
const settleTime = 2 * time.Second

// settledStamp returns a file's stamp, or "" if a later write might leave it the same.
func (s Store) settledStamp(f *os.File) string {
	stamp, changed := region.InodeStamp(f)
	if time.Since(changed) < cmp.Or(s.settle, settleTime) {
		return ""
	}
	return stamp
}

// unchangedAt reports whether the file at a path is certainly as it was when f was stored. It
// opens the file, because a network file system may answer a plain stat from its cache.
func (f file) unchangedAt(path string) bool {
	if f.Stamp == "" {
		return false
	}
	opened, err := os.Open(path)
	if err != nil {
		return false
	}
	defer opened.Close()
	stamp, _ := region.InodeStamp(opened)
	return stamp == f.Stamp
}
