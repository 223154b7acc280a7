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
	return queryAll(ctx, s.pool, pgx.RowToStructByPos[Spend], `
		SELECT day, avatar, input, output, cache_read, cache_write, cost, estimated, unanswered FROM spend
		WHERE owner = $2 AND ($1::text IS NULL OR owner = $1) AND day > current_date - $3::integer
		ORDER BY day DESC, avatar`, sc.arg(), owner, days)
}

// Charge adds a request's usage to today's spend. It does nothing if id is that of this runner's last charge for
// the avatar, so a charge whose outcome is unknown can be repeated before the next one. It works after the claim
// has ended, since the money is spent either way.
func (c Claim) Charge(ctx context.Context, id string, used avatar.Usage) error {
	// The transaction keeps charges in order. Without it, a slow server could still apply a charge
	// that the client had given up on, after a later one.
	return c.store.inTx(ctx, func(tx pgx.Tx) error {
		return execute(ctx, tx, nil, `
			WITH unseen AS (
				INSERT INTO charges AS c (runner, avatar, id) VALUES ($1, $2, $3)
				ON CONFLICT (runner, avatar) DO UPDATE SET id = $3, made = now() WHERE c.id <> $3 RETURNING avatar)
			INSERT INTO spend AS s SELECT owner, current_date, name, $4, $5, $6, $7, $8, $9, $10 FROM avatars JOIN unseen ON avatar = name
			ON CONFLICT (owner, day, avatar) DO UPDATE SET input = s.input + $4, output = s.output + $5,
				cache_read = s.cache_read + $6, cache_write = s.cache_write + $7, cost = s.cost + $8,
				estimated = s.estimated + $9, unanswered = s.unanswered + $10`,
			c.runner, c.name, id, used.Input, used.Output, used.CacheRead, used.CacheWrite, used.Cost, used.Estimated, used.Unanswered)
	})
}
