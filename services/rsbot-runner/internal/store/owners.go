package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/waygate/waygate/internal/plaintext"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
)

// MaxBudget is the highest daily budget.
const MaxBudget = 10_000 * avatar.Dollar

// Owner is a person who has avatars. Name is the same as in tokens.
type Owner struct {
	Name string
	// DisplayName and DiscordID are empty unless the owner signed in with Discord.
	DisplayName string
	DiscordID   string
	// Operator is true if the command line has made this owner an operator.
	Operator  bool
	Suspended bool
	// Barred is true while Discord's allow-list does not admit them.
	Barred bool
	// GuildsUnread is true if they were admitted as a guild's member, and there is no token to read their guilds again.
	GuildsUnread bool
	DailyBudget  avatar.Money
	SpentToday   avatar.Money
	Created      time.Time
}

const selectOwners = `
	SELECT name, display_name, coalesce(discord_id, ''), operator, suspended, barred,
	       coalesce(cardinality(admission) > 0 AND discord_token IS NULL, false), daily_budget,
	       (SELECT coalesce(sum(cost), 0)::bigint FROM spend WHERE owner = o.name AND day = current_date), created
	FROM owners o WHERE ($1::text IS NULL OR name = $1)`

func noOwner(name string) error {
	return proto.Errorf(proto.NotFound, "there is no owner called %.40q", name)
}

// Owners returns the owners in scope, ordered by name.
func (s *Store) Owners(ctx context.Context, sc Scope) ([]Owner, error) {
	return queryAll(ctx, s.pool, pgx.RowToStructByPos[Owner], selectOwners+` ORDER BY name`, sc.arg())
}

// Owner returns one owner.
func (s *Store) Owner(ctx context.Context, sc Scope, name string) (Owner, error) {
	return queryOne(ctx, s.pool, pgx.RowToStructByPos[Owner], noOwner(name), selectOwners+` AND name = $2`, sc.arg(), name)
}

// AddOwner makes an owner, unless there is one of that name.
func (s *Store) AddOwner(ctx context.Context, name string) error {
	if err := wire.CheckName("owner", name); err != nil {
		return proto.Errorf(proto.InvalidArguments, "%w", err)
	}
	return execute(ctx, s.pool, nil, `INSERT INTO owners (name) VALUES ($1) ON CONFLICT DO NOTHING`, name)
}

// DiscordOwner returns the owner that a Discord account signs in as, and makes one the first time.
func (s *Store) DiscordOwner(ctx context.Context, id, displayName string) (Owner, error) {
	name := "discord-" + id
	if err := wire.CheckName("owner", name); err != nil {
		return Owner{}, err
	}
	err := execute(ctx, s.pool, nil, `
		INSERT INTO owners (name, discord_id, display_name) VALUES ($1, $2, $3)
		ON CONFLICT (name) DO UPDATE SET discord_id = $2, display_name = $3`, name, id, storable(plaintext.Clip(displayName, 128)))
	if err != nil {
		return Owner{}, err
	}
	return s.Owner(ctx, Of(name), name)
}

// SetBudget sets what an owner's avatars may spend in a day, counted in UTC.
func (s *Store) SetBudget(ctx context.Context, sc Scope, owner string, budget avatar.Money) error {
	if budget < 0 || budget > MaxBudget {
		return proto.Errorf(proto.InvalidArguments, "a daily budget must be from 0 to %.0f dollars", MaxBudget.Dollars())
	}
	return execute(ctx, s.pool, noOwner(owner), `UPDATE owners SET daily_budget = $3 WHERE name = $2 AND ($1::text IS NULL OR name = $1)`, sc.arg(), owner, budget)
}

// SetOperator sets whether an owner may use the operator's pages.
func (s *Store) SetOperator(ctx context.Context, sc Scope, owner string, operator bool) error {
	if err := sc.mustBeOperator(); err != nil {
		return err
	}
	return execute(ctx, s.pool, noOwner(owner), `UPDATE owners SET operator = $2 WHERE name = $1`, owner, operator)
}

// SuspendOwner suspends or restores an owner. Suspension signs them out, keeps their avatars stopped, and marks
// their tokens to be revoked.
func (s *Store) SuspendOwner(ctx context.Context, sc Scope, owner string, suspended bool) error {
	if err := sc.mustBeOperator(); err != nil {
		return err
	}
	return execute(ctx, s.pool, noOwner(owner), `WITH signed_out AS (DELETE FROM sessions WHERE owner = $1 AND $2)
		UPDATE owners SET suspended = $2, revoke_due = revoke_due OR $2 WHERE name = $1`, owner, suspended)
}

func (sc Scope) mustBeOperator() error {
	if !sc.everyone {
		return proto.Errorf(proto.Forbidden, "only the operator can do that")
	}
	return nil
}
