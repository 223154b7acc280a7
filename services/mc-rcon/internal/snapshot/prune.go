package snapshot

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/gofrs/flock"
	"go.etcd.io/bbolt"

	"github.com/waygate/waygate/internal/atomicfile"
	"github.com/waygate/waygate/proto"
)

const (
	// readerPatience is how long the removal of a snapshot waits for Readers to close.
	readerPatience = 2 * time.Second
	// A shard is compacted once its free space is more than a quarter of it, and more than
	// minCompaction bytes.
	minCompaction = 1 << 20
	// sparePages is how many free pages are not counted as free space. A shard has a few even just
	// after it is compacted.
	sparePages = 8
	// deletionCost is about how many bytes bbolt rewrites when a blob is deleted.
	deletionCost = 4 * pageSize
)

// ErrInUse reports that a snapshot was not removed, because the store is being read.
var ErrInUse = proto.Errorf(proto.Busy, "Snapshots are being read, so none can be removed now. Try again later.")

// Pruned says what Prune did.
type Pruned struct {
	// Removed are the ids of the snapshots that are gone.
	Removed []string
	// Evicted is how many of those had to go for the caps, and not for their age.
	Evicted int
	// OverCap is set if the snapshots that must be kept are larger than the cap.
	OverCap bool
}

// Prune removes the snapshots that the retention does not keep, and deletes all content that no
// snapshot uses. It deletes nothing while a manifest cannot be read, since it could not tell
// what that one uses. It fails with ErrInUse rather than wait long for a Reader.
func (w *Writer) Prune(ctx context.Context, retention Retention) (Pruned, error) {
	p := &pruner{store: w.store, users: map[string]map[version]int{}}
	err := p.prune(ctx, retention)
	return p.Pruned, err
}

// Delete removes one snapshot, even a damaged one. Prune then deletes its content.
func (w *Writer) Delete(ctx context.Context, id string) error {
	if _, err := os.Stat(w.store.manifestPath(id)); err != nil || !IsID(id) {
		return notFound(id)
	}
	return w.store.removeManifest(ctx, id)
}

// removeManifest waits until no Reader is open, and then deletes a snapshot's manifest and syncs the
// folder.
func (s Store) removeManifest(ctx context.Context, id string) error {
	ctx, cancel := context.WithTimeout(ctx, readerPatience)
	defer cancel()
	lock := flock.New(s.path(readLock))
	defer lock.Close()
	if _, err := lock.TryLockContext(ctx, lockInterval); err != nil && ctx.Err() != nil {
		return ErrInUse
	} else if err != nil {
		return s.unwritable(err)
	}
	return s.unwritable(errors.Join(os.Remove(s.manifestPath(id)), atomicfile.SyncDir(s.Dir)))
}

// pruner is the state of one call of Prune.
type pruner struct {
	Pruned
	store Store
	// users counts, for each shard, the snapshots that use each version of a file.
	users map[string]map[version]int
}

func (p *pruner) prune(ctx context.Context, retention Retention) error {
	infos, err := p.store.List()
	if err != nil {
		return err
	}
	for _, info := range infos {
		if err := p.count(info.ID, 1); err != nil {
			return fmt.Errorf("%w. Remove that snapshot with `waygate snapshot delete %s`.", err, info.ID)
		}
	}
	if retention.Thin {
		for _, id := range thinned(infos) {
			if err := p.remove(ctx, id); err != nil {
				return err
			}
		}
	}
	infos = slices.DeleteFunc(infos, func(info Info) bool { return slices.Contains(p.Removed, info.ID) })
	for candidates, left := evictionOrder(infos), len(infos); ; candidates, left = candidates[1:], left-1 {
		shards, err := p.sweep(ctx)
		if err != nil {
			return err
		}
		used := p.store.DiskBytes()
		for _, space := range shards {
			used -= space.free
		}
		over := retention.MaxBytes > 0 && (used > retention.MaxBytes || left > MaxSnapshots)
		if !over || len(candidates) == 0 {
			p.OverCap = over
			return p.compact(ctx, shards, retention.MaxBytes)
		}
		if err := p.remove(ctx, candidates[0]); err != nil {
			return err
		}
		p.Evicted++
	}
}

// count changes the number of users of each file that a snapshot has.
func (p *pruner) count(id string, change int) error {
	var files []file
	_, err := p.store.readManifest(id, &files)
	for _, f := range files {
		if p.users[f.Shard] == nil {
			p.users[f.Shard] = map[version]int{}
		}
		v := version{f.Path, f.Table}
		if p.users[f.Shard][v] += change; p.users[f.Shard][v] == 0 {
			delete(p.users[f.Shard], v)
		}
	}
	return err
}

// remove removes a snapshot. After an error the counts of users are wrong, so pruning must end.
func (p *pruner) remove(ctx context.Context, id string) error {
	if err := p.count(id, -1); err != nil {
		return err
	}
	if err := p.store.removeManifest(ctx, id); err != nil {
		return err
	}
	p.Removed = append(p.Removed, id)
	return nil
}

