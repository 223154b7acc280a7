package store

import (
	"context"
	"crypto/rand"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
)

const (
	// maxNames is how many names an owner can ever take, since a deleted avatar keeps its name.
	maxNames = 100
	// passwordLength is the most that the game accepts.
	passwordLength = 20
)

// Avatar is an avatar as it is stored.
type Avatar struct {
	avatar.Avatar
	// Runner is the live runner that holds it, if any does.
	Runner string
	// Sighting is nil until it has been in the world.
	Sighting *avatar.Sighting
	// FilesRevision counts the times that its files were saved.
	FilesRevision int64
}

// Wanted reports whether the avatar should be running.
func (a Avatar) Wanted() bool { return a.Enabled && !a.Suspended }

const selectAvatars = `
	SELECT a.name, a.owner, a.engine, a.provider, a.model, a.enabled, a.suspended OR o.suspended OR o.barred,
	       a.state, a.reason, a.resumes, a.direction, coalesce(g.text, ''), a.created, coalesce(r.id, ''), a.sighting,
	       a.remedy, a.files_revision
	FROM avatars a JOIN owners o ON o.name = a.owner
	LEFT JOIN goals g ON g.avatar = a.name AND g.outcome = 'active'
	LEFT JOIN runners r ON r.id = a.holder AND r.lease > now()
	WHERE `

func readAvatar(row pgx.CollectableRow) (a Avatar, err error) {
	var resumes *time.Time
	err = row.Scan(&a.Name, &a.Owner, &a.Engine, &a.Provider, &a.Model, &a.Enabled, &a.Suspended,
		&a.State, &a.Reason, &resumes, &a.Direction, &a.Goal, &a.Created, &a.Runner, &a.Sighting, &a.Remedy, &a.FilesRevision)
	a.Resumes, a.Created = timeOrZero(resumes), a.Created.UTC()
	a.Status = a.shownStatus()
	return a, err
}

// shownStatus returns the status to show. The stored one is what the last runner wrote, which may since have died,
// or the avatar may have been stopped.
func (a Avatar) shownStatus() avatar.Status {
	switch claimed := a.Runner != ""; {
	case claimed && !a.Wanted():
		return avatar.Status{State: avatar.Stopping}
	case claimed:
		return a.Status
	case a.Suspended:
		return avatar.Status{State: avatar.Stopped, Reason: "suspended by the operator"}
	case a.Enabled && a.State != avatar.Queued:
		return avatar.Status{State: avatar.Queued}
	case !a.Enabled && a.State != avatar.Failed:
		return avatar.Status{State: avatar.Stopped}
	}
	return a.Status
}

// notStopped returns the error for a change that must wait until no runner holds the avatar.
func notStopped(name string) error {
	return proto.Errorf(proto.Conflict, "%s has not stopped yet: try again in a moment", name)
}

// noAvatar returns the error for a missing avatar. Another owner's avatar gives the same one, so that names cannot
// be probed.
func noAvatar(name string) error {
	return proto.Errorf(proto.NotFound, "you have no avatar called %.40q", name)
}

// Avatars returns the avatars in scope, ordered by name.
func (s *Store) Avatars(ctx context.Context, sc Scope) ([]Avatar, error) {
	return queryAll(ctx, s.pool, readAvatar, selectAvatars+inScope+` ORDER BY a.name`, sc.arg())
}

// Avatar returns one avatar.
func (s *Store) Avatar(ctx context.Context, sc Scope, name string) (Avatar, error) {
	return queryOne(ctx, s.pool, readAvatar, noAvatar(name), selectAvatars+inScope+` AND a.name = $2`, sc.arg(), name)
}

// CreateAvatar stores a new, stopped avatar with a password of its own. An owner
// who takes up the name of an avatar that they deleted gets its character back.
func (s *Store) CreateAvatar(ctx context.Context, sc Scope, a avatar.Avatar, limit int) error {
	return s.withKey(ctx, func(tx pgx.Tx, key SealingKey) error {
		if err := checkRoom(ctx, tx, sc, a, limit); err != nil {
			return err
		}
		password, err := key.Seal(strings.ToLower(rand.Text()[:passwordLength]), passwordOf(a.Name))
		if err != nil {
			return err
		}
		return execute(ctx, tx, proto.Errorf(proto.Conflict, "the name %s is taken: choose another", a.Name), `
			INSERT INTO avatars AS a (name, owner, password, life, engine, provider, model, direction) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
			ON CONFLICT (name) DO UPDATE SET life = $4, engine = $5, provider = $6, model = $7, direction = $8, deleted = false, created = now()
			WHERE a.deleted AND a.owner = $2`,
			a.Name, a.Owner, password, rand.Text(), a.Engine, a.Provider, a.Model, storable(a.Direction))
	})
}

