package discord

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"io"
	"mime"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/waygate/waygate/internal/web"
)

// grant is what a user agreed to.
type grant struct {
	user      User
	scopes    []string
	challenge string
}

var (
	validChallenge = regexp.MustCompile(`^[\w-]{43}$`)
	validVerifier  = regexp.MustCompile(`^[\w.~-]{43,128}$`)
)

const consentPage = `<!DOCTYPE html><title>Discord stand-in</title><link rel="icon" href="data:,">
<form method="post">
<button id="cancel" name="answer" value="cancel">Cancel</button>
<button id="authorize" name="answer" value="authorize">Authorize</button>
</form>`

// flaw returns what is wrong with a request for authorization, or "".
func (s *Server) flaw(query url.Values) string {
	scopes := strings.Fields(query.Get("scope"))
	unknown := func(scope string) bool { return scope != "identify" && scope != "guilds" }
	switch {
	case query.Get("client_id") != s.app.ClientID:
		return "Unknown Application"
	case query.Get("redirect_uri") != s.app.RedirectURI:
		return "Invalid OAuth2 redirect_uri"
	case query.Get("response_type") != "code":
		return "Invalid response_type"
	case len(scopes) == 0 || slices.ContainsFunc(scopes, unknown):
		return "Invalid scope"
	case query.Get("state") == "":
		return "Missing state"
	case query.Get("code_challenge_method") != "S256" || !validChallenge.MatchString(query.Get("code_challenge")):
		return "Invalid code_challenge"
	}
	return ""
}

func (s *Server) askConsent(w http.ResponseWriter, r *http.Request) {
	if flaw := s.flaw(r.URL.Query()); flaw != "" {
		http.Error(w, flaw, http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_, _ = io.WriteString(w, consentPage) // This fails only if the client has gone.
}

func (s *Server) takeConsent(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	if flaw := s.flaw(query); flaw != "" {
		http.Error(w, flaw, http.StatusBadRequest)
		return
	}
	answer := url.Values{"state": {query.Get("state")}}
	if r.PostFormValue("answer") == "authorize" {
		code := rand.Text()
		s.scopes = strings.Fields(query.Get("scope"))
		s.codes[code] = grant{user: s.user, scopes: s.scopes, challenge: query.Get("code_challenge")}
		answer.Set("code", code)
	} else {
		answer.Set("error", "access_denied")
		answer.Set("error_description", "The resource owner or authorization server denied the request")
	}
	http.Redirect(w, r, s.app.RedirectURI+"?"+answer.Encode(), http.StatusSeeOther)
}

type oauthError struct {
	Error       string `json:"error"`
	Description string `json:"error_description,omitempty"`
}

type tokenReply struct {
	AccessToken  string `json:"access_token"`
	TokenType    string `json:"token_type"`
	ExpiresIn    int    `json:"expires_in"`
	RefreshToken string `json:"refresh_token"`
	Scope        string `json:"scope"`
}

// admitClient reports whether a request is a form with the application's credentials. If not, it
// writes an error response.
func (s *Server) admitClient(w http.ResponseWriter, r *http.Request) bool {
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != "application/x-www-form-urlencoded" {
		web.WriteJSON(w, http.StatusBadRequest, oauthError{Error: "invalid_request"})
		return false
	}
	id, secret, basic := r.BasicAuth()
	if !basic {
		id, secret = r.PostFormValue("client_id"), r.PostFormValue("client_secret")
	}
	if id != s.app.ClientID || secret != s.app.ClientSecret {
		web.WriteJSON(w, http.StatusUnauthorized, oauthError{Error: "invalid_client"})
		return false
	}
	return true
}

func (s *Server) exchange(w http.ResponseWriter, r *http.Request) {
	if !s.admitClient(w, r) {
		return
	}
	code, verifier := r.PostFormValue("code"), r.PostFormValue("code_verifier")
	granted, known := s.codes[code]
	delete(s.codes, code)
	digest := sha256.Sum256([]byte(verifier))
	switch {
	case r.PostFormValue("grant_type") == "refresh_token":
		s.refresh(w, r.PostFormValue("refresh_token"))
	case r.PostFormValue("grant_type") != "authorization_code":
		web.WriteJSON(w, http.StatusBadRequest, oauthError{Error: "unsupported_grant_type"})
	case !known:
		web.WriteJSON(w, http.StatusBadRequest, oauthError{"invalid_grant", `Invalid "code" in request.`})
	case r.PostFormValue("redirect_uri") != s.app.RedirectURI:
		web.WriteJSON(w, http.StatusBadRequest, oauthError{"invalid_grant", `Invalid "redirect_uri" in request.`})
	case !validVerifier.MatchString(verifier) || base64.RawURLEncoding.EncodeToString(digest[:]) != granted.challenge:
		web.WriteJSON(w, http.StatusBadRequest, oauthError{"invalid_grant", `Invalid "code_verifier" in request.`})
	default:
		s.issue(w, granted)
	}
}

// refresh trades a refresh token, which works once, for new tokens.
func (s *Server) refresh(w http.ResponseWriter, refreshToken string) {
	access := s.refreshTokens[refreshToken]
	granted, known := s.tokens[access]
	if !known {
		web.WriteJSON(w, http.StatusBadRequest, oauthError{Error: "invalid_grant"})
		return
	}
	delete(s.tokens, access)
	s.issue(w, granted)
}

func (s *Server) issue(w http.ResponseWriter, granted grant) {
	access, refresh := rand.Text(), rand.Text()
	s.tokens[access], s.refreshTokens[refresh] = granted, access
	web.WriteJSON(w, http.StatusOK, tokenReply{
		AccessToken: access, TokenType: "Bearer", ExpiresIn: 604800, RefreshToken: refresh, Scope: strings.Join(granted.scopes, " "),
	})
}

// revoke takes either token of a pair, and ends both.
func (s *Server) revoke(w http.ResponseWriter, r *http.Request) {
	if s.admitClient(w, r) {
		delete(s.tokens, r.PostFormValue("token"))
		delete(s.tokens, s.refreshTokens[r.PostFormValue("token")])
		web.WriteJSON(w, http.StatusOK, struct{}{})
	}
}
