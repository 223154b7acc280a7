package access

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/waygate/waygate/internal/bus/hubstore"
	"github.com/waygate/waygate/internal/secret"
	"github.com/waygate/waygate/internal/web"
	"github.com/waygate/waygate/internal/wire"
)

// SessionLifetime is how long a sign-in lasts.
const SessionLifetime = 30 * 24 * time.Hour

const (
	sessionVersion = 1
	// sessionPrefix starts the key of each session. It is part of the stored format.
	sessionPrefix = "visit."
)

// Session is a browser's sign-in. It is valid only as long as the token that it was made with.
type Session struct{ Principal }

// SessionStore is the [web.SessionStore] of the status page. Sessions are kept on the hub, so
// they outlast a restart and work at every front. A session's cookie is not a bearer token.
// Its requests fail at once while the hub is unreachable.
type SessionStore struct {
	Tokens *TokenStore
	// Bucket drops its oldest keys when it is full, which caps the sessions.
	Bucket jetstream.KeyValue
}

type storedSession struct {
	TokenSHA256 string    `json:"token_sha256"`
	Expires     time.Time `json:"expires"`
}

func (s SessionStore) records() hubstore.Records[storedSession] {
	return hubstore.Records[storedSession]{
		Bucket: s.Bucket, Prefix: sessionPrefix, Version: sessionVersion,
		Expires: func(stored storedSession) time.Time { return stored.Expires },
	}
}

// Authenticate returns a new session for a stored token. It refuses the local
// secret and the empty token of an open front, because neither can be revoked.
func (s SessionStore) Authenticate(bearer string) (Session, bool) {
	holder, ok := s.Tokens.bearerHolder(secret.Digest(bearer))
	return Session{holder}, ok
}

// SaveSession stores a session that Authenticate returned.
func (s SessionStore) SaveSession(ctx context.Context, id string, session Session, expires time.Time) error {
	if !s.Tokens.conn.IsConnected() {
		return nats.ErrDisconnected
	}
	_, err := s.records().Write(ctx, id, storedSession{TokenSHA256: session.digest, Expires: expires.UTC()}, 0)
	return err
}

// FindSession returns web.ErrNoSession if the session is unknown or expired, or its token was revoked.
func (s SessionStore) FindSession(ctx context.Context, id string) (Session, error) {
	if !s.Tokens.conn.IsConnected() {
		return Session{}, nats.ErrDisconnected
	}
	record, err := s.records().Get(ctx, id)
	if isUnusable(err) {
		return Session{}, web.ErrNoSession
	}
	if err != nil {
		return Session{}, err
	}
	holder, err := s.Tokens.currentHolder(ctx, record.Value.TokenSHA256)
	if errors.Is(err, ErrInvalidToken) {
		err = web.ErrNoSession
	}
	return Session{holder}, err
}

// DeleteSession ends a session. It writes nothing for one that is not valid,
// because a stranger could otherwise fill the bucket with delete markers.
func (s SessionStore) DeleteSession(ctx context.Context, id string) error {
	if !s.Tokens.conn.IsConnected() {
		return nats.ErrDisconnected
	}
	_, err := s.records().Delete(ctx, id)
	if isUnusable(err) {
		return nil
	}
	if err == nil {
		s.Tokens.checkpoint(ctx)
	}
	return err
}

// isUnusable reports whether the hub has answered, and has no record that this release can read.
func isUnusable(err error) bool {
	return hubstore.IsUnusable(err) || errors.Is(err, wire.ErrNewer)
}
