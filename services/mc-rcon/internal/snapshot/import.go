package snapshot

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

// maxWorldDepth is how many folders deep a backup is searched for its world.
const maxWorldDepth = 8

// A Backup is a copy of a world that something else has made.
type Backup struct {
	// Path is a folder, a .zip or a .tar.gz, with the world at any depth.
	Path string
	// World is the name or path of the world's folder, for a backup that holds several.
	World string
	// Time is when the backup was made. Zero means when the game last saved its world.
	Time time.Time
}

// Import stores a backup as a snapshot. An archive is first unpacked into the store's folder.
// It refuses a backup that would take the store past its cap, and so push other snapshots out.
func (s Store) Import(ctx context.Context, backup Backup, progress world.Progress) (Info, error) {
	stat, err := os.Stat(backup.Path)
	if err != nil {
		return Info{}, proto.Errorf(proto.NotFound, "The backup cannot be read: %w", err)
	}
	if backup.Time.After(time.Now()) {
		return Info{}, proto.Errorf(proto.InvalidArguments, "The backup cannot be from %s, which is in the future.", backup.Time.Format(time.RFC3339))
	}
	w, err := s.Writer(ctx)
	if err != nil {
		return Info{}, err
	}
	defer w.Close()
	dir, links := backup.Path, []string(nil)
	if !stat.IsDir() {
		temporary := s.path(".import.tmp")
		defer os.RemoveAll(temporary)
		dir = filepath.Join(temporary, mainRoot)
		if links, err = s.unpack(ctx, backup.Path, stat.Size(), dir); err != nil {
			return Info{}, fmt.Errorf("%s cannot be unpacked, so nothing was imported: %w", backup.Path, err)
		}
	}
	source, err := backup.findWorld(dir)
	if err != nil {
		return Info{}, err
	}
	if err := w.CheckSpace(ctx, source); err != nil {
		return Info{}, err
	}
	if backup.Time.IsZero() {
		backup.Time = source.LastPlayed()
	}
	if now := time.Now(); backup.Time.After(now) {
		// The game's clock was ahead. A snapshot dated in the future would count as the latest until
		// that date.
		backup.Time = now
	}
	info := Info{Kind: Imported, Time: backup.Time.UTC()}
	info.notePaths("The archive has links in place of some files or folders, and those are missing", linksInWorld(links, source.Dir()))
	if info, err = w.Add(ctx, source, info, progress); err != nil {
		return Info{}, err
	}
	return info, w.removeIfOverCap(ctx, info.ID)
}

// linksInWorld returns those of some paths that are in a world's folders, as a snapshot names them.
func linksInWorld(links []string, worldDir string) (names []string) {
	for _, link := range links {
		if slices.ContainsFunc(rootSuffixes, func(suffix string) bool {
			return strings.HasPrefix(link+string(filepath.Separator), worldDir+suffix+string(filepath.Separator))
		}) {
			names = append(names, inSnapshot(worldDir, link))
		}
	}
	return names
}

// removeIfOverCap takes an import back, and fails, if the store is now past its cap.
func (w *Writer) removeIfOverCap(ctx context.Context, id string) error {
	infos, err := w.store.List()
	used, limit := w.store.DiskBytes(), w.store.Cap(infos)
	if err != nil || used <= limit {
		return err
	}
	if err = w.Delete(ctx, id); err == nil {
		_, err = w.Prune(ctx, Retention{})
	}
	return errors.Join(proto.Errorf(proto.TooLarge, "The backup is refused: with it the snapshots take %s, and past the cap of %s the next snapshot would remove older ones. "+
		"Raise MC_SNAPSHOT_MAX_GB, restart Waygate, and import it again.", Size(used), Size(limit)), err)
}

// foldersWith returns the outermost folders in or under dir that have an entry of one of some names.
func foldersWith(dir string, names ...string) (found []string, err error) {
	err = fs.WalkDir(os.DirFS(dir), ".", func(folder string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type().IsRegular() {
			return err
		}
		matches := slices.ContainsFunc(names, func(name string) bool {
			_, err := os.Stat(filepath.Join(dir, folder, name))
			return err == nil
		})
		if matches {
			found = append(found, folder)
		}
		// SkipDir is returned only for a real folder. For a link to one, it would skip the link's
		// siblings.
		if entry.IsDir() && (matches || strings.Count(folder, "/") >= maxWorldDepth) {
			return fs.SkipDir
		}
		return nil
	})
	return found, err
}

// findWorld returns the one world in or under dir. Some backups have a world's regions alone.
func (b Backup) findWorld(dir string) (*world.World, error) {
	found, err := foldersWith(dir, "level.dat")
	if err == nil && len(found) == 0 {
		found, err = foldersWith(dir, world.TerrainFolder, "dimensions")
	}
	if err != nil {
		return nil, fmt.Errorf("The backup cannot be read: %w", err)
	}
	worlds := slices.DeleteFunc(slices.Clone(found), func(name string) bool {
		return slices.ContainsFunc(rootSuffixes[1:], func(suffix string) bool {
			return strings.HasSuffix(name, suffix) && slices.Contains(found, strings.TrimSuffix(name, suffix))
		})
	})
	chosen := slices.DeleteFunc(slices.Clone(worlds), func(name string) bool { return b.World != "" && name != b.World && path.Base(name) != b.World })
	switch {
	case len(worlds) == 0:
		return nil, proto.Errorf(proto.InvalidArguments, "%s holds no Minecraft world: none of its folders has a level.dat or a region folder.", b.Path)
	case len(chosen) != 1:
		return nil, proto.Errorf(proto.InvalidArguments, "Say with --world which world of %s to import. It holds: %.500s.", b.Path, strings.Join(worlds, ", "))
	}
	return world.Open(filepath.Join(dir, chosen[0]))
}
