package snapshot

import (
	"context"
	"fmt"
	"io/fs"
)

// batchBytes is how much is read from a shard before it is closed again. That lets a Writer in,
// and bounds the memory that the mapped file takes.
const batchBytes = 16 << 20

// A Snapshot is one stored copy of a world. It is safe for concurrent use.
type Snapshot struct {
	Info
	store Store
	files map[string]file // The keys are paths.
}

// pieces returns the table of a file.
func (s Store) pieces(ctx context.Context, f file) (pieces []piece, err error) {
	err = s.view(ctx, f.Shard, func(sh *shard) (err error) {
		pieces, err = sh.table(f.Table)
		return err
	})
	return pieces, err
}

// readPieces calls use for each piece, with its bytes or with ErrDamaged. The bytes are valid only
// until use returns.
func (s Store) readPieces(ctx context.Context, shardName string, pieces []piece, use func(p piece, data []byte, err error) error) error {
	for len(pieces) > 0 {
		err := s.view(ctx, shardName, func(sh *shard) error {
			for read := int64(0); len(pieces) > 0 && read < batchBytes; pieces = pieces[1:] {
				data, err := sh.get(pieces[0].ref)
				if err := use(pieces[0], data, err); err != nil {
					return err
				}
				read += pieces[0].length
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// readAll returns the bytes of pieces, joined.
func (s Store) readAll(ctx context.Context, shardName string, pieces []piece) (joined []byte, err error) {
	err = s.readPieces(ctx, shardName, pieces, func(_ piece, data []byte, err error) error {
		joined = append(joined, data...)
		return err
	})
	return joined, err
}

// readFile returns a file that is not a region, and has at most limit bytes. The error of a
// missing one wraps fs.ErrNotExist.
func (s *Snapshot) readFile(ctx context.Context, path string, limit int64) ([]byte, error) {
	f, found := s.files[path]
	switch {
	case !found:
		return nil, fmt.Errorf("%s: %w", path, fs.ErrNotExist)
	case f.Size > limit:
		return nil, fmt.Errorf("%s is larger than %s", path, Size(limit))
	}
	pieces, err := s.store.pieces(ctx, f)
	if err != nil {
		return nil, err
	}
	return s.store.readAll(ctx, f.Shard, pieces)
}
