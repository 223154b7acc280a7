package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
)

// Sample is an avatar's skills at one time.
type Sample struct {
	At     time.Time
	Skills []avatar.Skill
}

// Progress returns an avatar's skills since a time, oldest first: the first sample
// of each hour in which it played, and then the latest.
func (s *Store) Progress(ctx context.Context, sc Scope, name string, since time.Time) ([]Sample, error) {
	return queryAll(ctx, s.pool, pgx.RowToStructByPos[Sample], `SELECT * FROM (
		SELECT p.at, p.skills FROM progress p JOIN avatars a ON a.name = p.avatar WHERE a.name = $2 AND `+inScope+`
		UNION SELECT (sighting->>'at')::timestamptz, sighting->'skills' FROM avatars a WHERE a.name = $2 AND sighting IS NOT NULL AND `+inScope+`
		) samples WHERE at >= $3 ORDER BY at`, sc.arg(), name, since)
}

// SaveSighting records where the avatar is, and its skills.
func (c Claim) SaveSighting(ctx context.Context, seen avatar.Sighting) error {
	seen.At = seen.At.UTC().Truncate(time.Millisecond)
	return c.inTx(ctx, func(tx pgx.Tx) error {
		if err := c.update(ctx, tx, `sighting = $3`, seen); err != nil {
			return err
		}
		return execute(ctx, tx, nil, `INSERT INTO progress VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`,
			c.name, seen.At.Truncate(time.Hour), seen.At, seen.Skills)
	})
}

// Score is the last good reading of an avatar's save. It says nothing of the owner.
type Score struct {
	Avatar string
	Skills []avatar.Skill
	Saved  time.Time
}

// Scores returns every avatar's score, since the hiscores are public. Suspended avatars are left out.
func (s *Store) Scores(ctx context.Context) ([]Score, error) {
	return queryAll(ctx, s.pool, pgx.RowToStructByPos[Score], `
		SELECT h.avatar, h.skills, h.saved FROM hiscores h JOIN avatars a ON a.name = h.avatar JOIN owners o ON o.name = a.owner
		WHERE NOT (a.deleted OR a.suspended OR o.suspended) ORDER BY h.avatar`)
}

// SavesFolder is a runner's folder of player saves.
type SavesFolder struct {
	// Name tells it from other runners' folders, and outlasts a restart.
	Name string
	// Authoritative is true if the world is known to use this folder. Any other may be a copy with old saves in it.
	Authoritative bool
}

// SetScore records what was read from a save, and reports whether the avatar has ever logged in. Until it has, a
// save of that name is someone else's, and nothing is stored. An older save replaces a newer one, as after a
// restore, only if it is in the same folder or an authoritative one.
func (s *Store) SetScore(ctx context.Context, from SavesFolder, score Score) (loggedIn bool, err error) {
	return queryOne(ctx, s.pool, pgx.RowTo[bool], nil, `
		WITH known AS (SELECT name FROM avatars WHERE name = $1 AND sighting IS NOT NULL), stored AS (
			INSERT INTO hiscores AS h SELECT name, $2, $3, $4 FROM known
			ON CONFLICT (avatar) DO UPDATE SET skills = $2, saved = $3, reader = $4 WHERE $5 OR h.reader = $4 OR h.saved <= $3)
		SELECT EXISTS (SELECT FROM known)`, score.Avatar, score.Skills, score.Saved, from.Name, from.Authoritative)
}

// RemoveScore records that a folder has no save of an avatar. It removes the score if that was read from this
// folder, or if the folder is authoritative.
func (s *Store) RemoveScore(ctx context.Context, from SavesFolder, name string) error {
	return execute(ctx, s.pool, nil, `DELETE FROM hiscores WHERE avatar = $1 AND (reader = $2 OR $3)`, name, from.Name, from.Authoritative)
}

// Goals returns an avatar's latest goals, newest first.
func (s *Store) Goals(ctx context.Context, sc Scope, name string, limit int) ([]avatar.Goal, error) {
	return queryAll(ctx, s.pool, func(row pgx.CollectableRow) (goal avatar.Goal, err error) {
		var ended *time.Time
		err = row.Scan(&goal.Text, &goal.Outcome, &goal.Started, &ended)
		goal.Started, goal.Ended = goal.Started.UTC(), timeOrZero(ended)
		return goal, err
	}, `SELECT g.text, g.outcome, g.started, g.ended FROM goals g JOIN avatars a ON a.name = g.avatar
	    WHERE a.name = $2 AND `+inScope+` ORDER BY g.id DESC LIMIT $3`, sc.arg(), name, limit)
}

// ChangeGoal ends the current goal, if there is one, and starts the next, unless that is empty.
// Doing so twice is the same as once.
func (c Claim) ChangeGoal(ctx context.Context, outcome avatar.Outcome, next string) error {
	return c.inTx(ctx, func(tx pgx.Tx) error {
		err := execute(ctx, tx, nil, `UPDATE goals SET outcome = $2, ended = now() WHERE avatar = $1 AND outcome = 'active' AND text <> $3`, c.name, outcome, storable(next))
		if err != nil || next == "" {
			return err
		}
		return execute(ctx, tx, nil, `INSERT INTO goals (avatar, text) VALUES ($1, $2) ON CONFLICT DO NOTHING`, c.name, storable(next))
	})
}
