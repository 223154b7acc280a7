// Package store keeps owners, avatars and all that belongs to them in PostgreSQL. Any number of runners may share
// one database. Secrets are encrypted under a KeyRing, which is a file outside it.
//
// No query reaches an avatar without an access check. A query made for a person takes a Scope, and one made by a
// runner goes through its Claim on the avatar.
package store

import (
	"context"
	"errors"
	"io"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/waygate/waygate/proto"
)

// Schema is the PostgreSQL schema that keeps the tables apart from any others in the database.
const Schema = "rsbot"

// Store is the avatars' database. It is safe for concurrent use, by any number of processes.
type Store struct {
	pool *pgxpool.Pool
	ring KeyRing
}

// New returns a store that has not yet reached its database. Call Prepare next.
func New(cfg *pgxpool.Config, ring KeyRing) (*Store, error) {
	cfg = cfg.Copy()
	cfg.MaxConns = max(cfg.MaxConns, 8)
	cfg.PingTimeout = 2 * time.Second
	if cfg.ConnConfig.ConnectTimeout == 0 {
		cfg.ConnConfig.ConnectTimeout = 5 * time.Second
	}
	params := cfg.ConnConfig.RuntimeParams
	params["search_path"], params["timezone"], params["application_name"] = Schema, "UTC", "waygate"
	// This timeout keeps a frozen runner from holding row locks that other runners need.
	params["idle_in_transaction_session_timeout"] = "20s"
	pool, err := pgxpool.NewWithConfig(context.Background(), cfg)
	return &Store{pool: pool, ring: ring}, err
}

// Close ends the store's connections.
func (s *Store) Close() { s.pool.Close() }

// Ping returns why the database cannot be reached.
func (s *Store) Ping(ctx context.Context) error { return classifyError(s.pool.Ping(ctx)) }

// Scope is whose data a caller may reach. The zero Scope reaches nobody's.
type Scope struct {
	owner    string
	everyone bool
}

// Everyone is the operator's scope.
var Everyone = Scope{everyone: true}

// Of returns the scope of one owner.
func Of(owner string) Scope { return Scope{owner: owner} }

// Covers reports whether the scope reaches an owner's data.
func (sc Scope) Covers(owner string) bool { return sc.everyone || (owner != "" && owner == sc.owner) }

// arg returns the scope as the first argument of a query: an owner's name, or NULL for everyone.
func (sc Scope) arg() *string {
	if sc.everyone {
		return nil
	}
	return &sc.owner
}

// inScope is an SQL condition. It holds for the avatar "a" if that is not deleted, and the scope in $1 covers it.
const inScope = `(NOT a.deleted AND ($1::text IS NULL OR a.owner = $1))`

// querier is a pool or a transaction.
type querier interface {
	Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error)
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
}

func (s *Store) inTx(ctx context.Context, do func(pgx.Tx) error) error {
	return classifyError(pgx.BeginFunc(ctx, s.pool, do))
}

// queryAll runs a query, and reads each row.
func queryAll[T any](ctx context.Context, q querier, read pgx.RowToFunc[T], sql string, args ...any) ([]T, error) {
	rows, _ := q.Query(ctx, sql, args...) // CollectRows reports the error.
	found, err := pgx.CollectRows(rows, read)
	return found, classifyError(err)
}

// queryOne runs a query and reads its first row. It returns the error missing if there is none.
func queryOne[T any](ctx context.Context, q querier, read pgx.RowToFunc[T], missing error, sql string, args ...any) (T, error) {
	rows, _ := q.Query(ctx, sql, args...) // CollectOneRow reports the error.
	found, err := pgx.CollectOneRow(rows, read)
	if errors.Is(err, pgx.ErrNoRows) || isBadText(err) {
		return found, missing
	}
	return found, classifyError(err)
}

// queryMap runs a query whose rows are a key and a value.
func queryMap[V any](ctx context.Context, q querier, sql string, args ...any) (map[string]V, error) {
	found := map[string]V{}
	var key string
	var value V
	rows, _ := q.Query(ctx, sql, args...) // ForEachRow reports the error.
	_, err := pgx.ForEachRow(rows, []any{&key, &value}, func() error {
		found[key] = value
		return nil
	})
	return found, classifyError(err)
}

// execute runs a statement. It returns the error missing, which may be nil, if no row was affected.
func execute(ctx context.Context, q querier, missing error, sql string, args ...any) error {
	tag, err := q.Exec(ctx, sql, args...)
	if (err == nil && tag.RowsAffected() == 0) || (missing != nil && isBadText(err)) {
		return missing
	}
	return classifyError(err)
}

// isBadText reports whether PostgreSQL refused an argument that is not valid text. No stored name can match one.
func isBadText(err error) bool {
	const characterNotInRepertoire = "22021"
	return refusedWith(err, []string{characterNotInRepertoire})
}

// These are prefixes of PostgreSQL's error codes.
var (
	// transientCodes mean that nothing was changed: a deadlock, no disk or connections left, a standby, or a time-out.
	transientCodes = []string{"40001", "40P01", "53", "25006", "25P03", "55P03", "57014"}
	// disconnectCodes mean a lost connection, or a server that is starting or stopping.
	disconnectCodes = []string{"08", "57P"}
)

func refusedWith(err error, codes []string) bool {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	return ok && slices.ContainsFunc(codes, func(code string) bool { return strings.HasPrefix(refusal.Code, code) })
}

// classifyError gives a temporary fault a proto code and advice. The code is Unavailable if nothing was changed,
// and OutcomeUnknown if something may have been. Other errors are returned as they are.
func classifyError(err error) error {
	if _, coded := errors.AsType[*proto.Error](err); err == nil || coded {
		return err
	}
	_, answered := errors.AsType[*pgconn.PgError](err)
	stopping := refusedWith(err, disconnectCodes)
	_, neverSent := errors.AsType[*pgconn.ConnectError](err)
	_, cut := errors.AsType[net.Error](err)
	switch {
	case refusedWith(err, transientCodes):
		return proto.Errorf(proto.Unavailable, "the avatars' database cannot do that just now; try again shortly (%w)", driverError{err})
	case answered && !stopping:
		return err
	case neverSent || pgconn.SafeToRetry(err):
		return proto.Errorf(proto.Unavailable, "the avatars' database cannot be reached; try again shortly (%w)", driverError{err})
	case stopping || cut || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF):
		return proto.Errorf(proto.OutcomeUnknown, "the avatars' database stopped answering, so a change may or may not have been made; look before you try again (%w)", driverError{err})
	}
	return err
}

// driverError marks the driver's own text within an error. It may name the database's address and user, so
// WithoutCause removes it.
type driverError struct{ error }

func (o driverError) Unwrap() error { return o.error }

// WithoutCause returns an error's text for an owner, who is not told about the operator's database.
func WithoutCause(err error) string {
	if cause, ok := errors.AsType[driverError](err); ok {
		return strings.Replace(err.Error(), " ("+cause.Error()+")", "", 1)
	}
	return err.Error()
}

// Unreachable reports whether an error is a temporary fault of the database, so that a retry may
// succeed.
func Unreachable(err error) bool {
	return err != nil && (proto.CodeOf(err) == proto.Unavailable || proto.CodeOf(err) == proto.OutcomeUnknown)
}

// storable makes any string one that PostgreSQL can store.
func storable(s string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(s, "\uFFFD"), "\x00", "\uFFFD")
}

// timeOrZero reads a time that may be NULL.
func timeOrZero(t *time.Time) time.Time {
	if t == nil {
		return time.Time{}
	}
	return t.UTC()
}
