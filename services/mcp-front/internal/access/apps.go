package access

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/waygate/waygate/internal/admin"
	"github.com/waygate/waygate/internal/bus/hubstore"
	"github.com/waygate/waygate/internal/secret"
	"github.com/waygate/waygate/proto"
)

const (
	appStateVersion = 1
	// appIdleLifetime is how long a connected app lasts without a refresh.
	appIdleLifetime = 30 * 24 * time.Hour
	// maxAppsPerPerson keeps one person from using up the tokens of all. An owner
	// counts as one person, however many tokens and sign-ins they have.
	maxAppsPerPerson = 50
	// connectTime is the longest that a front takes from storing an app's state to storing its token.
	connectTime = time.Minute
)

// AppStore keeps the apps that people have connected through OAuth. It is safe for concurrent use.
//
// A connected app is a token in the TokenStore, so it is listed, revoked and backed up like any other.
// Its refresh and access tokens change every hour, so their digests are in a record of their own.
// Losing that record only makes the app connect again.
type AppStore struct {
	tokens    *TokenStore
	states    hubstore.Records[appState]
	publicURL string

	// used carries the digests of the apps whose last use is due to be stored.
	used chan string

	mu sync.RWMutex
	// checked has the access tokens that this front has looked up, by cacheKey.
	checked map[[sha256.Size]byte]*checkedToken
}

// appState is stored under the digest of the app's token.
type appState struct {
	RefreshSHA256 string `json:"refresh_sha256"`
	// Rotations has the latest refreshes, oldest first.
	Rotations    []rotation    `json:"rotations,omitempty"`
	AccessTokens []accessToken `json:"access_tokens"`
	LastUsed     time.Time     `json:"last_used,omitzero"`
	Expires      time.Time     `json:"expires"`
}

// NewAppStore returns a store that keeps the apps' state in bucket. Without
// a publicURL it accepts no access token, and still lists the apps.
func NewAppStore(tokens *TokenStore, bucket jetstream.KeyValue, publicURL string) *AppStore {
	return &AppStore{
		tokens: tokens, publicURL: publicURL, used: make(chan string, 256), checked: map[[sha256.Size]byte]*checkedToken{},
		states: hubstore.Records[appState]{
			Conn: tokens.conn, Bucket: bucket, Prefix: "app.", Version: appStateVersion,
			Now: func() time.Time { return tokens.now() }, Expires: func(state appState) time.Time { return state.Expires },
		},
	}
}

// Consent is what a person has agreed to give an app.
type Consent struct {
	// Token is what the app may do. Its Name is a short form of the app's own.
	Token admin.Token `json:"token"`
	// SignerSHA256 is the digest of the token that the person had signed in with.
	SignerSHA256 string `json:"signer_sha256"`
	// ClientSHA256 is the digest of the app's client id.
	ClientSHA256 string `json:"client_sha256"`
}

// Delegate returns p's consent to give an app a role in asked.App.Games, or in all that p reaches
// if that is empty. The app gets every limit that p has. Asking for more is a Forbidden error.
func (p Principal) Delegate(asked admin.Token, clientID string) (Consent, error) {
	if p.digest == "" || p.App != nil {
		return Consent{}, proto.Errorf(proto.Forbidden, "Only someone who has signed in can connect an app. Get a link with `waygate login`.")
	}
	if _, err := proto.ParseRole(string(asked.Role)); err != nil {
		return Consent{}, proto.Errorf(proto.InvalidArguments, "%w", err)
	}
	if !p.Role.Allows(asked.Role) {
		return Consent{}, proto.Errorf(proto.Forbidden, "You have the role %s, so you cannot give an app the role %s.", p.Role, asked.Role)
	}
	app, token := *asked.App, p.Token
	for _, game := range app.Games {
		if err := p.Check(game, "", proto.Read); err != nil {
			return Consent{}, err
		}
	}
	if len(app.Games) == 1 {
		token.Game, app.Games = app.Games[0], nil
	}
	token.Name, token.Role, token.App, token.Created, token.Device = asked.Name, asked.Role, &app, time.Time{}, ""
	token.ApproveWrites = (p.ApproveWrites || asked.ApproveWrites) && asked.Role != proto.Read
	if token.Person = p.person(); !p.IsBearer() {
		token.Expires = time.Time{} // An app outlasts the browser's sign-in, though not a token's own expiry.
	}
	return Consent{Token: token, SignerSHA256: p.digest, ClientSHA256: secret.Digest(clientID)}, nil
}

