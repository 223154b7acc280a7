package e2e

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"github.com/waygate/waygate/e2e/internal/harness"
	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/internal/web/webtest"
)

// newPublicSite returns a site whose public URL is the front's own address.
func newPublicSite(t testing.TB) *site {
	s := newSite(t)
	s.Env["WAYGATE_PUBLIC_URL"] = s.URL("")
	return s
}

// signedInBrowser opens a link from `waygate login`.
func (s *site) signedInBrowser(flags ...string) *webtest.Browser {
	s.T.Helper()
	browser := webtest.NewBrowser(s.T, nil)
	browser.Open(s.Waygate(append([]string{"login"}, flags...)...)).Submit("", "")
	return browser
}

// serveDocument publishes an app's metadata over HTTPS, has the site trust that server, and returns the document's URL.
func (s *site) serveDocument(name string) string {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"client_id":"https://%s/client.json","client_name":%q,"redirect_uris":["http://127.0.0.1/callback"]}`, r.Host, name)
	}))
	s.T.Cleanup(server.Close)
	s.Env["SSL_CERT_FILE"] = filepath.Join(s.Dir, "authority.pem")
	check(s.T, os.WriteFile(s.Env["SSL_CERT_FILE"], pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	return server.URL + "/client.json"
}

// registerApp registers an app, and returns its configuration.
func (s *site) registerApp(name, redirectURI string) *oauth2.Config {
	s.T.Helper()
	metadata := &oauthex.ClientRegistrationMetadata{ClientName: name, RedirectURIs: []string{redirectURI}}
	client, err := oauthex.RegisterClient(s.T.Context(), s.URL("/-/oauth/register"), metadata, nil)
	check(s.T, err)
	return &oauth2.Config{ClientID: client.ClientID, RedirectURL: redirectURI, Endpoint: oauth2.Endpoint{
		AuthURL: s.URL("/-/oauth/authorize"), TokenURL: s.URL("/-/oauth/token"), AuthStyle: oauth2.AuthStyleInParams,
	}}
}

func TestTheOfficialClientsSignInRefreshAndAreRevoked(t *testing.T) {
	s := newPublicSite(t).with(startMinecraft(t, "Alex").Settings())
	document, callback := s.serveDocument("TypeScript"), "http://"+testenv.FreeAddr(t)+"/callback" // Nothing follows the redirect.
	up := s.Up()
	harness.Contains(t, up.Log(), "Hosted apps   "+s.URL("/mcp"))
	doctor, _, _ := s.Try("waygate", "doctor")
	harness.Contains(t, doctor, "ok    public URL: apps can find how to sign in", "has a private address")
	s.with(map[string]string{"WAYGATE_PUBLIC_URL": "https://games.example"}).Fails([]string{"the running Waygate has " + s.URL("")}, "waygate", "doctor")
	s.Fails([]string{"at most the role write"}, "waygate", "login", "--role", "admin", "--owner", "sam")
	_, warned, _ := s.Try("waygate", "login", "--role", "read", "--game", "minecraft")
	harness.Contains(t, warned, "no such game")
	browser := s.signedInBrowser("--role", "admin", "--name", "kim")
	allow := func(address string) url.Values { return browser.Open(address).Submit("", "decision=allow").Redirect() }

	for name, c := range map[string]struct {
		endpoint, tool, app string
		config              auth.AuthorizationCodeHandlerConfig
	}{
		"Go by registration": {"/mcp", "mc_run_command", "go@kim", auth.AuthorizationCodeHandlerConfig{
			DynamicClientRegistrationConfig: &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{ClientName: "Go", RedirectURIs: []string{callback}}},
		}},
		"Go by document": {"/mcp/mc/", "run_command", "typescript@kim", auth.AuthorizationCodeHandlerConfig{
			ClientIDMetadataDocumentConfig: &auth.ClientIDMetadataDocumentConfig{URL: document},
		}},
	} {
		t.Run(name, func(t *testing.T) {
			var issued *oauth2.Token
			var source oauth2.TokenSource
			c.config.RedirectURL = callback
			c.config.AuthorizationCodeFetcher = func(_ context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
				if issued != nil {
					return nil, errors.New("the person is asked again")
				}
				answer := allow(args.URL)
				return &auth.AuthorizationResult{Code: answer.Get("code"), State: answer.Get("state"), Iss: answer.Get("iss")}, nil
			}
			c.config.NewTokenSource = func(ctx context.Context, config *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
				token.Expiry = time.Now() // The client then refreshes before its first call.
				issued, source = token, config.TokenSource(ctx, token)
				return source, nil
			}
			handler, err := auth.NewAuthorizationCodeHandler(&c.config)
			check(t, err)
			client := connect(t, &mcp.StreamableClientTransport{Endpoint: s.URL(c.endpoint), OAuthHandler: handler}, "")
			text, _ := client.try(c.tool, `{"command":"list"}`)
			harness.Contains(t, text, "players online: Alex")
			if current, err := source.Token(); err != nil || current.RefreshToken == issued.RefreshToken {
				t.Errorf("the refresh token was not replaced: %v", err)
			}

			// The app outlasts a restart, with its last use.
			testenv.Eventually(t, "the app is listed with its last use", func() bool {
				return regexp.MustCompile(c.app + ` +read .* at 127.0.0.1; last used 20`).MatchString(s.Waygate("token", "list"))
			})
			up.Stop()
			up = s.Up()
			text, _ = client.try(c.tool, `{"command":"list"}`)
			harness.Contains(t, text, "players online: Alex")

			s.Waygate("token", "revoke", c.app)
			_, err = client.CallTool(t.Context(), &mcp.CallToolParams{Name: c.tool, Arguments: json.RawMessage(`{"command":"list"}`)})
			harness.Contains(t, fmt.Sprint(err), "the person is asked again")
		})
	}

	t.Run("TypeScript", func(t *testing.T) {
		nodeFile(t, "")
		person := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if address, _ := io.ReadAll(r.Body); r.URL.Path == "/allow" {
				fmt.Fprint(w, allow(string(address)).Encode())
			} else {
				browser.Open(s.URL("/")).Submit("/-/apps/revoke", "name=typescript@kim")
			}
		}))
		defer person.Close()
		stdout, stderr, err := s.bun("oauth.ts", s.URL("/mcp"), person.URL, document, callback)
		const worked = `,"called":true,"refreshed":true,"revoked":true}`
		if err != nil || strings.Count(stdout, `"byDocument":true`+worked) != 2 || strings.Count(stdout, `"byDocument":false`+worked) != 2 {
			t.Errorf("%v\n%s%s", err, stdout, stderr)
		}
	})

	t.Run("conformance", func(t *testing.T) {
		port := fmt.Sprint(testenv.FreePort(t))
		app := s.registerApp("Conformance", "http://127.0.0.1:"+port+"/callback")
		suite := s.Start(nodeFile(t, "node_modules/.bin/bun"), "--no-install", nodeFile(t, "node_modules/conformance-modern/dist/index.js"),
			"authorization", "--url", s.URL(""), "--client-id", app.ClientID, "--port", port)
		suite.WaitFor("Callback server started")
		suite.WaitFor(app.Endpoint.AuthURL)
		address := regexp.MustCompile(regexp.QuoteMeta(app.Endpoint.AuthURL) + `\S+`).FindString(suite.Log())
		browser.Open(app.RedirectURL + "?" + allow(address).Encode())
		if status := suite.Wait(); status != 0 {
			t.Errorf("the suite ended with %d:\n%s", status, suite.Log())
		}
		harness.Contains(t, suite.Log(), "authorization-server-metadata-endpoint: 2 passed, 0 failed", "authorization-code-grant: 1 passed, 0 failed")
	})
}

func TestAConnectedAppIsInABackup(t *testing.T) {
	s := newPublicSite(t)
	up, archive := s.Up(), filepath.Join(s.Dir, "backup.tar.gz")
	token := s.connectApp()
	guest := s.Waygate("token", "create", "guest", "--role", "write", "--expires", "30d", "--approve-writes")
	s.Waygate("backup", archive)
	s.Waygate("token", "revoke", "browser@operator")
	up.Stop()
	harness.Contains(t, s.Waygate("restore", archive), "work again: app@operator, browser@operator.")
	s.Up()
	s.rawClient(token)
	s.admits(http.StatusOK, guest)
	harness.Contains(t, s.Waygate("token", "list"), "writes need approval", time.Now().Add(30*24*time.Hour).Format("2006-01-"))
}

// connectApp returns the access token of a new app with the role write.
func (s *site) connectApp() string {
	s.T.Helper()
	app, verifier := s.registerApp("App", "https://app.example/callback"), oauth2.GenerateVerifier()
	consent := s.signedInBrowser("--role", "write").Open(app.AuthCodeURL("", oauth2.S256ChallengeOption(verifier)))
	token, err := app.Exchange(s.T.Context(), consent.Submit("", "decision=allow&role=write").Redirect().Get("code"), oauth2.VerifierOption(verifier))
	check(s.T, err)
	return token.AccessToken
}

// measureOAuth compares the same call in the same process, with each kind of token.
func measureOAuth(b *testing.B, results *scorecard) {
	s := newPublicSite(b)
	programs := []*harness.Program{s.Start("benchserver", "up")}
	withBearer := side{programs: programs, load: s.load(s.benchToken())}
	withOAuth := side{programs: programs, load: s.load(s.connectApp())}
	withBearer.run(b, roundTime/2) // to warm up
	withOAuth.run(b, roundTime/2)
	for range rounds / 2 {
		for _, next := range []*side{&withBearer, &withOAuth, &withOAuth, &withBearer} { // This order cancels a steady drift.
			next.takeTurn(b)
		}
	}
	ours, theirs := withOAuth.microsPerCall(), withBearer.microsPerCall()
	results.add("CPU per 200-byte read, OAuth against a bearer token", ours/theirs, 1, "×", fmt.Sprintf("%.1f µs against %.1f µs, over %d calls", ours, theirs, withOAuth.calls))
}
