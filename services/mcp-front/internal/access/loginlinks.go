package access

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/waygate/waygate/internal/admin"
	"github.com/waygate/waygate/internal/bus/hubstore"
	"github.com/waygate/waygate/internal/secret"
	"github.com/waygate/waygate/proto"
)

const (
	loginLinkVersion  = 1
	loginLinkLifetime = 10 * time.Minute
)

// ErrDeadLink is the error for a login link that is unknown, has expired or was used.
var ErrDeadLink = proto.Errorf(proto.NotFound, "This link has expired or has been used. Get a new one with `waygate login`, where Waygate runs.")

// loginLink is stored under the digest of the link's code. Using the link makes a token that nobody has
// the secret of. The browser's session rests on that token, so it is listed and revoked like any other.
type loginLink struct {
	Token   storedToken `json:"token"`
	Expires time.Time   `json:"expires"`
	// UsedBy is the digest of the id of the form that used the link. Only that form may be sent again.
	UsedBy string `json:"used_by,omitempty"`
	// Made is true once the token has been stored.
	Made bool `json:"made,omitempty"`
}

func (s SessionStore) links() hubstore.Records[loginLink] {
	return hubstore.Records[loginLink]{
		Bucket: s.Bucket, Prefix: "login.", Version: loginLinkVersion, Now: s.Tokens.now,
		Expires: func(link loginLink) time.Time { return link.Expires },
	}
}

// CreateLink returns the code of a one-time link that signs a browser in. The token says what
// the browser may do, and its Name is the person's.
func (s SessionStore) CreateLink(ctx context.Context, token admin.Token) (admin.LoginLink, error) {
	if err := checkToken(token, s.Tokens.games); err != nil {
		return admin.LoginLink{}, proto.Errorf(proto.InvalidArguments, "%w", err)
	}
	if s.Tokens.Open() {
		return admin.LoginLink{}, proto.Errorf(proto.NotConfigured, "this Waygate answers only its own machine, which needs no sign-in: set WAYGATE_PUBLIC_URL, and restart it")
	}
	token.Person = token.Name
	made := admin.LoginLink{Code: rand.Text(), Expires: s.Tokens.now().Add(loginLinkLifetime).UTC()}
	link := loginLink{Token: storedToken{Token: token, SHA256: secret.Digest(rand.Text())}, Expires: made.Expires}
	_, err := s.links().Write(ctx, secret.Digest(made.Code), link, 0)
	return made, err
}

// FindLink returns what a link would grant, or ErrDeadLink. It does not use the link up.
func (s SessionStore) FindLink(ctx context.Context, code string) (admin.Token, error) {
	link, err := s.links().Get(ctx, secret.Digest(code))
	if isUnusable(err) || link.Value.UsedBy != "" {
		return admin.Token{}, ErrDeadLink
	}
	return link.Value.Token.Token, err
}

// UseLink returns a new session for a link, or ErrDeadLink. formID is a random value from the page
// that was shown. A double tap sends it twice, and a browser keeps only the second answer.
func (s SessionStore) UseLink(ctx context.Context, code, formID, device string) (Session, error) {
	key, form := secret.Digest(code), secret.Digest(formID)
	link, err := s.links().Update(ctx, key, func(link *loginLink, found bool) error {
		if !found || formID == "" || link.UsedBy != "" && link.UsedBy != form {
			return ErrDeadLink
		}
		link.UsedBy, link.Token.Device = form, device
		return nil
	})
	if err == nil && !link.Made {
		link.Made, link.Token.Expires = true, s.Tokens.now().Add(SessionLifetime).UTC().Truncate(time.Second)
		err = s.Tokens.update(ctx, func(list *tokenList) error { return list.addFor("browser", link.Token, s.Tokens.now()) })
		if err == nil {
			err = s.links().Put(ctx, key, link)
		}
	}
	if err != nil {
		return Session{}, err
	}
	holder, err := s.Tokens.currentHolder(ctx, link.Token.SHA256)
	if errors.Is(err, ErrInvalidToken) {
		return Session{}, ErrDeadLink
	}
	return Session{holder}, err
}

// EndSignIn removes the token that a login link made for a session. The apps that were connected with it stay.
// It does nothing for a session that was made with a bearer token.
func (s SessionStore) EndSignIn(ctx context.Context, session Session) error {
	if session.IsBearer() {
		return nil
	}
	_, err := s.Tokens.remove(ctx, withDigest(session.digest))
	return err
}
