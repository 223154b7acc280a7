package oauth

import (
	"cmp"
	"context"
	"crypto/rand"
	"net/url"
	"reflect"
	"regexp"
	"strings"
	"time"

	"github.com/waygate/waygate/internal/admin"
	"github.com/waygate/waygate/internal/lists"
	"github.com/waygate/waygate/internal/secret"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mcp-front/internal/access"
)

const (
	pendingConsentVersion = 1
	codeLifetime          = 5 * time.Minute
	// maxCodes is how many times one consent form may be sent before its first code stops working.
	maxCodes = 4
)

// ErrAlreadyConnected is the error for a consent form that is sent again after the app has used its code.
var ErrAlreadyConnected = proto.Errorf(proto.Conflict, "The app has already been connected. You can go back to it.")

// challengePattern matches a PKCE challenge of the method S256, which is a SHA-256 in unpadded
// base64url.
var challengePattern = regexp.MustCompile(`^[\w-]{43}$`)

// Request is an authorization request, whose app and redirect URI have been checked.
type Request struct {
	// App describes who asks, and for which endpoint.
	App admin.App
	// Game is set if the app asks for one game's endpoint.
	Game string
	// DocumentHost is the host that publishes the app's metadata. It is empty for an app that has registered itself.
	DocumentHost string

	issuer, clientID, redirectURI, state, challenge string
	refusal                                         *protocolError
}

// ParseRequest reads the query of the consent page. An error means that the browser must not be sent back to
// the app, and is written for the person. Without one, check Refused before you show the page.
func (s *Server) ParseRequest(ctx context.Context, rawQuery string) (Request, error) {
	query, err := url.ParseQuery(rawQuery)
	if err != nil || checkOnce(query) != nil {
		return Request{}, proto.Errorf(proto.InvalidArguments, "The app's request is malformed, or gives a parameter twice.")
	}
	req := Request{issuer: s.Issuer, clientID: query.Get("client_id"), redirectURI: query.Get("redirect_uri"), state: query.Get("state"), challenge: query.Get("code_challenge")}
	c, err := s.findClient(ctx, req.clientID)
	if err != nil {
		return Request{}, err
	}
	if req.redirectURI == "" && len(c.RedirectURIs) == 1 {
		req.redirectURI = c.RedirectURIs[0]
	}
	if !c.allows(req.redirectURI) {
		return Request{}, proto.Errorf(proto.InvalidArguments, "The app asks to send you to %.200q, which is not one of its redirect URIs.", req.redirectURI)
	}
	if isDocumentURL(req.clientID) {
		req.DocumentHost = hostOf(req.clientID)
	}
	req.App = admin.App{Name: cmp.Or(c.Name, hostOf(req.redirectURI)), Host: hostOf(req.redirectURI)}
	req.App.Resource, req.Game, req.refusal = s.parseResource(query.Get("resource"))
	switch {
	case query.Get("response_type") != responseTypeCode:
		req.refusal = refuse(unsupportedResponseType, "response_type must be code")
	case query.Get("code_challenge_method") != challengeS256 || !challengePattern.MatchString(req.challenge):
		req.refusal = refuse(invalidRequest, "PKCE is required: send a code_challenge, with the code_challenge_method S256")
	}
	return req, nil
}

func hostOf(checkedURL string) string {
	u, err := url.Parse(checkedURL)
	if err != nil {
		return ""
	}
	return strings.ToLower(u.Hostname())
}

// Refused returns the URL that tells the app what is wrong with its request, if anything is.
func (r Request) Refused() (redirect string, refused bool) {
	if r.refusal == nil {
		return "", false
	}
	return r.answer(url.Values{"error": {string(r.refusal.Code)}, "error_description": {r.refusal.Description}}), true
}

// Denied returns the URL that tells the app that the person has said no.
func (r Request) Denied() (redirect string) {
	return r.answer(url.Values{"error": {string(accessDenied)}})
}

// answer adds parameters to the redirect URI, and keeps its own query as it is.
func (r Request) answer(parameters url.Values) string {
	parameters.Set("iss", r.issuer)
	if r.state != "" {
		parameters.Set("state", r.state)
	}
	separator := "?"
	if strings.Contains(r.redirectURI, "?") {
		separator = "&"
	}
	return r.redirectURI + separator + parameters.Encode()
}

// Choice is what a person has chosen on the consent page.
type Choice struct {
	// FormID is a random value from the page, by which a second sending of the same form is recognised.
	FormID string
	Role   proto.Role
	// Games is empty for all that the person reaches.
	Games         []string
	ApproveWrites bool
}

// pendingConsent is a consent that waits for its app to collect it. There is one for each consent form, so a
// double tap connects one app. A code is the record's key and a secret, with a dot between.
type pendingConsent struct {
	Consent access.Consent `json:"consent"`
	// Signer is the name of the token that the person had signed in with.
	Signer      string    `json:"signer"`
	RedirectURI string    `json:"redirect_uri"`
	Challenge   string    `json:"challenge"`
	Expires     time.Time `json:"expires"`
	// Codes has the digest of the code from each sending of the form.
	Codes []string `json:"codes"`
	// UsedCode is the digest of the code that was exchanged, and App what it connected.
	UsedCode string       `json:"used_code,omitempty"`
	App      access.AppID `json:"app,omitempty"`
}

// Allow records a person's consent, and returns the URL that gives the app its code. Its errors are written for the person.
func (s *Server) Allow(ctx context.Context, req Request, signer access.Principal, choice Choice) (redirect string, err error) {
	if req.Game != "" {
		choice.Games = []string{req.Game}
	}
	req.App.Games = choice.Games
	consent, err := signer.Delegate(admin.Token{Name: label(req.App.Name), Role: choice.Role, ApproveWrites: choice.ApproveWrites, App: &req.App}, req.clientID)
	if err != nil {
		return "", err
	}
	key := secret.Digest(strings.Join([]string{consent.SignerSHA256, consent.ClientSHA256, req.redirectURI, req.challenge, choice.FormID}, "\n"))
	code := key + "." + rand.Text()
	_, err = s.codes.Update(ctx, key, func(pending *pendingConsent, _ bool) error {
		if pending.UsedCode != "" {
			return ErrAlreadyConnected
		}
		codes := pending.Codes
		if !reflect.DeepEqual(pending.Consent, consent) { // The person has gone back, and chosen otherwise.
			codes = nil
		}
		*pending = pendingConsent{
			Consent: consent, Signer: signer.Name, RedirectURI: req.redirectURI, Challenge: req.challenge,
			Expires: s.now().Add(codeLifetime).UTC(), Codes: lists.AppendCapped(codes, secret.Digest(code), maxCodes),
		}
		return nil
	})
	if err != nil {
		return "", err
	}
	return req.answer(url.Values{"code": {code}}), nil
}
