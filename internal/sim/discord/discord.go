// Package discord stands in for the parts of Discord that a sign-in uses: the
// OAuth2 code flow, the current user, and that user's guilds.
//
// It refuses what Discord's documentation says Discord refuses. It also insists
// on state and PKCE, which Discord leaves optional.
package discord

import (
	"net/http"
	"slices"
	"sync"
)

// App is an application as registered in Discord's developer portal.
type App struct {
	ClientID, ClientSecret string
	RedirectURI            string
}

// User is a Discord account.
type User struct {
	ID, Username string
	// GlobalName is the display name, and may be empty.
	GlobalName string
	Guilds     []string
}

// Fault is a failure that the next request for one path meets.
type Fault struct {
	Path   string
	Status int
	// RetryAfter is in seconds, and goes with status 429.
	RetryAfter float64
}

// Server is an http.Handler that simulates discord.com.
type Server struct {
	app App
	mux *http.ServeMux

	mu     sync.Mutex
	user   User
	codes  map[string]grant
	tokens map[string]grant
	// refreshTokens maps each refresh token to the access token that was issued with it.
	refreshTokens map[string]string
	faults        []Fault
	scopes        []string
}

// New returns a Discord that knows one application.
func New(app App) *Server {
	s := &Server{app: app, mux: http.NewServeMux(), codes: map[string]grant{}, tokens: map[string]grant{}, refreshTokens: map[string]string{}}
	s.mux.HandleFunc("GET /oauth2/authorize", s.askConsent)
	s.mux.HandleFunc("POST /oauth2/authorize", s.takeConsent)
	s.mux.HandleFunc("POST /api/oauth2/token", s.exchange)
	s.mux.HandleFunc("POST /api/oauth2/token/revoke", s.revoke)
	s.mux.HandleFunc("GET /api/v10/users/@me", s.currentUser)
	s.mux.HandleFunc("GET /api/v10/users/@me/guilds", s.currentGuilds)
	return s
}

// LogIn sets who is at the browser. That user answers the consent page, whose
// buttons are #authorize and #cancel: a POST to the page's own URL, with
// answer=authorize or answer=cancel.
func (s *Server) LogIn(user User) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.user = user
}

// SetGuilds changes the guilds of a user who has signed in.
func (s *Server) SetGuilds(id string, guilds ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for token, granted := range s.tokens {
		if granted.user.ID == id {
			granted.user.Guilds = guilds
			s.tokens[token] = granted
		}
	}
}

// Fail queues a fault.
func (s *Server) Fail(fault Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults = append(s.faults, fault)
}

// LiveTokens counts the access tokens that were issued and not revoked.
func (s *Server) LiveTokens() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.tokens)
}

// Scopes returns the scopes of the latest authorization.
func (s *Server) Scopes() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.scopes)
}

// ServeHTTP implements http.Handler.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.IndexFunc(s.faults, func(f Fault) bool { return f.Path == r.URL.Path })
	if i < 0 {
		s.mux.ServeHTTP(w, r)
		return
	}
	fault := s.faults[i]
	s.faults = slices.Delete(s.faults, i, i+1)
	if fault.Status == http.StatusTooManyRequests {
		rateLimit(w, fault.RetryAfter)
		return
	}
	// An outage is answered by the proxy in front of the API, and not in JSON.
	http.Error(w, "upstream connect error", fault.Status)
}