// shardSpace is the size of a database, and how much of that compaction would give back.
type shardSpace struct {
	name       string
	size, free int64
}

// sweep deletes the content that no snapshot uses, and measures the shards that are not damaged.
func (p *pruner) sweep(ctx context.Context) (shards []shardSpace, err error) {
	names, _ := fs.Glob(os.DirFS(p.store.Dir), "data-*.db") // The pattern is well formed.
	for _, name := range names {
		switch {
		case len(p.users[name]) == 0:
			err = p.store.unwritable(os.Remove(p.store.path(name)))
		case !p.store.isDamaged(name):
			var space shardSpace
			if space, err = p.sweepShard(ctx, name); errors.Is(err, ErrDamaged) {
				err = p.store.markDamaged(name)
			} else {
				shards = append(shards, space)
			}
		}
		if err != nil {
			return nil, err
		}
	}
	return shards, nil
}

func (p *pruner) sweepShard(ctx context.Context, name string) (space shardSpace, err error) {
	unused := map[string]bool{} // The keys are the paths that have an unused version.
	survey := func(sh *shard) error {
		space = shardSpace{name, sh.tx.Size(), int64(max(sh.db.Stats().FreePageN-sparePages, 0)) * pageSize}
		for _, v := range sh.versions("") {
			if p.users[name][v] == 0 {
				unused[v.path] = true
			}
		}
		return nil
	}
	if err := p.store.viewWithFreelist(ctx, name, survey); err != nil || len(unused) == 0 {
		return space, err
	}
	err = p.store.update(ctx, name, func(sh *shard) error {
		for path := range unused {
			if err := errors.Join(sh.deleteUnused(path, p.users[name]), ctx.Err()); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil {
		err = p.store.viewWithFreelist(ctx, name, survey)
	}
	return space, err
}

// deleteUnused deletes the versions of a file that have no users, with the pieces that no other
// version has. It commits only between versions, so each that remains is whole.
func (sh *shard) deleteUnused(path string, users map[version]int) error {
	holders := map[uint64]int{} // holders counts how often the versions list each piece.
	versions := sh.versions(path)
	for _, v := range versions {
		pieces, err := sh.table(v.table)
		if err != nil {
			return err
		}
		for _, p := range pieces {
			holders[p.Key]++
		}
	}
	for _, v := range versions {
		if users[v] > 0 {
			continue
		}
		pieces, err := sh.table(v.table)
		if err != nil {
			return err
		}
		keys := []uint64{v.table.Key}
		for _, p := range pieces {
			if holders[p.Key]--; holders[p.Key] == 0 {
				keys = append(keys, p.Key)
			}
		}
		if err := sh.deleteVersion(v, keys); err != nil {
			return err
		}
	}
	return nil
}

func (sh *shard) deleteVersion(v version, blobs []uint64) error {
	for _, key := range blobs {
		if err := sh.tx.Bucket(blobsBucket).Delete(blobKey(key)); err != nil {
			return err
		}
	}
	if err := sh.tx.Bucket(versionsBucket).Delete(versionKey(v.path, v.table)); err != nil {
		return err
	}
	if sh.dirty += len(blobs) * deletionCost; sh.dirty >= commitBytes {
		return sh.commit()
	}
	return nil
}

// compact gives free pages back to the disk, which bbolt never does by itself. It rewrites the
// shards that have many, and as many others as it takes to come under the cap.
func (p *pruner) compact(ctx context.Context, shards []shardSpace, maxBytes int64) error {
	slices.SortFunc(shards, func(a, b shardSpace) int { return int(b.free - a.free) })
	for _, space := range shards {
		wasteful := space.free > max(space.size/4, minCompaction)
		overCap := maxBytes > 0 && space.free > 0 && !p.OverCap && p.store.DiskBytes() > maxBytes
		if !wasteful && !overCap || p.store.checkFree(p.store.Dir, space.size-space.free+minReserve) != nil {
			continue
		}
		if err := p.store.compactShard(ctx, space.name); errors.Is(err, ErrDamaged) {
			return p.store.markDamaged(space.name)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// compactShard replaces a database with a copy that has no free pages.
func (s Store) compactShard(ctx context.Context, name string) error {
	temporary := "." + name + ".tmp"
	defer os.Remove(s.path(temporary))
	err := s.view(ctx, name, func(old *shard) error {
		compacted, err := s.openShard(ctx, temporary, bbolt.Options{})
		if err != nil {
			return err
		}
		return errors.Join(bbolt.Compact(compacted, old.db, commitBytes), compacted.Close())
	})
	if err != nil {
		return err
	}
	return s.unwritable(errors.Join(os.Rename(s.path(temporary), s.path(name)), atomicfile.SyncDir(s.Dir)))
}
