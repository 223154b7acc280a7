package oauth

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/waygate/waygate/internal/bus/hubstore"
	"github.com/waygate/waygate/internal/secret"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mcp-front/internal/access"
	"github.com/waygate/waygate/services/mcp-front/internal/audit"
)

// readForm returns the parameters of a token or revocation request, with client_id set.
func readForm(r *http.Request) (url.Values, error) {
	if r.ParseForm() != nil || len(r.PostForm) == 0 {
		return nil, refuse(invalidRequest, "the body must be application/x-www-form-urlencoded, of at most %d KiB", maxBodyBytes>>10)
	}
	if refusal := checkOnce(r.PostForm); refusal != nil {
		return nil, refusal
	}
	// Some libraries send the id as the user of basic authentication, even without a secret.
	if user, _, ok := r.BasicAuth(); ok && r.PostForm.Get("client_id") == "" {
		id, _ := url.QueryUnescape(user) // A malformed one counts as missing.
		r.PostForm.Set("client_id", id)
	}
	if r.PostForm.Get("client_id") == "" {
		return nil, refuse(invalidClient, "client_id is missing")
	}
	return r.PostForm, nil
}

// token answers a token request.
func (s *Server) token(r *http.Request) (any, error) {
	form, err := readForm(r)
	if err != nil {
		return nil, err
	}
	// A client that hangs up must not leave a code used and its app not yet stored. Each request to the hub has its own time limit.
	ctx := context.WithoutCancel(r.Context())
	var issued access.Issued
	switch form.Get("grant_type") {
	case grantCode:
		issued, err = s.exchangeCode(ctx, form)
	case grantRefresh:
		issued, err = s.refresh(ctx, form)
	default:
		err = refuse(unsupportedGrantType, "grant_type must be %s or %s", grantCode, grantRefresh)
	}
	if errors.Is(err, access.ErrInvalidToken) {
		err = s.deadGrant(form.Get("client_id"))
	}
	if err != nil {
		return nil, err
	}
	var scopes []string
	for _, role := range RolesWithin(issued.Holder.Role) {
		scopes = append(scopes, string(role))
	}
	return struct {
		AccessToken  string `json:"access_token"`
		TokenType    string `json:"token_type"`
		ExpiresIn    int    `json:"expires_in"`
		RefreshToken string `json:"refresh_token"`
		Scope        string `json:"scope"`
	}{issued.AccessToken, "Bearer", int(issued.ExpiresIn.Seconds()), issued.RefreshToken, strings.Join(scopes, " ")}, nil
}

// deadGrant returns the error for a code or a refresh token that does not work. An app that would
// be turned away at the consent page too is told so, and then registers again by itself.
func (s *Server) deadGrant(clientID string) error {
	if _, registered := s.registeredClient(clientID); !registered && !isDocumentURL(clientID) {
		return refuse(invalidClient, "the client is unknown, or its registration has expired: register again")
	}
	return refuse(invalidGrant, "the code or refresh token is wrong, has expired or was revoked: ask for authorization again")
}

func (s *Server) exchangeCode(ctx context.Context, form url.Values) (issued access.Issued, err error) {
	key, _, _ := strings.Cut(form.Get("code"), ".")
	if !secret.IsDigest(key) { // The key goes to the bucket, so it must be a digest.
		return issued, access.ErrInvalidToken
	}
	appSecret, id := access.NewAppSecret()
	code := secret.Digest(form.Get("code"))
	pending, err := s.codes.Update(ctx, key, func(pending *pendingConsent, _ bool) error {
		if !slices.Contains(pending.Codes, code) || pending.Consent.ClientSHA256 != secret.Digest(form.Get("client_id")) {
			return access.ErrInvalidToken
		}
		if err := s.checkExchange(*pending, form); err != nil {
			return err
		}
		if pending.UsedCode != "" {
			return hubstore.ErrUnchanged
		}
		pending.UsedCode, pending.App = code, id
		return nil
	})
	if err != nil {
		return issued, err
	}
	if pending.App != id {
		// The app is revoked if the same code is used twice, since it may have been stolen. Another
		// code from the same form only means a double tap.
		if pending.UsedCode == code {
			err = s.disconnect(ctx, pending.App, "its authorization code was used twice")
		}
		return issued, cmp.Or[error](err, refuse(invalidGrant, "the code has been used"))
	}

	token := pending.Consent.Token
	signer := proto.Principal{Caller: pending.Signer, Role: token.Role, Owner: token.Owner}
	issued, err = audit.Do(ctx, s.Audit, audit.Change(signer, "app connect", token), func() (access.Issued, error) {
		return s.Apps.Connect(ctx, pending.Consent, appSecret)
	})
	if err != nil && proto.CodeOf(err) == proto.TooLarge {
		return issued, refuse(invalidGrant, "%v", err)
	}
	return issued, err
}

