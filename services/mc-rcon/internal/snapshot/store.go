// Package snapshot stores copies of a Minecraft world, and reads, exports, verifies and prunes
// them. It deduplicates by chunk, so a snapshot costs about as much as what has changed.
//
// A store is one folder:
//
//	waygate-snapshots.json   the version of the format
//	<id>.json.gz             a snapshot's manifest, which lists its files
//	data-<shard>-<n>.db      bbolt databases, which hold the files' content
//
// A file is cut into pieces: a region file into its chunks, and any other into equal lengths.
// One version of a file is a table of its pieces. All versions of a file are in the same shard,
// where they share the pieces that are alike.
//
// A manifest is written after its content is on disk, and removed before its content is. So a
// crash can leave content that nothing uses, which the next Prune deletes, but never a
// snapshot without its content. Several processes may use a store at once.
package snapshot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/waygate/waygate/internal/datadir"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
)

// formatVersion covers the manifests, the shards and the tables in them.
const formatVersion = 1

const (
	// writeLock is held by the one Writer of a store.
	writeLock = "write.lock"
	// readLock is shared by all Readers. No snapshot is removed while one holds it.
	readLock     = "read.lock"
	lockInterval = 50 * time.Millisecond
)

// ErrDamaged is wrapped by errors about stored content that is missing or has changed.
var ErrDamaged = errors.New("the snapshot store is damaged")

// A Store is the snapshots of one server. It holds no open files, and is safe for concurrent use.
type Store struct {
	// Dir is the store's folder, which need not exist yet.
	Dir string
	// MaxBytes caps the store's size. Zero means the default; see Cap.
	MaxBytes int64
	// FreeBytes measures the free space of a folder's disk. Nil asks the system.
	FreeBytes func(dir string) (uint64, error)

	settle time.Duration // Tests set this to replace settleTime.
}

// marker is the content of datadir.SnapshotsMarker.
type marker struct {
	V int `json:"v"`
}

func (s Store) path(name string) string { return filepath.Join(s.Dir, name) }

// checkFormat refuses a store that a newer Waygate has written. A missing or damaged marker is
// no obstacle, because each manifest has the version too.
func (s Store) checkFormat() error {
	if err := datadir.Load(s.path(datadir.SnapshotsMarker), formatVersion, &marker{}); errors.Is(err, wire.ErrNewer) {
		return newerError(s.Dir, err)
	}
	return nil
}

func newerError(path string, cause error) error {
	return proto.Errorf(proto.Conflict, "%s was written by a newer Waygate (%w). Upgrade this one.", path, cause)
}

// Create makes the store's folder and its marker, unless they exist.
func (s Store) Create() error {
	path := s.path(datadir.SnapshotsMarker)
	if _, err := os.Stat(path); err == nil {
		return s.checkFormat()
	}
	return s.unwritable(datadir.Save(path, marker{formatVersion}))
}

// unwritable adds the fix to an error from writing to the store. It returns nil for nil.
func (s Store) unwritable(err error) error {
	if err == nil {
		return nil
	}
	return proto.Errorf(proto.NotConfigured, "The snapshot folder %s cannot be written (%w). Check MC_SNAPSHOT_DIR, and that its disk has room.", s.Dir, err)
}

// List returns the snapshots, oldest first. One whose manifest cannot be read has a Problem.
func (s Store) List() ([]Info, error) {
	ids, err := s.ids()
	if err != nil {
		return nil, err
	}
	var infos []Info
	for _, id := range ids {
		switch info, err := s.readManifest(id, nil); {
		case errors.Is(err, wire.ErrNewer):
			return nil, err
		case errors.Is(err, fs.ErrNotExist): // It has just been pruned.
		case err != nil:
			infos = append(infos, Info{ID: id, Time: timeOfID(id), Problem: err.Error()})
		default:
			infos = append(infos, info)
		}
	}
	slices.SortFunc(infos, func(a, b Info) int { return cmp.Or(a.Time.Compare(b.Time), a.Stored.Compare(b.Stored)) })
	return infos, nil
}

// Latest returns the newest snapshot that may be of a world folder. It reads fewer manifests
// than List, usually one.
func (s Store) Latest(worldDir string) (info Info, found bool, err error) {
	ids, err := s.ids()
	for _, id := range slices.Backward(ids) {
		if info, err := s.readManifest(id, nil); err == nil && info.MayBeOf(worldDir) {
			return info, true, nil
		}
	}
	return Info{}, false, err
}

// ids returns the ids of the manifests, sorted by name.
func (s Store) ids() (ids []string, err error) {
	if err := s.checkFormat(); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(s.Dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, proto.Errorf(proto.NotConfigured, "The snapshot folder cannot be read (%w). Check MC_SNAPSHOT_DIR.", err)
	}
	for _, entry := range entries {
		if id, isManifest := strings.CutSuffix(entry.Name(), datadir.SnapshotSuffix); isManifest && IsID(id) {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids, nil
}

// DiskBytes returns the size of the store's files.
func (s Store) DiskBytes() (total int64) {
	entries, _ := os.ReadDir(s.Dir) // A folder that is not there takes no room.
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() {
			total += info.Size()
		}
	}
	return total
}

// A Writer adds and removes snapshots. A store has one at a time. It must be closed.
type Writer struct {
	store Store
	lock  *flock.Flock
}

// Writer creates the store if necessary, and waits until no other Writer is open.
func (s Store) Writer(ctx context.Context) (*Writer, error) {
	if err := s.Create(); err != nil {
		return nil, err
	}
	lock := flock.New(s.path(writeLock))
	if _, err := lock.TryLockContext(ctx, lockInterval); ctx.Err() != nil {
		_ = lock.Close()
		return nil, proto.Errorf(proto.Busy, "The call ended while another snapshot was being stored. Try again.")
	} else if err != nil {
		return nil, s.unwritable(err)
	}
	// Only a Writer makes temporary files, so any that exist are from one that was killed.
	left, _ := fs.Glob(os.DirFS(s.Dir), ".*.tmp") // The pattern is well formed.
	for _, name := range left {
		_ = os.RemoveAll(s.path(name)) // The next Writer tries again.
	}
	return &Writer{s, lock}, nil
}

// Close lets the next Writer in.
func (w *Writer) Close() { _ = w.lock.Close() } // Closing releases the lock even if it reports an error.

// A Reader opens snapshots. None is removed until it is closed.
type Reader struct {
	// Snapshots is what the store held when the Reader was opened, oldest first.
	Snapshots []Info

	store Store
	lock  *flock.Flock
}

// Reader returns a Reader, also for a store that is read-only or does not exist.
func (s Store) Reader(ctx context.Context) (*Reader, error) {
	// The lock file is opened but never created here, because it would belong to the wrong user when
	// root exports.
	lock := flock.New(s.path(readLock), flock.SetFlag(os.O_RDONLY))
	if _, err := lock.TryRLockContext(ctx, lockInterval); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("The snapshot folder cannot be read: %w", err)
	}
	infos, err := s.List()
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return &Reader{infos, s, lock}, nil
}

// Close lets snapshots be removed again.
func (r *Reader) Close() { _ = r.lock.Close() } // Closing releases the lock even if it reports an error.

// Open reads a snapshot's manifest. The Snapshot may be used until the Reader is closed.
func (r *Reader) Open(id string) (*Snapshot, error) { return r.store.open(id) }
