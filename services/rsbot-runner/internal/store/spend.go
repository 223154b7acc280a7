package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
)

// Spend is what one avatar used on one day, counted in UTC.
type Spend struct {
	Day    time.Time
	Avatar string
	avatar.Usage
}

// Spending returns an owner's spend over the last days, today included, newest first.
func (s *Store) Spending(ctx context.Context, sc Scope, owner string, days int) ([]Spend, error) {
	return all(ctx, s.pool, pgx.RowToStructByPos[Spend], `
		SELECT day, avatar, input, output, cache_read, cache_write, cost FROM spend
		WHERE owner = $2 AND ($1::text IS NULL OR owner = $1) AND day > current_date - $3::integer
		ORDER BY day DESC, avatar`, sc.arg(), owner, days)
}

// Charge adds to today's spend, unless id is that of this runner's last charge for the avatar. So one
// whose outcome is unknown can be made again, before any other. It works after the hold has ended,
// since the money is gone either way.
func (h Hold) Charge(ctx context.Context, id string, used avatar.Usage) error {
	// Outside a transaction, a slow server could make a charge that was given up after a later one.
	return h.store.inTx(ctx, func(tx pgx.Tx) error {
		return change(ctx, tx, nil, `
			WITH unseen AS (
				INSERT INTO charges AS c (runner, avatar, id) VALUES ($1, $2, $3)
				ON CONFLICT (runner, avatar) DO UPDATE SET id = $3, made = now() WHERE c.id <> $3 RETURNING avatar)
			INSERT INTO spend AS s SELECT owner, current_date, name, $4, $5, $6, $7, $8 FROM avatars JOIN unseen ON avatar = name
			ON CONFLICT (owner, day, avatar) DO UPDATE SET input = s.input + $4, output = s.output + $5,
				cache_read = s.cache_read + $6, cache_write = s.cache_write + $7, cost = s.cost + $8`,
			h.runner, h.name, id, used.Input, used.Output, used.CacheRead, used.CacheWrite, used.Cost)
	})
}
