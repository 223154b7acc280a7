package store

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
)

// affinityWindow is how long a queued avatar is reserved for the runner that last played it, which has its
// workspace.
const affinityWindow = 5 * time.Second

var errNoneQueued = errors.New("no avatar is queued")

// queued selects, as "a", the avatars that a runner could claim. Only the database's clock judges leases.
//
// The join with "seen" prevents a double claim. When a row changes while a query waits to lock it, PostgreSQL
// checks the new row again, but not against the runners table. "seen" keeps the old row, so a holder that has just
// changed no longer matches.
const queued = `SELECT a.name FROM avatars a JOIN owners o ON o.name = a.owner JOIN avatars seen ON seen.name = a.name
	WHERE a.enabled AND NOT (a.deleted OR a.suspended OR o.suspended OR o.barred) AND a.holder IS NOT DISTINCT FROM seen.holder
	AND NOT EXISTS (SELECT FROM runners WHERE id = a.holder AND lease > now())`

// RenewLease extends a runner's lease on all its claims, and returns those avatars. A runner that cannot renew
// must end them well before the lease runs out.
func (s *Store) RenewLease(ctx context.Context, runner string, lease time.Duration) ([]Avatar, error) {
	err := execute(ctx, s.pool, nil, `INSERT INTO runners VALUES ($1, now() + $2) ON CONFLICT (id) DO UPDATE SET lease = now() + $2`, runner, lease)
	if err != nil {
		return nil, err
	}
	return queryAll(ctx, s.pool, readAvatar, selectAvatars+`a.holder = $1 AND NOT a.deleted`, runner)
}

// ReleaseUnplayed frees the avatars that a runner has claimed and is not playing, as after it was killed.
func (s *Store) ReleaseUnplayed(ctx context.Context, runner string, playing []string) error {
	return execute(ctx, s.pool, nil, `UPDATE avatars SET holder = NULL WHERE holder = $1 AND name <> ALL (coalesce($2, '{}'::text[]))`, runner, playing)
}

// Unregister frees all of a runner's avatars, and ends its lease. It must have stopped them first.
func (s *Store) Unregister(ctx context.Context, runner string) error {
	return execute(ctx, s.pool, nil, `WITH freed AS (UPDATE avatars SET holder = NULL WHERE holder = $1) DELETE FROM runners WHERE id = $1`, runner)
}

// Claim takes the avatar that has been queued longest, apart from those that
// the runner is already playing. ok is false if there is none.
func (s *Store) Claim(ctx context.Context, runner string, playing []string) (claim Claim, ok bool, err error) {
	name, err := queryOne(ctx, s.pool, pgx.RowTo[string], errNoneQueued, `
		UPDATE avatars SET holder = $1, last_holder = $1, state = 'starting', reason = '', remedy = '', resumes = NULL WHERE name = (
			`+queued+` AND a.name <> ALL (coalesce($2, '{}'::text[]))
			AND (a.last_holder = $1 OR a.queued < now() - $3::interval OR NOT EXISTS (SELECT FROM runners WHERE id = a.last_holder AND lease > now()))
			ORDER BY a.queued LIMIT 1 FOR NO KEY UPDATE OF a SKIP LOCKED
		) RETURNING name`, runner, playing, affinityWindow)
	if errors.Is(err, errNoneQueued) {
		return Claim{}, false, nil
	}
	return Claim{s, runner, name}, err == nil, err
}

// SetQueueReason tells the owners of queued avatars why a runner is not taking them.
func (s *Store) SetQueueReason(ctx context.Context, reason string) error {
	return execute(ctx, s.pool, nil, `
		UPDATE avatars SET state = $1, reason = $2, remedy = '', resumes = NULL WHERE name IN (
			`+queued+` AND (a.state, a.reason) <> ($1, $2) ORDER BY a.name FOR NO KEY UPDATE OF a
		)`, avatar.Queued, storable(reason))
}
