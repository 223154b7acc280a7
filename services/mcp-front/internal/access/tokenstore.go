package access

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/waygate/waygate/internal/admin"
	"github.com/waygate/waygate/internal/bus/hubstore"
	"github.com/waygate/waygate/internal/datadir"
	"github.com/waygate/waygate/internal/secret"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
)

const pollInterval = 15 * time.Second

// TokenStore makes, revokes and checks bearer tokens. They are stored on the hub and
// cached in memory, so checking one never waits for the hub.
type TokenStore struct {
	conn    *nats.Conn
	bucket  jetstream.KeyValue
	games   Games
	log     *slog.Logger
	dataDir string
	now     func() time.Time

	// localSecret is handed to whoever holds the data folder's credential.
	localSecret string
	localDigest string
	local       grant
	anonymous   grant

	// syncing is held from reading the stored list to applying it, so that an
	// old reading never undoes a revocation.
	syncing sync.Mutex
	// required is true once a token is known to have been made.
	required bool
	// newest is the list that seen identifies, if this process has read it.
	newest []storedToken
	seen   highWaterMark
	// rolledBack is true while the stored list is missing, or older than seen.
	rolledBack atomic.Bool
	// lost names the tokens whose records were missing at the last reading.
	lost atomic.Pointer[[]string]

	mu     sync.RWMutex
	grants map[string]grant // The key is the token's digest.
}

// grant is a valid token. Calling withdraw ends the requests that are using it.
type grant struct {
	Principal
	withdraw context.CancelFunc
}

func newGrant(token storedToken, games Games) grant {
	g := grant{Principal: Principal{Token: token.Token, games: games, digest: token.SHA256, signerDigest: token.SignerSHA256, clientDigest: token.ClientSHA256}}
	if token.Expires.IsZero() {
		g.valid, g.withdraw = context.WithCancel(context.Background())
	} else {
		g.valid, g.withdraw = context.WithDeadline(context.Background(), token.Expires)
	}
	return g
}

// NewTokenStore reads the stored tokens. If mayBeOpen, callers need no token until
// the first is made, which is then recorded in dataDir.
func NewTokenStore(ctx context.Context, conn *nats.Conn, bucket jetstream.KeyValue, games Games, dataDir string, mayBeOpen bool, logger *slog.Logger) (*TokenStore, error) {
	local := storedToken{Token: admin.Token{Name: LocalName, Role: proto.Admin}}
	s := &TokenStore{conn: conn, bucket: bucket, games: games, log: logger, now: time.Now, localSecret: newSecret(), local: newGrant(local, games), anonymous: newGrant(local, games)}
	s.dataDir, s.required, s.seen = dataDir, datadir.TokensRequired(dataDir), loadHighWaterMark(dataDir)
	s.localDigest = secret.Digest(s.localSecret)
	if !mayBeOpen {
		s.anonymous.withdraw()
	}
	_, err := s.read(ctx)
	return s, err
}

// Run follows the changes that other fronts make, until ctx ends. It fails if a
// later release has stored the tokens, since it could then see no revocation.
func (s *TokenStore) Run(ctx context.Context) error {
	notices := make(chan *nats.Msg, 64)
	sub, err := s.conn.ChanSubscribe(hubstore.TokensChanged, notices)
	if err != nil {
		return err
	}
	defer sub.Unsubscribe() //nolint:errcheck // fails only once the connection is closed
	connected := s.conn.StatusChanged(nats.CONNECTED)
	defer s.conn.RemoveStatusListener(connected)
	for {
		// migrate also refreshes the cached tokens. Until it succeeds, tokens in the old format
		// still work.
		err := s.migrate(ctx)
		if errors.Is(err, wire.ErrNewer) {
			return err
		}
		if err != nil && s.conn.IsConnected() && ctx.Err() == nil {
			s.log.Warn("keeping the tokens as last read", "error", err)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-notices:
		case <-connected:
		case <-time.After(pollInterval):
		}
	}
}

// read returns the stored tokens, and brings the cached ones up to date with them.
func (s *TokenStore) read(ctx context.Context) (tokenList, error) {
	s.syncing.Lock()
	defer s.syncing.Unlock()
	list, err := s.load(ctx)
	if err == nil {
		s.apply(list)
	}
	return list, err
}

