//go:build linux

package compose

import (
	"context"
	"net/http"
	"regexp"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/waygate/waygate/e2e/internal/harness"
	"github.com/waygate/waygate/internal/web/webtest"
)

// appSignsIn connects the official Go client through OAuth, with the one setting in .env.
func (s *stack) appSignsIn(t *testing.T) {
	const publicURL = "https://games.example.org"
	s.configure(t, "WAYGATE_PUBLIC_URL="+publicURL)
	s.compose(t, "up", "--detach", "--wait", "mcp-front")
	// This stands in for a proxy on the host, which ends TLS and passes requests to the published port.
	proxy := roundTripper(func(r *http.Request) (*http.Response, error) {
		forwarded := r.Clone(r.Context())
		forwarded.URL.Scheme, forwarded.URL.Host = "http", "127.0.0.1:8770"
		response, err := s.client("Host", r.URL.Host).Transport.RoundTrip(forwarded)
		if err == nil {
			response.Request = r
		}
		return response, err
	})
	browser := webtest.NewBrowser(t, proxy)
	browser.Open(regexp.MustCompile(publicURL+`\S+`).FindString(s.waygate(t, "login", "--role", "admin"))).Submit("", "")

	client := &http.Client{Transport: proxy}
	handler, err := auth.NewAuthorizationCodeHandler(&auth.AuthorizationCodeHandlerConfig{
		Client: client,
		DynamicClientRegistrationConfig: &auth.DynamicClientRegistrationConfig{
			Metadata: &oauthex.ClientRegistrationMetadata{ClientName: "Claude", RedirectURIs: []string{"https://app.example/callback"}},
		},
		AuthorizationCodeFetcher: func(_ context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
			answer := browser.Open(args.URL).Submit("", "decision=allow").Redirect()
			return &auth.AuthorizationResult{Code: answer.Get("code"), State: answer.Get("state"), Iss: answer.Get("iss")}, nil
		},
	})
	check(t, err)
	transport := &mcp.StreamableClientTransport{Endpoint: publicURL + "/mcp", HTTPClient: client, OAuthHandler: handler}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "compose", Version: "1"}, nil).Connect(t.Context(), transport, nil)
	check(t, err)
	defer session.Close()
	if result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "hub_status"}); err != nil || result.IsError {
		t.Errorf("the app's call gives %+v, %v", result, err)
	}
	harness.Contains(t, s.waygate(t, "token", "list"), "claude@operator", "last used")

	s.waygate(t, "token", "revoke", "claude@operator")
	source, err := handler.TokenSource(t.Context())
	check(t, err)
	token, err := source.Token()
	check(t, err)
	s.waitForStatus(t, http.StatusUnauthorized, frontURL+"/mcp", "Authorization", "Bearer "+token.AccessToken)

	s.configure(t)
	s.compose(t, "up", "--detach", "--wait", "mcp-front")
}