// checkRoom checks the owner's limits on avatars and names. It locks the owner's row, so that two creations cannot
// both take the last place.
func checkRoom(ctx context.Context, tx pgx.Tx, sc Scope, a avatar.Avatar, limit int) error {
	err := execute(ctx, tx, noOwner(a.Owner), `SELECT FROM owners WHERE name = $2 AND ($1::text IS NULL OR name = $1) FOR NO KEY UPDATE`, sc.arg(), a.Owner)
	if err != nil {
		return err
	}
	var living, names int
	err = tx.QueryRow(ctx, `SELECT count(*) FILTER (WHERE NOT deleted), count(*) FROM avatars WHERE owner = $1 AND name <> $2`, a.Owner, a.Name).Scan(&living, &names)
	switch {
	case err != nil:
		return err
	case living >= limit:
		return proto.Errorf(proto.TooLarge, "an owner can have %d avatars: delete one, or ask the operator to allow more", limit)
	case names >= max(maxNames, limit):
		return proto.Errorf(proto.TooLarge, "an owner can take %d names in all: use the name of an avatar that you deleted", names)
	}
	return nil
}

// update changes one avatar that is in scope. The parameters in set start at $3.
func update(ctx context.Context, q querier, sc Scope, name, set string, args ...any) error {
	return execute(ctx, q, noAvatar(name), `UPDATE avatars a SET `+set+` WHERE a.name = $2 AND `+inScope, append([]any{sc.arg(), name}, args...)...)
}

// Enable sets whether an avatar should run. Starting or stopping it clears an earlier failure.
func (s *Store) Enable(ctx context.Context, sc Scope, name string, enabled bool) error {
	return update(ctx, s.pool, sc, name, `enabled = $3, queued = CASE WHEN enabled THEN queued ELSE now() END,
		state = CASE state WHEN 'failed' THEN 'stopped' ELSE state END, remedy = CASE state WHEN 'failed' THEN '' ELSE remedy END`, enabled)
}

// Direct replaces the owner's direction.
func (s *Store) Direct(ctx context.Context, sc Scope, name, direction string) error {
	return update(ctx, s.pool, sc, name, `direction = $3`, storable(direction))
}

// Redirect replaces the direction if it still equals was, and otherwise returns ErrRedirected.
func (s *Store) Redirect(ctx context.Context, sc Scope, name, was, direction string) error {
	return execute(ctx, s.pool, ErrRedirected, `UPDATE avatars a SET direction = $4 WHERE a.name = $2 AND a.direction = $3 AND `+inScope,
		sc.arg(), name, was, storable(direction))
}

// ErrRedirected means that a direction was changed by someone else while it was being edited.
var ErrRedirected = proto.Errorf(proto.Conflict, "the direction was changed elsewhere while you were editing, so yours is not saved yet: save it again to replace that one")

// SetModel changes the engine, provider and model of an avatar that no runner holds. Its engine starts a new session.
func (s *Store) SetModel(ctx context.Context, sc Scope, a avatar.Avatar) error {
	return execute(ctx, s.pool, notStopped(a.Name),
		`UPDATE avatars a SET engine = $3, provider = $4, model = $5, session = '', session_turns = 0, holder = NULL
		WHERE a.name = $2 AND NOT EXISTS (SELECT FROM runners WHERE id = a.holder AND lease > now()) AND `+inScope,
		sc.arg(), a.Name, a.Engine, a.Provider, a.Model)
}

// SuspendAvatar suspends or restores an avatar. A suspended avatar stays stopped even if its owner
// starts it.
func (s *Store) SuspendAvatar(ctx context.Context, sc Scope, name string, suspended bool) error {
	if err := sc.mustBeOperator(); err != nil {
		return err
	}
	return update(ctx, s.pool, sc, name, `suspended = $3`, suspended)
}

// DeleteAvatar removes all of a stopped avatar but its name, password, spend and scripts.
// A suspension stays too, so that deleting is no way out of one.
func (s *Store) DeleteAvatar(ctx context.Context, sc Scope, name string) error {
	return s.inTx(ctx, func(tx pgx.Tx) error {
		a, err := queryOne(ctx, tx, readAvatar, noAvatar(name), selectAvatars+inScope+` AND a.name = $2 FOR UPDATE OF a`, sc.arg(), name)
		if err != nil {
			return err
		}
		if a.Enabled || a.Runner != "" {
			return notStopped(name)
		}
		for _, table := range []string{"goals", "feed", "progress", "files", "hiscores"} {
			if err := execute(ctx, tx, nil, `DELETE FROM `+table+` WHERE avatar = $1`, name); err != nil {
				return err
			}
		}
		return update(ctx, tx, sc, name, `deleted = true, state = 'stopped', reason = '', remedy = '', resumes = NULL, direction = '', directed = '',
			session = '', session_turns = 0, sighting = NULL, files_revision = 0, holder = NULL`)
	})
}

// Generations maps the name of every avatar that there has been to its AgentState.Generation, or to "" if it is
// deleted.
func (s *Store) Generations(ctx context.Context) (map[string]string, error) {
	return queryMap[string](ctx, s.pool, `SELECT name, CASE WHEN deleted THEN '' ELSE life END FROM avatars`)
}