// AppID identifies a connected app. It is the digest of its token, and no secret.
type AppID = string

// NewAppSecret returns the secret for an app that is about to connect, and the id that it will have.
func NewAppSecret() (string, AppID) {
	appSecret := rand.Text()
	return appSecret, secret.Digest(appSecret)
}

// Connect stores an app, and returns its first tokens. It fails with
// ErrInvalidToken if the person who consented has lost access since.
func (s *AppStore) Connect(ctx context.Context, consent Consent, appSecret string) (Issued, error) {
	id, now := secret.Digest(appSecret), s.tokens.now()
	var state appState
	issued := state.issue(deriveTokens(appSecret, "", rand.Text()), now)
	if _, err := s.states.Write(ctx, id, state, 0); err != nil {
		return Issued{}, err
	}
	states, err := s.states.Changes(ctx, 0)
	if err != nil {
		return Issued{}, err
	}
	token := storedToken{consent.Token, id, consent.SignerSHA256, consent.ClientSHA256}
	err = s.tokens.update(ctx, func(list *tokenList) error {
		list.removeLapsedApps(states, now)
		return list.addApp(token, now)
	})
	if err == nil || proto.CodeOf(err) == proto.TooLarge { // In both cases this front has just read the tokens.
		s.removeUnusedStates(ctx, states, now)
	}
	if err != nil {
		return Issued{}, err
	}
	issued.Holder, err = s.tokens.currentHolder(ctx, id)
	return issued, err
}

// removeLapsedApps removes the apps whose state has expired or was lost. It keeps
// one that has just connected, because states may have been read before that.
func (l *tokenList) removeLapsedApps(states []hubstore.Change[appState], now time.Time) {
	hasState := map[AppID]bool{}
	for _, state := range states {
		hasState[state.Key] = !errors.Is(state.Err, hubstore.ErrNotFound)
	}
	l.Tokens = slices.DeleteFunc(l.Tokens, func(t storedToken) bool {
		return t.App != nil && !hasState[t.SHA256] && now.Sub(t.Created) > connectTime
	})
}

// addApp adds an app, unless its person has lost access or has too many.
func (l *tokenList) addApp(app storedToken, now time.Time) error {
	if !slices.ContainsFunc(l.Tokens, func(t storedToken) bool { return t.SHA256 == app.SignerSHA256 && !t.Expired(now) }) {
		return ErrInvalidToken
	}
	connected := 0
	for _, t := range l.Tokens {
		samePerson := t.SignerSHA256 == app.SignerSHA256 || app.Owner != "" && t.Owner == app.Owner
		if t.App != nil && samePerson && !t.Expired(now) {
			connected++
		}
	}
	if connected >= maxAppsPerPerson {
		return proto.Errorf(proto.TooLarge, "you have connected %d apps, which is the limit: revoke some on Waygate's status page", connected)
	}
	return l.addFor(app.Name, app, now)
}

// removeUnusedStates frees the room of the apps that were revoked or refused. Someone who
// connects and revokes apps in a loop could otherwise push out the state of everyone else's.
func (s *AppStore) removeUnusedStates(ctx context.Context, states []hubstore.Change[appState], now time.Time) {
	unused := slices.DeleteFunc(states, func(state hubstore.Change[appState]) bool {
		_, connected := s.tokens.holder(state.Key)
		lastIssue := state.Value.Expires.Add(-appIdleLifetime)
		return state.Err != nil || connected || now.Sub(lastIssue) <= connectTime
	})
	if err := s.states.Purge(ctx, unused); err != nil {
		s.tokens.log.Warn("cannot remove the records of revoked apps", "error", err)
	}
}

