package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// Admission records why an owner was last allowed to sign in with Discord. The portal checks it again when the
// allow-list changes, and twice a day for a member of an allowed guild.
type Admission struct {
	Owner, DiscordID string
	// Guilds are the allowed ones that they were in, if any.
	Guilds []string
}

// guildsCheckedEvery is how often an owner's guilds are read again. It leaves half a day for
// retries, so that leaving a guild is noticed within a day.
const guildsCheckedEvery = 12 * time.Hour

// discordTokenOf returns the purpose under which an owner's refresh token is sealed.
func discordTokenOf(owner string) string { return "Discord token of " + owner }

// RecordAdmission records that Discord's allow-list admits an owner. refreshToken is empty unless their guilds must be read again.
func (s *Store) RecordAdmission(ctx context.Context, owner string, guilds []string, refreshToken string) error {
	return s.withKey(ctx, func(tx pgx.Tx, key SealingKey) error {
		if err := setDiscordToken(ctx, tx, key, owner, refreshToken); err != nil {
			return err
		}
		return execute(ctx, tx, nil, `UPDATE owners SET admission = coalesce($2, '{}'::text[]), guilds_due = now() + $3,
			barred = false WHERE name = $1`, owner, guilds, guildsCheckedEvery)
	})
}

// SetDiscordToken replaces an owner's refresh token, as Discord does each time that one is used.
func (s *Store) SetDiscordToken(ctx context.Context, owner, refreshToken string) error {
	return s.withKey(ctx, func(tx pgx.Tx, key SealingKey) error { return setDiscordToken(ctx, tx, key, owner, refreshToken) })
}

func setDiscordToken(ctx context.Context, tx pgx.Tx, key SealingKey, owner, refreshToken string) (err error) {
	var sealed []byte
	if refreshToken != "" {
		if sealed, err = key.Seal(refreshToken, discordTokenOf(owner)); err != nil {
			return err
		}
	}
	return execute(ctx, tx, noOwner(owner), `UPDATE owners SET discord_token = $2 WHERE name = $1`, owner, sealed)
}

// Admissions returns the admissions of the owners who are not barred.
func (s *Store) Admissions(ctx context.Context) ([]Admission, error) {
	return queryAll(ctx, s.pool, pgx.RowToStructByPos[Admission], `SELECT name, discord_id, admission FROM owners WHERE admission IS NOT NULL ORDER BY name`)
}

// GuildCheck is an owner whose guilds are due to be read again.
type GuildCheck struct{ Owner, DiscordID, RefreshToken string }

// TakeGuildChecks returns some checks that are due, and puts them off by retryAfter. No other
// runner gets them meanwhile, which matters because a refresh token works only once.
func (s *Store) TakeGuildChecks(ctx context.Context, retryAfter time.Duration) (checks []GuildCheck, err error) {
	const due = `SELECT name FROM owners WHERE discord_token IS NOT NULL AND guilds_due <= now()`
	// Look first, because reading the key locks its row, which is a write, and nearly every call finds nothing due.
	if anyDue, err := queryOne(ctx, s.pool, pgx.RowTo[bool], nil, `SELECT EXISTS (`+due+`)`); !anyDue {
		return nil, err
	}
	err = s.withKey(ctx, func(tx pgx.Tx, key SealingKey) error {
		checks, err = queryAll(ctx, tx, func(row pgx.CollectableRow) (c GuildCheck, err error) {
			var sealed []byte
			if err = row.Scan(&c.Owner, &c.DiscordID, &sealed); err == nil {
				c.RefreshToken, err = key.Open(sealed, discordTokenOf(c.Owner))
			}
			return c, err
		}, `UPDATE owners SET guilds_due = now() + $1 WHERE name IN (`+due+` LIMIT 5 FOR NO KEY UPDATE SKIP LOCKED)
			RETURNING name, discord_id, discord_token`, retryAfter)
		return err
	})
	return checks, err
}

// Bar keeps out an owner whom the allow-list no longer admits, until it does again or the operator invites them.
// It ends their sessions, stops their avatars, and marks their tokens to be revoked.
func (s *Store) Bar(ctx context.Context, owner string) error {
	return execute(ctx, s.pool, noOwner(owner), `WITH stopped AS (UPDATE avatars SET enabled = false WHERE owner = $1),
		signed_out AS (DELETE FROM sessions WHERE owner = $1), uninvited AS (DELETE FROM invitations WHERE owner = $1)
		UPDATE owners SET barred = true, revoke_due = true, admission = NULL, discord_token = NULL WHERE name = $1`, owner)
}

// OwnersToRevoke returns the owners whose tokens are marked to be revoked, even if they have been let back in
// since. With all, it also returns every other owner who is barred or suspended.
func (s *Store) OwnersToRevoke(ctx context.Context, all bool) ([]string, error) {
	return queryAll(ctx, s.pool, pgx.RowTo[string], `SELECT name FROM owners WHERE revoke_due OR $1 AND (barred OR suspended)`, all)
}

// MarkRevoked records that an owner's tokens have been revoked, and reports whether they were marked for that.
func (s *Store) MarkRevoked(ctx context.Context, owner string) (wasDue bool, err error) {
	marked, err := queryAll(ctx, s.pool, pgx.RowTo[string], `UPDATE owners SET revoke_due = false WHERE name = $1 AND revoke_due RETURNING name`, owner)
	return len(marked) > 0, err
}
