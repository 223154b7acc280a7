package snapshot

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/waygate/waygate/services/mc-rcon/internal/world"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/region"
)

// maxReads is how many times a file is read, or the world listed, to get a copy that did not change
// meanwhile.
const maxReads = 4

// Add stores a snapshot of a world. The caller sets the Kind and Note of info, and may set its
// Time. After an error the store has no new snapshot.
//
// A file is skipped only if the file system shows that nothing has written to it. In any other,
// chunks are compared by their bytes, never by their timestamps.
func (w *Writer) Add(ctx context.Context, source *world.World, info Info, progress world.Progress) (Info, error) {
	info.Stored = time.Now().UTC()
	if info.Time.IsZero() {
		info.Time = info.Stored
	}
	if info.Kind != Imported {
		info.World = source.Dir()
	}
	level, _ := source.Level() // A world without level.dat is still worth keeping.
	info.Version, info.DataVersion, info.Dimensions = level.Version, level.DataVersion, dimensionFolders(source)
	if seed, known := source.Seed(); known {
		info.Seed = &seed
	}

	previous, err := w.latestFiles(source.Dir())
	if err != nil {
		return Info{}, err
	}
	c := &copier{store: w.store, previous: previous, progress: progress}
	if err := c.copyWorld(ctx, source); err != nil {
		// Prune what the failed snapshot stored, or a recurring failure would fill the disk with
		// content that nothing uses. What a cancelled snapshot has stored is kept, so that the next
		// one can finish sooner.
		if ctx.Err() == nil {
			_, _ = w.Prune(ctx, Retention{}) // The snapshot's own error is the one to report.
		}
		return Info{}, err
	}

	info.notePaths("Some files kept changing while they were copied, and may be inconsistent", c.unsettled)
	info.notePaths("Some links lead to nothing that Waygate can see, and what they stand for is missing", c.listed.brokenLinks)
	slices.SortFunc(c.files, func(a, b file) int { return strings.Compare(a.Path, b.Path) })
	info.ID, info.Files, info.WorldBytes, info.AddedBytes = w.store.unusedID(info.Time), len(c.files), c.listed.bytes, c.added
	return info, w.store.writeManifest(info, c.files)
}

// notePaths adds a sentence about some paths to the note, unless there are none.
func (i *Info) notePaths(sentence string, paths []string) {
	if len(paths) > 0 {
		i.Note = strings.TrimSpace(fmt.Sprintf("%s %s (%d, such as %.200s).", i.Note, sentence, len(paths), paths[0]))
	}
}

// latestFiles returns the files of the last snapshot of a world folder, by path. It is empty if
// there is none, or if its manifest is damaged.
func (w *Writer) latestFiles(worldDir string) (map[string]file, error) {
	infos, err := w.store.List()
	for _, info := range slices.Backward(infos) {
		if info.World != worldDir {
			continue
		}
		if latest, err := w.store.open(info.ID); err == nil {
			return latest.files, nil
		}
	}
	return nil, err
}

// copier is the state of one call of Add.
type copier struct {
	cutter
	store    Store
	previous map[string]file
	progress world.Progress

	listed    *listing
	files     []file   // files holds the files that have been stored.
	unsettled []string // unsettled names the files that changed during every read.
	added     int64
}

// copyWorld stores the world's files, and lists them again until it has them all. Even with saving
// off, the game replaces level.dat and players' files by renaming, so each is absent for a moment.
func (c *copier) copyWorld(ctx context.Context, source *world.World) (err error) {
	for range maxReads {
		if c.listed, err = listWorld(source); err != nil {
			return err
		}
		stored := map[string]bool{}
		for _, f := range c.files {
			stored[f.Path] = true
		}
		missing := slices.DeleteFunc(slices.Clone(c.listed.files), func(f file) bool { return stored[f.Path] })
		if len(missing) == 0 {
			break
		}
		var byShard [shardCount][]string
		for _, f := range missing {
			byShard[shardNumber(f.Path)] = append(byShard[shardNumber(f.Path)], f.Path)
		}
		for number, paths := range byShard {
			if err := c.copyShard(ctx, number, paths); err != nil {
				return err
			}
		}
	}
	return nil
}

// copyShard stores the files that belong to one shard. If its database turns out to be damaged,
// it starts a new one.
func (c *copier) copyShard(ctx context.Context, number int, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	name, before := c.store.currentShard(number), len(c.files)
	err := c.copyInto(ctx, name, paths)
	if errors.Is(err, ErrDamaged) && c.store.markDamaged(name) == nil {
		c.files = c.files[:before]
		return c.copyInto(ctx, c.store.currentShard(number), paths)
	}
	return err
}

