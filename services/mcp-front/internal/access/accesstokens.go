package access

import (
	"context"
	"crypto/sha256"
	"maps"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/waygate/waygate/internal/bus/hubstore"
	"github.com/waygate/waygate/internal/secret"
)

const (
	maxCheckedTokens = 4096
	// lastUseInterval is how often an app's last use is stored while it makes calls.
	lastUseInterval = time.Minute
)

// checkedToken is an access token that the hub has confirmed, so that later calls need not wait for the hub.
type checkedToken struct {
	app     AppID
	expires time.Time
	// endpoint is the path of the resource that the token is bound to.
	endpoint string
	// noted is when the token's use was last passed on to be stored, in seconds since 1970.
	noted atomic.Int64
}

// cacheKey returns an access token's SHA-256. Unlike secret.Digest it allocates nothing,
// which keeps a call as cheap as one with a bearer token, although the token is longer.
func cacheKey(bearer string) [sha256.Size]byte {
	var buffer [128]byte
	return sha256.Sum256(append(buffer[:0], bearer...))
}

// IsAccessToken reports whether a bearer token has the form of an app's.
func IsAccessToken(bearer string) bool { return strings.HasPrefix(bearer, accessPrefix) }

// Identify returns the app that holds an access token, for a request to a path. A token works only at the MCP
// endpoint that it was issued for, and those below it. The error is ErrInvalidToken, unless the hub fails.
func (s *AppStore) Identify(ctx context.Context, bearer, path string) (Principal, error) {
	digest := cacheKey(bearer)
	s.mu.RLock()
	token := s.checked[digest]
	s.mu.RUnlock()
	if token == nil {
		var err error
		if token, err = s.check(ctx, bearer); err != nil {
			return Principal{}, err
		}
	}
	now := s.tokens.now()
	holder, connected := s.tokens.holder(token.app)
	below, covered := strings.CutPrefix(path, token.endpoint)
	if !connected || !now.Before(token.expires) || !covered || below != "" && below[0] != '/' {
		return Principal{}, ErrInvalidToken
	}
	if noted := token.noted.Load(); now.Sub(time.Unix(noted, 0)) >= lastUseInterval && token.noted.CompareAndSwap(noted, now.Unix()) {
		select {
		case s.used <- token.app:
		default: // The hub is behind, and a call must not wait for it.
		}
	}
	return holder, nil
}

// check looks an access token up on the hub, and remembers it.
func (s *AppStore) check(ctx context.Context, bearer string) (*checkedToken, error) {
	id, expires, err := s.findAccessToken(ctx, bearer)
	if err != nil {
		return nil, err
	}
	holder, err := s.tokens.currentHolder(ctx, id)
	if err != nil {
		return nil, err
	}
	endpoint, issuedHere := strings.CutPrefix(holder.App.Resource, s.publicURL+"/")
	if !issuedHere {
		return nil, ErrInvalidToken
	}
	token, now := &checkedToken{app: id, expires: expires, endpoint: "/" + endpoint}, s.tokens.now()
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.checked, func(_ [sha256.Size]byte, t *checkedToken) bool { return !now.Before(t.expires) })
	if len(s.checked) >= maxCheckedTokens {
		clear(s.checked)
	}
	s.checked[cacheKey(bearer)] = token
	return token, nil
}

func (s *AppStore) findAccessToken(ctx context.Context, bearer string) (id AppID, expires time.Time, err error) {
	id, ok := secondPart(bearer, accessPrefix)
	if !ok || !secret.IsDigest(id) { // The id is a key in the bucket, so it must be a digest.
		return "", expires, ErrInvalidToken
	}
	state, err := s.readState(ctx, id)
	if err != nil {
		return "", expires, err
	}
	digest := secret.Digest(bearer)
	for _, token := range state.AccessTokens {
		if token.SHA256 == digest && s.tokens.now().Before(token.Expires) {
			return id, token.Expires, nil
		}
	}
	return "", expires, ErrInvalidToken
}

func (s *AppStore) readState(ctx context.Context, id AppID) (appState, error) {
	if !s.tokens.conn.IsConnected() {
		return appState{}, nats.ErrDisconnected
	}
	state, err := s.states.Get(ctx, id)
	if isUnusable(err) {
		err = ErrInvalidToken
	}
	return state.Value, err
}

// Run stores the apps' last use, until ctx ends.
func (s *AppStore) Run(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case id := <-s.used:
			_, err := s.states.Update(ctx, id, func(state *appState, found bool) error {
				if !found {
					return hubstore.ErrUnchanged
				}
				state.LastUsed = s.tokens.now().UTC().Truncate(time.Second)
				return nil
			})
			if err != nil {
				s.tokens.log.Debug("cannot store an app's last use", "error", err)
			}
		}
	}
}
