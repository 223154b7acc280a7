package access

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/waygate/waygate/internal/bus/hubstore"
	"github.com/waygate/waygate/internal/lists"
	"github.com/waygate/waygate/internal/secret"
)

// A refresh token is wgr_<the app's secret>_<its own part>, and an access token wga_<the app's id>_<its own part>.
// The app's secret shows that an old refresh token was really issued, though only the newest one is stored.
const (
	refreshPrefix = "wgr_"
	accessPrefix  = "wga_"

	accessLifetime = time.Hour
	// refreshGrace is how long a replaced refresh token is still answered. Claude Code's
	// processes share one token, and claude.ai repeats a refresh for over a minute.
	refreshGrace = 2 * time.Minute
	// maxRemembered caps an app's rotations, and its access tokens.
	maxRemembered = 32
)

var (
	// ErrInvalidToken is the error for a token that is unknown, has expired or was revoked.
	ErrInvalidToken = errors.New("the token is wrong, has expired or was revoked")
	// ErrReused is the error for a refresh token that was replaced longer ago than the grace period.
	// Two parties have then held the app's tokens, and nothing shows which is the thief.
	ErrReused = errors.New("the refresh token had been replaced, so it may have been stolen")
)

// Issued is an app's new pair of tokens.
type Issued struct {
	AccessToken, RefreshToken string
	// ExpiresIn is how long the access token has left.
	ExpiresIn time.Duration
	Holder    Principal
}

// rotation is one refresh. The new tokens follow from the replaced one and Salt, so whoever
// repeats a refresh gets the same answer, although no token is stored.
type rotation struct {
	ReplacedSHA256 string    `json:"replaced_sha256"`
	Salt           string    `json:"salt"`
	At             time.Time `json:"at"`
}

type accessToken struct {
	SHA256  string    `json:"sha256"`
	Expires time.Time `json:"expires"`
}

func deriveTokens(appSecret, replaced, salt string) Issued {
	part := func(purpose string) string { return secret.Digest(purpose + salt + replaced)[:32] }
	return Issued{
		RefreshToken: refreshPrefix + appSecret + "_" + part("refresh"),
		AccessToken:  accessPrefix + secret.Digest(appSecret) + "_" + part("access"),
	}
}

// issue makes a pair of tokens the app's newest. Earlier access tokens work until they expire.
func (s *appState) issue(tokens Issued, now time.Time) Issued {
	s.RefreshSHA256, s.Expires = secret.Digest(tokens.RefreshToken), now.Add(appIdleLifetime).UTC()
	s.AccessTokens = slices.DeleteFunc(s.AccessTokens, func(t accessToken) bool { return !now.Before(t.Expires) })
	s.AccessTokens = lists.AppendCapped(s.AccessTokens, accessToken{secret.Digest(tokens.AccessToken), now.Add(accessLifetime).UTC()}, maxRemembered)
	tokens.ExpiresIn = accessLifetime
	return tokens
}

// repeat returns the newest tokens, if presented was replaced within the grace period.
func (s *appState) repeat(appSecret, presented string, now time.Time) (tokens Issued, ok bool) {
	tokens.RefreshToken = presented
	for _, r := range s.Rotations {
		if r.ReplacedSHA256 == secret.Digest(tokens.RefreshToken) && now.Sub(r.At) <= refreshGrace {
			tokens = deriveTokens(appSecret, tokens.RefreshToken, r.Salt)
			tokens.ExpiresIn = accessLifetime - now.Sub(r.At)
		}
	}
	return tokens, secret.Digest(tokens.RefreshToken) == s.RefreshSHA256
}

// secondPart returns what stands between a token's prefix and its own part.
func secondPart(token, prefix string) (string, bool) {
	rest, hasPrefix := strings.CutPrefix(token, prefix)
	part, _, hasOwnPart := strings.Cut(rest, "_")
	return part, hasPrefix && hasOwnPart
}

// Holder returns the app that a refresh token or a working access token was issued to, or ErrInvalidToken.
// The refresh token may be an old one. The app must have the client id given.
func (s *AppStore) Holder(ctx context.Context, token, clientID string) (holder Principal, id AppID, err error) {
	if appSecret, ok := secondPart(token, refreshPrefix); ok {
		id = secret.Digest(appSecret)
		_, err = s.readState(ctx, id)
	} else {
		id, _, err = s.findAccessToken(ctx, token)
	}
	if err == nil {
		holder, err = s.tokens.currentHolder(ctx, id)
	}
	if err == nil && holder.clientDigest != secret.Digest(clientID) {
		return Principal{}, "", ErrInvalidToken
	}
	return holder, id, err
}

// Refresh exchanges a refresh token for new tokens. Call Holder first, which checks that the
// app is still connected. The error is ErrInvalidToken or ErrReused, unless the hub fails.
func (s *AppStore) Refresh(ctx context.Context, refreshToken string) (issued Issued, err error) {
	appSecret, ok := secondPart(refreshToken, refreshPrefix)
	if !ok {
		return Issued{}, ErrInvalidToken
	}
	_, err = s.states.Update(ctx, secret.Digest(appSecret), func(state *appState, found bool) error {
		now, presented := s.tokens.now(), secret.Digest(refreshToken)
		if !found {
			return ErrInvalidToken
		}
		if presented != state.RefreshSHA256 {
			if issued, ok = state.repeat(appSecret, refreshToken, now); !ok {
				return ErrReused
			}
			return hubstore.ErrUnchanged
		}
		latest := rotation{ReplacedSHA256: presented, Salt: rand.Text(), At: now.UTC()}
		state.Rotations = lists.AppendCapped(slices.DeleteFunc(state.Rotations, func(r rotation) bool { return now.Sub(r.At) > refreshGrace }), latest, maxRemembered)
		issued = state.issue(deriveTokens(appSecret, refreshToken, latest.Salt), now)
		return nil
	})
	if err != nil {
		return Issued{}, err
	}
	return issued, nil
}
