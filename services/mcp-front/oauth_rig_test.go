package mcpfront_test

import (
	"context"
	"encoding/json"
	"maps"
	"net"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"golang.org/x/oauth2"

	"github.com/waygate/waygate/internal/admin"
	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/internal/web/webtest"
)

const (
	publicURL = "https://games.example"
	callback  = "https://app.example/callback"
)

func newPublicRig(t testing.TB) *rig {
	return newRig(t, config.Settings{"WAYGATE_PUBLIC_URL": publicURL})
}

// browser returns a browser for which the public URL leads to the front, as through a proxy that ends TLS.
func (r *rig) browser() *webtest.Browser {
	toFront := func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, r.front.Addr)
	}
	return webtest.NewBrowser(r.t, &http.Transport{DialTLSContext: toFront, DialContext: toFront})
}

func (r *rig) loginLink(token admin.Token) string {
	r.t.Helper()
	link, err := admin.CreateLoginLink.Ask(r.t.Context(), r.operator, token)
	if err != nil {
		r.t.Fatal(err)
	}
	return publicURL + admin.LoginPath + link.Code
}

func (r *rig) signIn(token admin.Token) *webtest.Browser {
	r.t.Helper()
	browser := r.browser()
	if page := browser.Open(r.loginLink(token)).Submit("", ""); page.Status != http.StatusOK {
		r.t.Fatalf("signing in gives %d", page.Status)
	}
	return browser
}

// app is an OAuth client that has registered itself.
type app struct {
	*rig
	id, verifier string
}

func (r *rig) register(metadata string, header ...string) response {
	return r.do(r.t.Context(), http.MethodPost, "/-/oauth/register", strings.NewReader(metadata), header...)
}

func (r *rig) newApp(name string) app {
	r.t.Helper()
	answer := r.register(`{"client_name":"` + name + `","redirect_uris":["` + callback + `"]}`)
	var client struct {
		ID string `json:"client_id"`
	}
	if json.Unmarshal([]byte(answer.body), &client) != nil || answer.status != http.StatusCreated {
		r.t.Fatalf("registering gives %d %s", answer.status, answer.body)
	}
	return app{r, client.ID, oauth2.GenerateVerifier()}
}

// with returns the encoding of values, with those in a query in their place.
func with(values url.Values, changes string) string {
	changed, _ := url.ParseQuery(changes)
	maps.Copy(values, changed)
	return values.Encode()
}

func (a app) authorizeURL(changes string) string {
	return publicURL + "/-/oauth/authorize?" + with(url.Values{
		"response_type": {"code"}, "client_id": {a.id}, "redirect_uri": {callback}, "state": {"a b&c"}, "resource": {publicURL + "/mcp"},
		"code_challenge": {oauth2.S256ChallengeFromVerifier(a.verifier)}, "code_challenge_method": {"S256"}, "scope": {"admin offline_access"},
	}, changes)
}

// tokenAnswer is the answer of the token endpoint.
type tokenAnswer struct {
	Access  string `json:"access_token"`
	Refresh string `json:"refresh_token"`
	Scope   string `json:"scope"`
	Error   string `json:"error"`
}

func (a app) post(path string, form url.Values, changes string) (tokens tokenAnswer) {
	a.t.Helper()
	form.Set("client_id", a.id)
	answer := a.do(a.t.Context(), http.MethodPost, path, strings.NewReader(with(form, changes)), "Content-Type", "application/x-www-form-urlencoded")
	if json.Unmarshal([]byte(answer.body), &tokens) != nil || (tokens.Error == "") != (answer.status == http.StatusOK) {
		a.t.Errorf("%s answers %d %s", path, answer.status, answer.body)
	}
	return tokens
}

func (a app) exchange(code, changes string) tokenAnswer {
	a.t.Helper()
	return a.post("/-/oauth/token", url.Values{"grant_type": {"authorization_code"}, "code": {code}, "code_verifier": {a.verifier}, "redirect_uri": {callback}}, changes)
}

func (a app) refresh(token, changes string) tokenAnswer {
	a.t.Helper()
	return a.post("/-/oauth/token", url.Values{"grant_type": {"refresh_token"}, "refresh_token": {token}}, changes)
}

// connect takes the whole flow, with changes to the app's request and to the consent form.
func (a app) connect(browser *webtest.Browser, request, choice string) tokenAnswer {
	a.t.Helper()
	tokens := a.exchange(browser.Open(a.authorizeURL(request)).Submit("", "decision=allow&"+choice).Redirect().Get("code"), "")
	if tokens.Error != "" {
		a.t.Fatalf("exchanging the code gives %s", tokens.Error)
	}
	return tokens
}

// statusAt returns the status that a token gets for a list of tools at an endpoint.
func (r *rig) statusAt(path, token string) int {
	return r.clientAt(path, modern, token).send(r.t.Context(), "tools/list", "").status
}

// listTokens returns what `waygate token list` is told, by name.
func (r *rig) listTokens() map[string]admin.Token {
	r.t.Helper()
	list, err := admin.ListTokens.Ask(r.t.Context(), r.operator, admin.None{})
	if err != nil {
		r.t.Fatal(err)
	}
	tokens := map[string]admin.Token{}
	for _, token := range list.Tokens {
		tokens[token.Name] = token
	}
	return tokens
}