// apply replaces the cached tokens with a list, and withdraws those that are not in it.
// The caller must hold s.syncing.
func (s *TokenStore) apply(list tokenList) {
	if !list.neverUsed() {
		s.anonymous.withdraw()
	}
	if !s.rolledBack.Swap(list.rolledBack) && list.rolledBack {
		s.log.Error(tokensRolledBack.Detail, "fix", tokensRolledBack.Fix)
	}
	s.lost.Store(&list.lost)
	if !list.neverUsed() && !list.rolledBack {
		// remember is deferred until s.mu is released, so that token checks do not wait while it
		// writes a file.
		defer s.remember(list)
	}
	s.mu.Lock()
	defer s.mu.Unlock()

	grants := make(map[string]grant, len(list.Tokens))
	for _, stored := range list.Tokens {
		kept, ok := s.grants[stored.SHA256]
		if !ok {
			kept = newGrant(stored, s.games)
		}
		grants[stored.SHA256] = kept
		delete(s.grants, stored.SHA256)
	}
	for _, revoked := range s.grants {
		revoked.withdraw()
	}
	s.grants = grants
}

// LocalSecret returns a bearer token that gives admin until this front stops.
func (s *TokenStore) LocalSecret() string { return s.localSecret }

// Open reports whether callers need no token.
func (s *TokenStore) Open() bool { return s.anonymous.valid.Err() == nil }

// Identify returns the holder of a bearer token. The empty one is valid while
// the front is open.
func (s *TokenStore) Identify(bearer string) (Principal, bool) {
	if bearer == "" {
		if !s.Open() {
			return Principal{}, false
		}
		return s.anonymous.Principal, true
	}
	// Only digests are compared, so timing says nothing about a secret.
	sum := secret.Digest(bearer)
	if sum == s.localDigest {
		return s.local.Principal, true
	}
	return s.bearerHolder(sum)
}

// DigestOf asks the hub for the digest of the token with a name. It returns "" if there is none.
func (s *TokenStore) DigestOf(ctx context.Context, name string) (string, error) {
	list, err := s.read(ctx)
	if i := slices.IndexFunc(list.Tokens, withName(name)); i >= 0 {
		return list.Tokens[i].SHA256, nil
	}
	return "", err
}

// Works reports whether the token with a digest has neither been revoked nor expired.
func (s *TokenStore) Works(digest string) bool {
	_, ok := s.holder(digest)
	return ok
}

// bearerHolder is like holder, but accepts only bearer tokens. An app knows the secret of its own
// stored token, and could otherwise use it to bypass its access tokens' expiry and endpoint.
func (s *TokenStore) bearerHolder(sum string) (Principal, bool) {
	if holder, ok := s.holder(sum); ok && holder.IsBearer() {
		return holder, true
	}
	return Principal{}, false
}

// currentHolder is like holder, but also finds a token that another front made a moment ago. It
// reads the hub before it returns ErrInvalidToken, so call it only with a digest that came from a
// stored record.
func (s *TokenStore) currentHolder(ctx context.Context, sum string) (Principal, error) {
	if holder, ok := s.holder(sum); ok {
		return holder, nil
	}
	if _, err := s.read(ctx); err != nil {
		return Principal{}, err
	}
	if holder, ok := s.holder(sum); ok {
		return holder, nil
	}
	return Principal{}, ErrInvalidToken
}

// holders returns the holders that match, oldest first.
func (s *TokenStore) holders(match func(Principal) bool) (found []Principal) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, grant := range s.grants {
		if match(grant.Principal) {
			found = append(found, grant.Principal)
		}
	}
	slices.SortFunc(found, func(a, b Principal) int { return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.Name, b.Name)) })
	return found
}

// holder returns the holder of the stored token that has this digest.
func (s *TokenStore) holder(sum string) (Principal, bool) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	found, ok := s.grants[sum]
	// The expiry is checked against the wall clock too, because the grant's deadline does not count
	// the time for which a machine sleeps.
	if !found.Expires.IsZero() && found.Expired(s.now()) {
		return Principal{}, false
	}
	return found.Principal, ok
}
