package snapshot

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

// Verified is the outcome of Verify.
type Verified struct {
	// Bytes is how much content was read and found intact.
	Bytes int64
	// Damaged maps the id of each damaged snapshot to its damaged files.
	Damaged map[string][]string
}

// Verify reads all content of all snapshots, and checks it against its digests. It marks each
// shard in which it finds damage, so that the next snapshot stores that shard's files afresh.
func (r *Reader) Verify(ctx context.Context, progress world.Progress) (Verified, error) {
	verified := Verified{Damaged: map[string][]string{}}
	users := map[file][]string{} // users lists the snapshots that use each version of a file.
	for _, info := range r.Snapshots {
		var files []file
		if _, err := r.store.readManifest(info.ID, &files); errors.Is(err, ErrDamaged) {
			verified.Damaged[info.ID] = []string{"its manifest"}
			continue
		} else if err != nil {
			return verified, err
		}
		for _, f := range files {
			f = file{Path: f.Path, Shard: f.Shard, Table: f.Table}
			users[f] = append(users[f], info.ID)
		}
	}
	versions := slices.SortedFunc(maps.Keys(users), func(a, b file) int {
		return cmp.Or(strings.Compare(a.Path, b.Path), strings.Compare(a.Shard, b.Shard))
	})
	sound := map[ref]bool{} // sound has the current file's pieces that passed the check.
	for i, f := range versions {
		if i > 0 && (versions[i-1].Path != f.Path || versions[i-1].Shard != f.Shard) {
			clear(sound)
		}
		pieces, err := r.store.pieces(ctx, f)
		if err == nil {
			pieces = slices.DeleteFunc(pieces, func(p piece) bool { return sound[p.ref] })
			err = r.store.readPieces(ctx, f.Shard, pieces, func(p piece, data []byte, err error) error {
				sound[p.ref] = err == nil
				verified.Bytes += int64(len(data))
				return err
			})
		}
		if errors.Is(err, ErrDamaged) {
			// An error is ignored: a read-only copy of a store cannot be marked, but gets no later
			// snapshot either.
			_ = r.store.markDamaged(f.Shard)
			for _, id := range users[f] {
				verified.Damaged[id] = append(verified.Damaged[id], f.Path)
			}
		} else if err != nil {
			return verified, err
		}
		progress.Report(i+1, len(versions), "Checking the snapshots")
	}
	return verified, nil
}
