package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
)

// FeedQuery selects part of a feed.
type FeedQuery struct {
	// After, if set, selects the first entries past that id. Otherwise the last are selected.
	After int64
	// Before, if set, leaves out that id and those past it.
	Before int64
	// Kind, if set, leaves out the other kinds.
	Kind  avatar.EntryKind
	Limit int
}

// Feed returns entries of an avatar's feed, oldest first.
func (s *Store) Feed(ctx context.Context, sc Scope, name string, q FeedQuery) ([]avatar.Entry, error) {
	from := "DESC"
	if q.After > 0 {
		from = "ASC"
	}
	entries, err := queryAll(ctx, s.pool, pgx.RowToStructByPos[avatar.Entry], `SELECT * FROM (
		SELECT f.id, f.at, f.kind, f.subject, f.text FROM feed f JOIN avatars a ON a.name = f.avatar
		WHERE a.name = $2 AND `+inScope+` AND f.id > $3 AND ($4::bigint = 0 OR f.id < $4) AND $5 IN ('', f.kind)
		ORDER BY f.id `+from+` LIMIT $6) page ORDER BY id`, sc.arg(), name, q.After, q.Before, q.Kind, q.Limit)
	for i := range entries {
		entries[i].At = entries[i].At.UTC()
	}
	return entries, err
}

// Append adds entries to the feed, and drops the oldest past its limit. Only the claiming runner appends, so ids
// are committed in order, and a reader who follows them misses nothing. It skips entries that the feed already ends with,
// so a call whose outcome is unknown can be repeated.
func (c Claim) Append(ctx context.Context, entries []avatar.Entry) error {
	return c.inTx(ctx, func(tx pgx.Tx) error {
		var times []time.Time
		var kinds, subjects, texts []string
		for _, e := range entries {
			times, kinds = append(times, e.At), append(kinds, string(e.Kind))
			subjects, texts = append(subjects, storable(e.Subject)), append(texts, storable(e.Text))
		}
		err := execute(ctx, tx, nil, `INSERT INTO feed (avatar, at, kind, subject, text)
			SELECT $1, at, kind, subject, text FROM unnest($2::timestamptz[], $3::text[], $4::text[], $5::text[]) WITH ORDINALITY e (at, kind, subject, text, place)
			WHERE (at, kind, subject, text) NOT IN (SELECT at, kind, subject, text FROM feed WHERE avatar = $1 ORDER BY id DESC LIMIT $6) ORDER BY place`,
			c.name, times, kinds, subjects, texts, len(entries))
		if err != nil {
			return err
		}
		return execute(ctx, tx, nil, `DELETE FROM feed WHERE avatar = $1
			AND id <= (SELECT id FROM feed WHERE avatar = $1 ORDER BY id DESC OFFSET $2 LIMIT 1)`, c.name, keptEntries)
	})
}