func (c *copier) copyInto(ctx context.Context, name string, paths []string) error {
	var changed []string
	var unchanged []file
	for _, path := range paths {
		if old := c.previous[path]; old.Shard == name && old.unchangedAt(onDisk(c.listed.worldDir, path)) {
			unchanged = append(unchanged, old)
		} else {
			changed = append(changed, path)
		}
	}
	if err := c.reuse(ctx, name, unchanged); err != nil || len(changed) == 0 {
		return err
	}
	return c.store.update(ctx, name, func(sh *shard) error {
		for _, path := range changed {
			f, err := c.copyFile(ctx, sh, path)
			if errors.Is(err, fs.ErrNotExist) { // If it comes back, the next listing has it.
				continue
			} else if err != nil {
				return err
			}
			f.Shard = name
			c.done(f)
		}
		return c.checkReserve()
	})
}

// reuse takes files over from the previous snapshot, after checking that their tables are still there.
func (c *copier) reuse(ctx context.Context, name string, files []file) error {
	if len(files) == 0 {
		return nil
	}
	return c.store.view(ctx, name, func(sh *shard) error {
		for _, f := range files {
			if _, err := sh.get(f.Table); err != nil {
				return err
			}
			c.done(f)
		}
		return nil
	})
}

func (c *copier) checkReserve() error {
	return c.store.checkFree(c.store.Dir, reserveFor(c.listed.bytes))
}

func (c *copier) done(f file) {
	c.files = append(c.files, f)
	c.progress.Report(len(c.files), max(len(c.files), len(c.listed.files)), "Copying the world's files")
}

// copyFile stores a file. It reads it again if it changed meanwhile, since the server moves a
// chunk when it saves it, and a header from before would then lead to other data.
func (c *copier) copyFile(ctx context.Context, sh *shard, path string) (file, error) {
	known := map[digest]uint64{}
	for _, v := range sh.versions(path) {
		pieces, err := sh.table(v.table)
		if err != nil {
			return file{}, err
		}
		for _, p := range pieces {
			known[p.Digest] = p.Key
		}
	}
	for read := 1; ; read++ {
		f, settled, err := c.readFile(ctx, sh, path, known)
		if err != nil || settled {
			return f, err
		}
		if read == maxReads {
			c.unsettled = append(c.unsettled, path)
			return f, nil
		}
	}
}

// readFile stores one reading of a file, and reports whether nothing wrote to it meanwhile.
// known has the keys of the file's stored pieces, and gets those of the new ones.
func (c *copier) readFile(ctx context.Context, sh *shard, path string, known map[digest]uint64) (f file, settled bool, err error) {
	source, err := os.Open(onDisk(c.listed.worldDir, path))
	if err != nil {
		return f, false, unreadableWorld(err)
	}
	defer source.Close()
	f = file{Path: path, Stamp: c.store.settledStamp(source)}
	before, err := source.Stat()
	if err != nil {
		return f, false, err
	}
	f.Size, f.Modified = before.Size(), before.ModTime().UTC()
	head := headOf(source)

	var pieces []piece
	committed := 0
	err = c.cut(path, source, f.Size, func(p piece, data []byte) (err error) {
		if p.Key = known[p.Digest]; p.Key == 0 {
			if p.Key, err = sh.put(data); err != nil {
				return err
			}
			known[p.Digest] = p.Key
			c.added += p.length
		}
		if pieces = append(pieces, p); sh.dirty >= commitBytes {
			err = c.commitPart(sh, path, pieces[committed:])
			committed = len(pieces)
		}
		return errors.Join(err, ctx.Err())
	})
	if err != nil {
		return f, false, err
	}
	if f.Table, err = sh.putVersion(path, pieces); err != nil {
		return f, false, err
	}
	after, err := source.Stat()
	if err != nil {
		return f, false, err
	}
	return f, after.Size() == f.Size && after.ModTime().Equal(f.Modified) && headOf(source) == head, nil
}

// headOf returns a file's first bytes. In a region file they show that a chunk has moved, even
// if the file's time does not.
func headOf(source *os.File) (head [region.HeaderSize]byte) {
	_, _ = source.ReadAt(head[:], 0) // A short file leaves zeros, and reading its pieces reports any other error.
	return head
}

// commitPart commits in the middle of a file. The pieces so far get a version of their own, so
// that after a kill the next snapshot can reuse them, and Prune can find them.
func (c *copier) commitPart(sh *shard, path string, pieces []piece) error {
	if err := c.checkReserve(); err != nil {
		return err
	}
	if _, err := sh.putVersion(path, pieces); err != nil {
		return err
	}
	return sh.commit()
}
