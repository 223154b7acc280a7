package store

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/gob"
	"encoding/json"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/waygate/waygate/internal/web"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
)

// MaxSessions is how many browsers an owner can be signed in on.
const MaxSessions = 20

const (
	sessionVersion = 1
	sessionKey     = "session"
)

// Session is an owner's sign-in to the portal. It is written once, and the
// portal works out what it allows again for each request.
type Session struct {
	V     int    `json:"v"`
	Owner string `json:"owner"`
	// CSRF is the token that each of the session's forms must carry.
	CSRF string `json:"csrf"`
	// DiscordID is empty after a sign-in by link. Guilds are the allowed ones that the user was in.
	DiscordID string   `json:"discord_id,omitempty"`
	Guilds    []string `json:"guilds,omitempty"`
}

// sessionEnvelope is the stored form of a session: a gob whose one value, under sessionKey, is the Session's JSON.
type sessionEnvelope struct {
	Deadline time.Time
	Values   map[string]any
}

// SaveSession implements web.SessionStore. Past MaxSessions, it ends those of the owner's sessions that would expire first.
func (s *Store) SaveSession(ctx context.Context, id string, session Session, expires time.Time) error {
	session.V = sessionVersion
	encoded, _ := json.Marshal(session) // Strings and numbers always encode.
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(sessionEnvelope{expires, map[string]any{sessionKey: encoded}}); err != nil {
		return err
	}
	return execute(ctx, s.pool, nil, `WITH surplus AS (
			DELETE FROM sessions WHERE sha256 IN (SELECT sha256 FROM sessions WHERE owner = $4 ORDER BY expires DESC OFFSET $5))
		INSERT INTO sessions (sha256, data, expires, owner) VALUES (decode($1, 'hex'), $2, $3, $4)`, id, data.Bytes(), expires, session.Owner, MaxSessions-1)
}

// FindSession implements web.SessionStore. A session in a newer format counts as none, so its owner signs in again.
func (s *Store) FindSession(ctx context.Context, id string) (session Session, err error) {
	data, err := queryOne(ctx, s.pool, pgx.RowTo[[]byte], web.ErrNoSession, `SELECT data FROM sessions WHERE sha256 = decode($1, 'hex') AND expires > now()`, id)
	if err != nil {
		return session, err
	}
	var envelope sessionEnvelope
	err = gob.NewDecoder(bytes.NewReader(data)).Decode(&envelope)
	encoded, _ := envelope.Values[sessionKey].([]byte)
	if err != nil || wire.DecodeVersioned(encoded, sessionVersion, &session) != nil {
		return Session{}, web.ErrNoSession
	}
	return session, nil
}

// DeleteSession implements web.SessionStore.
func (s *Store) DeleteSession(ctx context.Context, id string) error {
	return execute(ctx, s.pool, nil, `DELETE FROM sessions WHERE sha256 = decode($1, 'hex')`, id)
}

// DeleteSessionsOf signs an owner out everywhere.
func (s *Store) DeleteSessionsOf(ctx context.Context, owner string) error {
	return execute(ctx, s.pool, nil, `DELETE FROM sessions WHERE owner = $1`, owner)
}

// digest returns what is stored in place of an invitation's secret, so that reading the database signs nobody in.
func digest(token string) []byte {
	sum := sha256.Sum256([]byte(token))
	return sum[:]
}

// Invite returns a secret that signs an owner in once, in place of any earlier one. It also
// readmits an owner whom the allow-list had barred.
func (s *Store) Invite(ctx context.Context, owner string, valid time.Duration) (secret string, err error) {
	secret = rand.Text()
	return secret, execute(ctx, s.pool, noOwner(owner), `WITH replaced AS (DELETE FROM invitations WHERE owner = $2),
		readmitted AS (UPDATE owners SET barred = false WHERE name = $2)
		INSERT INTO invitations SELECT $1, name, now() + $3 FROM owners WHERE name = $2`, digest(secret), owner, valid)
}

var errNoInvitation = proto.Errorf(proto.NotFound, "this sign-in link has been used or has expired: ask the operator for a new one")

// Invited returns whom an invitation is for, and leaves it unused.
func (s *Store) Invited(ctx context.Context, secret string) (owner string, err error) {
	return queryOne(ctx, s.pool, pgx.RowTo[string], errNoInvitation, `SELECT owner FROM invitations WHERE sha256 = $1 AND expires > now()`, digest(secret))
}

// Redeem uses up an invitation, and returns whom it was for.
func (s *Store) Redeem(ctx context.Context, secret string) (owner string, err error) {
	return queryOne(ctx, s.pool, pgx.RowTo[string], errNoInvitation, `DELETE FROM invitations WHERE sha256 = $1 AND expires > now() RETURNING owner`, digest(secret))
}