// Disconnect revokes an app, and returns what it was. The error is ErrInvalidToken if there is no such app.
func (s *AppStore) Disconnect(ctx context.Context, id AppID) (Principal, error) {
	holder, err := s.tokens.currentHolder(ctx, id)
	if err == nil {
		_, err = s.tokens.remove(ctx, withDigest(id))
	}
	return holder, err
}

// HasClient reports whether a connected app has a client id.
func (s *AppStore) HasClient(clientID string) bool {
	digest := secret.Digest(clientID)
	return len(s.tokens.holders(func(p Principal) bool { return p.clientDigest == digest })) > 0
}

// ListTokens returns every token, oldest first, with each app's last use. An app that has lapsed shows as expired.
func (s *AppStore) ListTokens(ctx context.Context) ([]admin.Token, error) {
	list, err := s.tokens.read(ctx)
	if err != nil {
		return nil, err
	}
	tokens := make([]admin.Token, len(list.Tokens))
	for i, stored := range list.Tokens {
		if tokens[i], err = s.withState(ctx, stored.Token, stored.SHA256); err != nil {
			return nil, err
		}
		if signer := slices.IndexFunc(list.Tokens, withDigest(stored.SignerSHA256)); signer >= 0 {
			tokens[i].App.ConnectedBy = list.Tokens[signer].Name
		}
	}
	return tokens, nil
}

// ManagedBy returns the working apps that a visitor may see and revoke, oldest first, with their last use.
func (s *AppStore) ManagedBy(ctx context.Context, visitor Principal) (apps []admin.Token, err error) {
	for _, app := range s.tokens.holders(visitor.manages) {
		token, err := s.withState(ctx, app.Token, app.digest)
		if err != nil {
			return nil, err
		}
		if !token.Expired(s.tokens.now()) {
			apps = append(apps, token)
		}
	}
	return apps, nil
}

// FindManaged returns the id of the app with a name, if the visitor may revoke it.
func (s *AppStore) FindManaged(visitor Principal, name string) (AppID, bool) {
	found := s.tokens.holders(func(app Principal) bool { return app.Name == name && visitor.manages(app) })
	if len(found) == 0 {
		return "", false
	}
	return found[0].digest, true
}

// person returns the name that p's apps have after their @.
func (p Principal) person() string { return cmp.Or(p.Person, p.Name) }

// manages reports whether p may see and revoke an app. Apart from the apps that p has connected, an admin
// of everything manages all, and anyone else those of their own that have no more access than p has.
func (p Principal) manages(app Principal) bool {
	switch {
	case app.App == nil:
		return false
	case app.signerDigest == p.digest:
		return true
	case p.ApproveWrites: // Revoking would be a write that nobody has approved.
		return false
	case p.Role == proto.Admin && p.Game == "":
		return true
	}
	// The default name proves nothing, because a guest's link may have it too.
	isOwn := p.Owner == app.Owner && (p.Owner != "" || p.person() == app.Person && app.Person != admin.DefaultPerson)
	return isOwn && p.Role.Allows(app.Role) && (p.Game == "" || p.Game == app.Game) && (p.Instance == "" || p.Instance == app.Instance)
}

func (s *AppStore) withState(ctx context.Context, token admin.Token, id AppID) (admin.Token, error) {
	if token.App == nil {
		return token, nil
	}
	state, err := s.states.Get(ctx, id)
	if errors.Is(err, hubstore.ErrNotFound) {
		token.Expires = token.Created
	} else if err != nil && !isUnusable(err) {
		return token, err
	}
	app := *token.App
	app.LastUsed, token.App = state.Value.LastUsed, &app
	return token, nil
}
