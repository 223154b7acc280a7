package store

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
)

// ErrLost is returned by a Claim's methods once the runner has lost the avatar.
var ErrLost = errors.New("this runner no longer holds the avatar")

// Claim is a runner's exclusive right to play one avatar. Its methods check that right in the same transaction as
// they write, so a runner that has lost the avatar cannot change it.
type Claim struct {
	store        *Store
	runner, name string
}

// claimed is an SQL condition. It holds for the avatar "a" called $2 while the runner in $1 has claimed it.
const claimed = `(a.holder = $1 AND a.name = $2)`

// Name returns the avatar's name.
func (c Claim) Name() string { return c.name }

// Avatar returns the avatar as it now is.
func (c Claim) Avatar(ctx context.Context) (Avatar, error) {
	return queryOne(ctx, c.store.pool, readAvatar, ErrLost, selectAvatars+claimed, c.runner, c.name)
}

// update changes the avatar. The arguments of set start at $3.
func (c Claim) update(ctx context.Context, q querier, set string, args ...any) error {
	return execute(ctx, q, ErrLost, `UPDATE avatars a SET `+set+` WHERE `+claimed, append([]any{c.runner, c.name}, args...)...)
}

// inTx runs do while no other runner can take the avatar.
func (c Claim) inTx(ctx context.Context, do func(pgx.Tx) error) error {
	return c.store.inTx(ctx, func(tx pgx.Tx) error {
		if err := execute(ctx, tx, ErrLost, `SELECT FROM avatars a WHERE `+claimed+` FOR NO KEY UPDATE`, c.runner, c.name); err != nil {
			return err
		}
		return do(tx)
	})
}

// SetStatus records what the avatar is doing.
func (c Claim) SetStatus(ctx context.Context, status avatar.Status) error {
	var resumes *time.Time
	if !status.Resumes.IsZero() {
		resumes = &status.Resumes
	}
	return c.update(ctx, c.store.pool, `state = $3, reason = $4, resumes = $5, remedy = $6`, status.State, storable(status.Reason), resumes, status.Remedy)
}

// Release ends the claim. If the avatar is still enabled, it is queued again, ahead of those started after it.
func (c Claim) Release(ctx context.Context) error {
	return c.update(ctx, c.store.pool, `holder = NULL, state = 'stopped', reason = '', remedy = '', resumes = NULL`)
}

// Fail ends the claim, and keeps the avatar stopped until someone starts it. An avatar that was already being
// stopped is not marked as failed.
func (c Claim) Fail(ctx context.Context, reason string, remedy avatar.Remedy) error {
	return c.update(ctx, c.store.pool, `holder = NULL, enabled = false, reason = $3, remedy = $4, resumes = NULL,
		state = CASE WHEN enabled THEN 'failed' ELSE 'stopped' END`, storable(reason), remedy)
}

// AgentState is what carries an avatar's agent from one turn to the next.
type AgentState struct {
	// Generation is a random id that tells an avatar from a deleted one of the same name.
	Generation string
	// Session is the id of the engine's session, and Turns is how many turns that has had.
	Session string
	Turns   int
	// Directed is the direction that the agent was last given.
	Directed string
	// FilesRevision counts the times that its files were saved.
	FilesRevision int64
	// HeardUntil is the time up to which other players' chat has reached the agent.
	HeardUntil time.Time
}

// AgentState returns where the agent left off.
func (c Claim) AgentState(ctx context.Context) (AgentState, error) {
	return queryOne(ctx, c.store.pool, pgx.RowToStructByPos[AgentState], ErrLost,
		`SELECT life, session, session_turns, directed, files_revision, heard_until FROM avatars a WHERE `+claimed, c.runner, c.name)
}

// SaveAgentState stores the state's Session, Turns, Directed and HeardUntil.
func (c Claim) SaveAgentState(ctx context.Context, m AgentState) error {
	return c.update(ctx, c.store.pool, `session = $3, session_turns = $4, directed = $5, heard_until = $6`,
		storable(m.Session), m.Turns, storable(m.Directed), m.HeardUntil)
}
