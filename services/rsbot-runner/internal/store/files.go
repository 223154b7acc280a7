package store

import (
	"context"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/waygate/waygate/proto"
)

// File returns one of an avatar's files, as it was when last saved.
func (s *Store) File(ctx context.Context, sc Scope, name, path string) ([]byte, error) {
	return queryOne(ctx, s.pool, pgx.RowTo[[]byte], proto.Errorf(proto.NotFound, "there is no such file yet"),
		`SELECT f.content FROM files f JOIN avatars a ON a.name = f.avatar WHERE a.name = $2 AND f.path = $3 AND `+inScope, sc.arg(), name, path)
}

// Files returns the avatar's saved files, by path.
func (c Claim) Files(ctx context.Context) (files map[string][]byte, err error) {
	err = c.inTx(ctx, func(tx pgx.Tx) error {
		files, err = queryMap[[]byte](ctx, tx, `SELECT path, content FROM files WHERE avatar = $1`, c.name)
		return err
	})
	return files, err
}

// SaveFiles replaces the avatar's saved files, as the given revision.
func (c Claim) SaveFiles(ctx context.Context, revision int64, files map[string][]byte) error {
	paths := slices.DeleteFunc(slices.Sorted(maps.Keys(files)), func(path string) bool { return path != storable(path) })
	return c.inTx(ctx, func(tx pgx.Tx) error {
		var batch pgx.Batch
		batch.Queue(`DELETE FROM files WHERE avatar = $1 AND path <> ALL (coalesce($2, '{}'::text[]))`, c.name, paths)
		for _, path := range paths {
			batch.Queue(`INSERT INTO files AS f VALUES ($1, $2, coalesce($3, ''::bytea))
				ON CONFLICT (avatar, path) DO UPDATE SET content = excluded.content WHERE f.content <> excluded.content`, c.name, path, files[path])
		}
		if err := tx.SendBatch(ctx, &batch).Close(); err != nil {
			return err
		}
		return c.update(ctx, tx, `files_revision = $3`, revision)
	})
}
