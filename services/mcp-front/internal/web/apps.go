package web

import (
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mcp-front/internal/access"
	"github.com/waygate/waygate/services/mcp-front/internal/web/oauth"
)

// routeOAuth adds the routes that a front with a public URL has.
func (g *Gate) routeOAuth() {
	for _, pattern := range oauth.Patterns {
		g.handle(pattern, func(w http.ResponseWriter, r *http.Request) { g.site.OAuth.ServeHTTP(w, r) })
	}
	g.handle("GET "+oauth.AuthorizePath, g.page(g.showConsent))
	g.handle("POST "+oauth.AuthorizePath, g.form(g.takeConsent))
	g.handle("POST /-/apps/revoke", g.form(g.revokeApp))
}

// allowsAnyOrigin reports whether a request from another site's page may reach its route. With a public URL, that is
// so for each route that takes no cookie: it needs a token or is open to all, so a page gains nothing from its browser.
func (g *Gate) allowsAnyOrigin(r *http.Request) bool {
	_, pattern := g.mux.Handler(r)
	return g.hosts.PublicURL() != "" && (pattern == callerPattern || slices.Contains(oauth.Patterns, pattern))
}

// allowCrossOrigin sets the CORS headers that an MCP client in a browser needs. It reports
// whether the request was the browser's preflight, which has then been answered.
func allowCrossOrigin(w http.ResponseWriter, r *http.Request) (answered bool) {
	header := w.Header()
	header.Set("Access-Control-Allow-Origin", "*")
	header.Set("Access-Control-Expose-Headers", "WWW-Authenticate, Mcp-Session-Id")
	if r.Method != http.MethodOptions {
		return false
	}
	header.Set("Access-Control-Allow-Methods", "GET, POST, DELETE")
	header.Set("Access-Control-Allow-Headers", "Authorization, *") // A wildcard does not cover Authorization.
	w.WriteHeader(http.StatusNoContent)
	return true
}

// refuseLostApp answers an MCP client that has come without a token to a path that is no MCP endpoint, and reports
// whether it did. A challenge would take its user through the whole sign-in, for a token that cannot work at that path.
func (g *Gate) refuseLostApp(w http.ResponseWriter, r *http.Request) bool {
	lost := g.site.OAuth != nil && r.Header.Get("Authorization") == "" &&
		strings.Contains(r.Header.Get("Accept"), "text/event-stream") && g.site.OAuth.Challenge(r.URL.Path) == ""
	if lost {
		writeError(w, proto.Errorf(proto.NotFound, "this is not an MCP endpoint; give the app the URL %s/mcp", g.hosts.PublicURL()))
	}
	return lost
}

// identifyCaller is like identify, but also accepts an app's access token. The pages do not use it,
// so an app cannot approve a request, or connect another app.
func (g *Gate) identifyCaller(r *http.Request) (access.Principal, error) {
	token := bearerToken(r)
	if g.site.OAuth == nil || !access.IsAccessToken(token) {
		return g.identify(r)
	}
	caller, err := g.site.Apps.Identify(r.Context(), token, r.URL.Path)
	switch {
	case errors.Is(err, access.ErrInvalidToken):
		return caller, proto.Errorf(unauthorized, "the access token has expired, was revoked or is for another endpoint: refresh it, or connect the app again")
	case err != nil: // With a 401, the app would throw away tokens that are good.
		return caller, proto.Errorf(proto.Unavailable, "the access token cannot be checked while the hub is away; try again shortly")
	}
	return caller, nil
}

// challengeCaller sets the header that tells a client how to get a token. problem is an error code of
// RFC 6750, which is given only to a client that has sent a token.
func (s *Site) challengeCaller(w http.ResponseWriter, r *http.Request, problem string) {
	parameters := []string{plainChallenge}
	if s.OAuth != nil {
		if bearerToken(r) != "" {
			parameters = append(parameters, `error="`+problem+`"`)
		}
		if metadata := s.OAuth.Challenge(r.URL.Path); metadata != "" {
			parameters = append(parameters, metadata)
		}
	}
	w.Header().Set("WWW-Authenticate", strings.Join(parameters, ", "))
}