// checkExchange compares a token request with the authorization request that its code came from.
func (s *Server) checkExchange(pending pendingConsent, form url.Values) error {
	sum := sha256.Sum256([]byte(form.Get("code_verifier")))
	if form.Get("code_verifier") == "" || base64.RawURLEncoding.EncodeToString(sum[:]) != pending.Challenge {
		return refuse(invalidGrant, "code_verifier does not match the code_challenge")
	}
	// OAuth 2.1 lets a client leave this out, since PKCE binds the code to it.
	if given := form.Get("redirect_uri"); given != "" && given != pending.RedirectURI {
		return refuse(invalidGrant, "redirect_uri is not the one that the code was sent to")
	}
	return s.checkResource(form.Get("resource"), pending.Consent.Token.App.Resource)
}

// checkResource refuses a token request that names another resource than the person has granted.
func (s *Server) checkResource(asked, granted string) error {
	if canonical, _, _ := s.parseResource(asked); asked != "" && canonical != granted {
		return refuse(invalidTarget, "the grant is for the resource %s", granted)
	}
	return nil
}

func (s *Server) refresh(ctx context.Context, form url.Values) (access.Issued, error) {
	token := form.Get("refresh_token")
	holder, id, err := s.Apps.Holder(ctx, token, form.Get("client_id"))
	if err != nil {
		return access.Issued{}, err
	}
	if !strings.HasPrefix(holder.App.Resource, s.Issuer+"/") { // WAYGATE_PUBLIC_URL has changed.
		return access.Issued{}, access.ErrInvalidToken
	}
	if err := s.checkResource(form.Get("resource"), holder.App.Resource); err != nil {
		return access.Issued{}, err
	}
	issued, err := s.Apps.Refresh(ctx, token)
	if errors.Is(err, access.ErrReused) {
		err = cmp.Or(s.disconnect(ctx, id, err.Error()), access.ErrInvalidToken)
	}
	issued.Holder = holder
	return issued, err
}

// revoke answers a revocation request (RFC 7009). Either kind of token disconnects the whole app, and an unknown one is no error.
func (s *Server) revoke(r *http.Request) (any, error) {
	form, err := readForm(r)
	if err != nil {
		return nil, err
	}
	ctx := context.WithoutCancel(r.Context())
	_, id, err := s.Apps.Holder(ctx, form.Get("token"), form.Get("client_id"))
	switch {
	case errors.Is(err, access.ErrInvalidToken):
		return struct{}{}, nil
	case err != nil:
		return nil, err
	default:
		return struct{}{}, s.disconnect(ctx, id, "the app asked for it")
	}
}

// disconnect revokes an app if it is still connected, and records why.
func (s *Server) disconnect(ctx context.Context, id access.AppID, reason string) error {
	app, err := s.Apps.Disconnect(ctx, id)
	if errors.Is(err, access.ErrInvalidToken) {
		return nil
	}
	entry := audit.Change(app.ForSpokes(), "app revoke", app.Token)
	entry.Detail = reason
	s.Audit.Done(ctx, entry, err)
	return err
}
