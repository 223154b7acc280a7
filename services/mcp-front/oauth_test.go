package mcpfront_test

import (
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/waygate/waygate/internal/admin"
	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/bus/hubstore"
	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/internal/service"
	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/proto"
)

var theOperator = admin.Token{Name: "operator", Role: "admin"}

func TestAnAppFindsOutHowToSignIn(t *testing.T) {
	t.Parallel()
	r := newPublicRig(t)
	foreign := []string{"Host", "games.example", "Origin", "https://claude.example"}
	for _, path := range []string{"/mcp", "/mcp/", "/mcp/test", "/mcp/unknown/"} {
		metadata := "/.well-known/oauth-protected-resource" + path
		answer := r.get(path, "", foreign...)
		equal(t, path, answer.status, http.StatusUnauthorized)
		contains(t, answer.header.Get("WWW-Authenticate"), `resource_metadata="`+publicURL+metadata+`"`, `scope="read"`)
		contains(t, r.get(metadata, "", foreign...).body, `"resource":"`+publicURL+path+`"`, `"authorization_servers":["`+publicURL+`"]`)
	}
	contains(t, r.get("/mcp", "wga_wrong").header.Get("WWW-Authenticate"), `error="invalid_token"`, "resource_metadata")
	contains(t, r.get("/.well-known/oauth-authorization-server", "").body, `"issuer":"`+publicURL+`"`, `"token_endpoint_auth_methods_supported":["none"]`)
	for _, lost := range []string{"GET /", "POST /", "GET /sse", "POST /sse"} {
		method, path, _ := strings.Cut(lost, " ")
		answer := r.do(t.Context(), method, path, nil, "Accept", "application/json, text/event-stream")
		equal(t, lost, answer.status, http.StatusNotFound)
		contains(t, answer.body, publicURL+"/mcp")
	}
	equal(t, "other metadata", r.get("/.well-known/openid-configuration", "").status, http.StatusNotFound)

	equal(t, "a bearer token from another origin", r.get("/test/score", r.token("laptop", "read", "", "", ""), foreign...).status, http.StatusOK)
	equal(t, "a preflight", r.do(t.Context(), http.MethodOptions, "/mcp", nil, foreign...).header.Get("Access-Control-Allow-Origin"), "*")
	equal(t, "another host", r.get("/mcp", "", "Host", "other.example").status, http.StatusForbidden)
	equal(t, "the status page from another origin", r.get("/", "", foreign...).status, http.StatusForbidden)
	for _, form := range []string{"/-/sign-in", "/-/sign-out", "/-/login/CODE", "/-/oauth/authorize", "/-/apps/revoke"} {
		equal(t, form+" from another origin", r.do(t.Context(), http.MethodPost, form, nil, foreign...).status, http.StatusForbidden)
	}

	// Cursor lists a scheme of its own, VS Code the device grant, and others ask for a secret.
	answer := r.register(`{"redirect_uris":["cursor://x/callback","http://localhost:8787/callback"],"token_endpoint_auth_method":"client_secret_post",
		"grant_types":["urn:ietf:params:oauth:grant-type:device_code"]}`, foreign...)
	contains(t, answer.body, `"redirect_uris":["http://localhost:8787/callback"]`, `"token_endpoint_auth_method":"none"`)
	contains(t, r.register(`{"redirect_uris":["http://app.example/callback"]}`).body, `"error":"invalid_redirect_uri"`)
	contains(t, r.register(`redirect_uris=`+callback).body, `"error":"invalid_client_metadata"`)

	// A flood through the proxy is cut off, and locks out neither an earlier app nor a later one.
	early, limited := r.newApp("Early"), false
	for i := 0; i < 200 && !limited; i++ {
		limited = r.register(`{"redirect_uris":["`+callback+`"]}`, "X-Forwarded-For", fmt.Sprint("192.0.2.", i, ", 203.0.113.7")).status == http.StatusTooManyRequests
	}
	equal(t, "the flood was limited", limited, true)
	browser := r.signIn(theOperator)
	early.connect(browser, "", "")
	r.newApp("Late").connect(browser, "", "")
}

func TestALoginLinkWorksOnceAndLeadsToThePageFirstAskedFor(t *testing.T) {
	t.Parallel()
	r := newPublicRig(t)
	wanted, link, phone := r.newApp("Claude").authorizeURL(""), r.loginLink(theOperator), r.browser()
	contains(t, phone.Open(wanted).Body, "An app is waiting to connect", "waygate login --role ROLE")
	preview, page := r.browser().Open(link), phone.Open(link)
	for range 2 { // This is a double tap.
		equal(t, "the page after signing in", page.Submit("", "").URL.String(), wanted)
	}
	equal(t, "the link's form in another browser", preview.Submit("", "").Status, http.StatusNotFound)
	equal(t, "the link in another browser", r.browser().Open(link).Status, http.StatusNotFound)
	contains(t, phone.Open(link).Body, "still signed in as browser@operator")
	equal(t, "tokens", len(r.listTokens()), 1)

	// The sign-in form takes a link or a token, and leads only to the front's own pages.
	pasted := r.browser().Open(wanted).Submit("/-/sign-in", "token="+url.QueryEscape(r.loginLink(theOperator))).Submit("", "")
	equal(t, "after pasting a link", pasted.URL.String(), wanted)
	token := "token=" + r.token("laptop", "read", "", "", "")
	equal(t, "after a token", r.browser().Open(wanted).Submit("/-/sign-in", token).URL.String(), wanted)
	for _, next := range []string{"//app.example", "https://app.example", `/-/../\app.example`} {
		equal(t, next, r.browser().Open(wanted).Submit("/-/sign-in", token+"&next="+url.QueryEscape(next)).URL.String(), publicURL+"/")
	}

	pasted.Submit("/-/sign-out", "")
	r.revoke("browser@operator")
	equal(t, "a revoked sign-in", phone.Open(publicURL).Status, http.StatusUnauthorized)
	equal(t, "its link's form again", page.Submit("", "").Status, http.StatusNotFound)
	equal(t, "the tokens left", len(r.listTokens()), 1)
}

func TestAnAdminsLinkSignsAPhoneInToApproveAnAppsCall(t *testing.T) {
	t.Parallel()
	r := newPublicRig(t)
	a, laptop := r.newApp("Claude"), r.signIn(theOperator)
	careful, boss := r.client(modern, a.connect(laptop, "", "role=write&approve_writes=on").Access), a.connect(laptop, "", "role=admin")
	refusal := careful.call("test_poke", "{}")
	path := regexp.MustCompile(`/-/approvals/\w+`).FindString(refusal)
	contains(t, refusal, "approval_required", publicURL+path)
	equal(t, "an app with the role admin", r.get(path, boss.Access).status, http.StatusUnauthorized)

	phone := r.signIn(admin.Token{Name: "kim", Role: "read"})
	turnedAway := phone.Open(publicURL + path)
	equal(t, "a reader", turnedAway.Status, http.StatusUnauthorized)
	contains(t, turnedAway.Body, "waygate login --role admin")
	page := phone.Open(r.loginLink(theOperator)).Submit("", "")
	equal(t, "the page after an admin's link", page.URL.Path, path)
	contains(t, page.Body, "claude@operator")
	page.Submit("", "decision=approve")
	careful.call("test_poke", "{}")
	equal(t, "writes that ran", r.game.Pokes.Load(), 1)
}

func TestAnAppsApprovalIsItsOwnAndOutlastsARefreshAndAFloodOfSessions(t *testing.T) {
	t.Parallel()
	r := newPublicRig(t)
	a, laptop := r.newApp("Claude"), r.signIn(theOperator)
	asker, twin, reader := a.connect(laptop, "", "role=write"), a.connect(laptop, "", "role=write"), a.connect(laptop, "", "")
	const arguments = `{"text":"Sam"}`
	contains(t, r.client(modern, reader.Access).call("test_purge", arguments), "forbidden: ")
	request := r.client(modern, asker.Access).askApproval("test_purge", arguments)
	contains(t, laptop.Open(request.URL).Submit("", "decision=approve").Body, "claude@operator", ">Approved<")

	// Any reader can write this much, by subscribing to resources in many sessions.
	sessions, err := service.OpenBucket(t.Context(), r.hub.Connect(bus.Identity{Service: "mcp-front"}), hubstore.SessionBucket.Name, r.hub.Logger)
	equal(t, "opening the bucket", err, nil)
	for i := range 9 {
		_, err := sessions.Put(t.Context(), fmt.Sprint("flood", i), make([]byte, hubstore.SessionBucket.MaxBytes/8))
		equal(t, "writing", err, nil)
	}
	equal(t, "the oldest sign-in after the flood", laptop.Open(publicURL).Status, http.StatusUnauthorized)

	refreshed := r.client(modern, a.refresh(asker.Refresh, "").Access)
	r.client(modern, twin.Access).askApproval("test_purge", arguments)
	refreshed.askApproval("test_purge", `{"text":"Alex"}`)
	contains(t, refreshed.call("test_purge", arguments), `"caller":"claude@operator"`)
	refreshed.askApproval("test_purge", arguments)
	equal(t, "calls that ran", r.game.Pokes.Load(), 1)
}

func TestAnAppThatTakesARevokedOnesNameGetsNoneOfItsRequests(t *testing.T) {
	t.Parallel()
	r := newPublicRig(t)
	laptop := r.signIn(theOperator)
	revoked := r.client(modern, r.newApp("Claude").connect(laptop, "", "role=write").Access)
	approved, waiting := revoked.askApproval("test_purge", `{"text":"Sam"}`), revoked.askApproval("test_purge", `{"text":"Kim"}`)
	laptop.Open(approved.URL).Submit("", "decision=approve")
	r.revoke("claude@operator")

	namesake := r.client(modern, r.newApp("Claude").connect(laptop, "", "role=write").Access)
	contains(t, namesake.call("test_echo", `{}`), `"caller":"claude@operator"`)
	for arguments, old := range map[string]proto.Approval{`{"text":"Sam"}`: approved, `{"text":"Kim"}`: waiting} {
		equal(t, "the old request is reused", namesake.askApproval("test_purge", arguments).ID == old.ID, false)
		contains(t, laptop.Open(old.URL).Body, ">Expired<")
	}
	equal(t, "calls that ran", r.game.Pokes.Load(), 0)
}

func (r *rig) revoke(name string) {
	r.t.Helper()
	if _, err := admin.RevokeToken.Ask(r.t.Context(), r.operator, admin.Name{Name: name}); err != nil {
		r.t.Fatal(err)
	}
}

func TestBadAuthorizationRequestsAreRefused(t *testing.T) {
	t.Parallel()
	r := newPublicRig(t)
	a, browser := r.newApp("Claude"), r.signIn(theOperator)

	var dialed atomic.Int64
	private := httptest.NewUnstartedServer(http.NotFoundHandler())
	private.Config.ConnState = func(net.Conn, http.ConnState) { dialed.Add(1) }
	private.StartTLS()
	defer private.Close()

	// These must not send the browser anywhere.
	for changes, want := range map[string]string{
		"redirect_uri=https://other.example/callback": "not one of its redirect URIs",
		"redirect_uri=" + callback + "/more":          "not one of its redirect URIs",
		"client_id=unknown":                           "does not know this app",
		"client_id=" + private.URL + "/client.json":   "its address is private",
		"state=one&state=two":                         "gives a parameter twice",
	} {
		page := browser.Open(a.authorizeURL(changes))
		equal(t, changes, page.Status, http.StatusBadRequest)
		contains(t, page.Body, want)
	}
	equal(t, "connections to the private server", dialed.Load(), 0)
	contains(t, browser.Open(a.authorizeURL("resource="+publicURL+"/mcp/minecraft")).Body, "has no game called", "hub, test")

	for changes, want := range map[string]string{
		"response_type=token": "unsupported_response_type", "code_challenge=": "invalid_request", "code_challenge_method=plain": "invalid_request",
		"resource=https://other.example/mcp": "invalid_target", "resource=" + publicURL + "/metrics": "invalid_target", "": "access_denied",
	} {
		equal(t, "a stranger with "+changes, r.browser().Open(a.authorizeURL(changes)).Status, http.StatusUnauthorized)
		page := browser.Open(a.authorizeURL(changes))
		if changes == "" {
			equal(t, "a form without its CSRF token", page.Submit("", "decision=allow&csrf=").Status, http.StatusForbidden)
			page = page.Submit("", "decision=deny")
		}
		answer := page.Redirect()
		equal(t, changes, fmt.Sprint(answer["error"], answer["state"], answer["iss"], answer["code"]), "["+want+"] [a b&c] ["+publicURL+"] []")
	}
}

func TestACodeWorksOnceAndOnlyForItsRequest(t *testing.T) {
	t.Parallel()
	r := newPublicRig(t)
	a := r.newApp("Claude")
	consent := r.signIn(theOperator).Open(a.authorizeURL(""))
	allow := func(choice string) string { return consent.Submit("", "decision=allow&"+choice).Redirect().Get("code") }
	abandoned, firstTap, code := allow("role=admin"), allow(""), allow("")
	for changes, want := range map[string]string{
		"code_verifier=" + strings.Repeat("a", 43): "invalid_grant", "code_verifier=": "invalid_grant",
		"redirect_uri=https://other.example/callback": "invalid_grant", "client_id=" + r.newApp("Other").id: "invalid_grant",
		"code=" + abandoned: "invalid_grant", "code=" + code + "x": "invalid_grant", "code=a..b": "invalid_grant",
		"resource=" + publicURL + "/mcp/test": "invalid_target", "resource=https://other.example/mcp": "invalid_target",
		"client_id=unknown": "invalid_client", "grant_type=password": "unsupported_grant_type",
	} {
		equal(t, changes, a.exchange(code, changes).Error, want)
	}

	tokens := a.exchange(code, "resource="+publicURL+"/mcp/")
	equal(t, "the role, although the app asked for admin", tokens.Scope, "read")
	equal(t, "the other code of a double tap", a.exchange(firstTap, "").Error, "invalid_grant")
	contains(t, consent.Submit("", "decision=allow").Body, "already been connected")
	equal(t, "after those", r.statusAt("/mcp", tokens.Access), http.StatusOK)
	equal(t, "a replayed code", a.exchange(code, "").Error, "invalid_grant")
	equal(t, "the token from a replayed code", r.statusAt("/mcp", tokens.Access), http.StatusUnauthorized)
	equal(t, "its refresh token", a.refresh(tokens.Refresh, "").Error, "invalid_grant")
}

func TestAnAppGetsWhatWasChosenAndNoMoreThanTheSignerHolds(t *testing.T) {
	t.Parallel()
	r := newPublicRig(t)
	r.addGame("osrs", "osrs-state", "default")
	r.addGame("third", "third", "default")
	a, operator := r.newApp("Claude"), r.signIn(theOperator)
	tools := func(tokens tokenAnswer) string { return r.client(modern, tokens.Access).list("tools") }

	all := a.connect(operator, "", "")
	equal(t, "by default", tools(all), "hub_recent_events hub_status osrs_echo osrs_wait test_echo test_wait third_echo third_wait")
	two := a.connect(operator, "", "game=test&game=third")
	equal(t, "two games", tools(two), "test_echo test_wait third_echo third_wait")
	contains(t, r.client(modern, two.Access).call("osrs_echo", "{}"), "forbidden: ", "only the games test, third")
	contains(t, r.get("/mcp/osrs", two.Access).header.Get("WWW-Authenticate"), `error="insufficient_scope"`)
	equal(t, "no game", operator.Open(a.authorizeURL("")).Submit("", "decision=allow&game=").Status, http.StatusBadRequest)

	// A token works only at its endpoint, and opens no page.
	one := a.connect(operator, "resource="+publicURL+"/mcp/test/", "role=admin")
	equal(t, "its own endpoint", r.statusAt("/mcp/test", one.Access), http.StatusOK)
	equal(t, "below its own", r.statusAt("/mcp/test", all.Access), http.StatusOK)
	for _, path := range []string{"/mcp", "/mcp/third", "/mcp/tester", "/test/score", "/metrics", "/"} {
		equal(t, path, r.get(path, one.Access).status, http.StatusUnauthorized)
	}
	for _, misused := range []string{one.Refresh, strings.Split(one.Refresh, "_")[1]} {
		equal(t, "a refresh token or its secret as a bearer token", r.statusAt("/mcp/test", misused), http.StatusUnauthorized)
	}
	equal(t, "an access token as a sign-in", r.browser().Open(publicURL).Submit("/-/sign-in", "token="+one.Access).Status, http.StatusUnauthorized)

	friend := r.signIn(admin.Token{Name: "sam", Role: "write", Owner: "sam", ApproveWrites: true})
	consent := friend.Open(a.authorizeURL(""))
	equal(t, "a friend is offered more", strings.Contains(consent.Body, `value="admin"`) || strings.Contains(consent.Body, `value="test"`), false)
	for _, choice := range []string{"role=admin", "games=9&game=test", "games=9&game=hub"} {
		equal(t, choice, consent.Submit("", "decision=allow&"+choice).Status, http.StatusForbidden)
	}
	equal(t, "another game's endpoint", friend.Open(a.authorizeURL("resource="+publicURL+"/mcp/test")).Status, http.StatusForbidden)
	friends := a.connect(friend, "", "role=write")
	contains(t, r.client(modern, friends.Access).call("osrs_echo", "{}"), `"caller":"claude@sam"`, `"owner":"sam"`)
	equal(t, "its writes need approval", r.listTokens()["claude@sam"].ApproveWrites, true)

	// An app has the limits of the token that was used to sign in, and goes with it.
	limited := admin.Token{Name: "guest", Role: "read", Game: "test", Instance: "default", Expires: time.Now().Add(time.Hour).Truncate(time.Second)}
	made, err := admin.CreateToken.Ask(t.Context(), r.operator, limited)
	equal(t, "creating a token", err, nil)
	guest := r.browser()
	guest.Open(publicURL).Submit("/-/sign-in", "token="+made.Secret)
	guests := a.connect(guest, "", "")
	if got := r.listTokens()["claude@guest"]; got.Game != "test" || got.Instance != "default" || !got.Expires.Equal(limited.Expires) {
		t.Errorf("the guest's app is %+v", got)
	}
	r.revoke("guest")
	equal(t, "after its signer is revoked", r.statusAt("/mcp", guests.Access), http.StatusUnauthorized)

	// A friend sees and revokes only their own apps.
	page := friend.Open(publicURL)
	equal(t, "the friend's page shows their app alone", strings.Contains(page.Body, "claude@sam") && !strings.Contains(page.Body, "@operator"), true)
	page.Submit("/-/apps/revoke", "name=claude@operator")
	equal(t, "someone else's app", r.statusAt("/mcp", all.Access), http.StatusOK)
	contains(t, operator.Open(publicURL).Body, "claude@sam", "claude-2@operator")
	careful := r.signIn(admin.Token{Name: "careful", Role: "admin", ApproveWrites: true})
	a.connect(careful, "", "")
	careful.Open(publicURL).Submit("/-/apps/revoke", "name=claude@operator")
	equal(t, "an app that an admin who needs approval tried to revoke", r.statusAt("/mcp", all.Access), http.StatusOK)
	for range 2 {
		equal(t, "revoking", page.Submit("/-/apps/revoke", "name=claude@sam").Status, http.StatusOK)
	}
	equal(t, "a revoked app", r.statusAt("/mcp", friends.Access), http.StatusUnauthorized)
	operator.Open(publicURL).Submit("/-/sign-out", "")
	equal(t, "an app after its person has signed out", r.statusAt("/mcp", all.Access), http.StatusOK)
}

func TestPeopleFindTheirOwnSignInsAndApps(t *testing.T) {
	t.Parallel()
	r := newPublicRig(t)
	a, mum := r.newApp("Claude"), admin.Token{Name: "mum", Role: "write"}
	phone := r.signIn(mum)
	a.connect(phone, "", "")
	a.connect(r.signIn(theOperator), "", "")

	page := phone.Open(r.loginLink(mum)).Submit("", "")
	_, listed := r.listTokens()["browser@mum"]
	equal(t, "the browser's earlier sign-in is listed", listed, false)
	contains(t, page.Body, "claude@mum")
	for _, stranger := range []admin.Token{{Name: "dad", Role: "write"}, {Name: "mum", Role: "write", Owner: "mum"}, {Name: "operator", Role: "write"}} {
		equal(t, stranger.Name+" sees an app", strings.Contains(r.signIn(stranger).Open(publicURL).Body, "claude@"), false)
	}

	a.connect(phone, "", "")
	equal(t, "the app's sign-in", r.listTokens()["claude-2@mum"].App.ConnectedBy, "browser-2@mum")
	revoked, err := admin.RevokeToken.Ask(t.Context(), r.operator, admin.Name{Name: "browser-2@mum"})
	equal(t, "the apps that went with it", fmt.Sprint(revoked.Apps, err), "[claude-2@mum] <nil>")

	r.do(t.Context(), http.MethodPost, strings.TrimPrefix(r.loginLink(admin.Token{Name: "kim", Role: "read"}), publicURL), strings.NewReader("form_id=1"),
		"Content-Type", "application/x-www-form-urlencoded", "User-Agent", "Mozilla/5.0 (Linux; Android 16; K) Mobile")
	equal(t, "the device", r.listTokens()["browser@kim"].Device, "Android")
}

func TestAnAppWorksAtEveryFrontUntilItIsRevoked(t *testing.T) {
	t.Parallel()
	r := newPublicRig(t)
	other := *r
	other.startFront(config.Settings{"WAYGATE_ADDR": "127.0.0.1:0", "WAYGATE_PUBLIC_URL": publicURL})
	a, browser := r.newApp("Claude Code"), r.signIn(theOperator)
	b := app{&other, a.id, a.verifier}
	code := browser.Open(a.authorizeURL("")).Submit("", "decision=allow&role=write").Redirect().Get("code")
	first := b.exchange(code, "")
	equal(t, "at the front that did not issue it", r.statusAt("/mcp", first.Access), http.StatusOK)

	equal(t, "another client's refresh", a.refresh(first.Refresh, "client_id="+r.newApp("Other").id).Error, "invalid_grant")
	equal(t, "a refresh for another resource", a.refresh(first.Refresh, "resource="+publicURL+"/mcp/test").Error, "invalid_target")
	equal(t, "an access token as a refresh token", a.refresh(first.Access, "").Error, "invalid_grant")
	raced := make([]tokenAnswer, 6)
	var racing sync.WaitGroup
	for i := range raced {
		racing.Go(func() { raced[i] = []app{a, b}[i%2].refresh(first.Refresh, "") })
	}
	racing.Wait()
	second := raced[0]
	for _, answer := range raced {
		if answer != second || answer.Scope != "read write" || answer.Refresh == first.Refresh {
			t.Errorf("racing refreshes got %+v and %+v", answer, second)
		}
	}

	other.client(modern, second.Access).call("test_poke", "{}")
	testenv.Eventually(t, "the last use is listed", func() bool { return !r.listTokens()["claude-code@operator"].App.LastUsed.IsZero() })
	var stored strings.Builder
	_ = filepath.WalkDir(r.hub.Settings.DataDir(), func(path string, _ fs.DirEntry, _ error) error {
		data, _ := os.ReadFile(path) // It is a folder, or a file that the hub has just replaced.
		stored.Write(data)
		return nil
	})
	for _, secret := range []string{code[65:], first.Access[69:], second.Access[69:], second.Refresh[4:30], second.Refresh[31:]} {
		equal(t, secret+" is on disk", strings.Contains(stored.String(), secret), false)
	}

	// This token has the app's secret and is not its newest, as is true of one that was stolen and replaced.
	stream := other.client(modern, second.Access).listen()
	equal(t, "an old refresh token", a.refresh(second.Refresh+"old", "").Error, "invalid_grant")
	stream.last()
	equal(t, "the access token", r.statusAt("/mcp", second.Access)+other.statusAt("/mcp", second.Access), 2*http.StatusUnauthorized)
	equal(t, "the newest refresh token", b.refresh(second.Refresh, "").Error, "invalid_grant")

	leaving := a.connect(browser, "", "")
	for range 2 {
		a.post("/-/oauth/revoke", url.Values{"token": {leaving.Refresh}}, "")
	}
	equal(t, "an app that has revoked itself", r.statusAt("/mcp", leaving.Access), http.StatusUnauthorized)

	log := r.client(modern, r.token("boss", "admin", "", "", ""))
	testenv.Eventually(t, "the second front knows the token", func() bool { return r.statusAt("/mcp", log.token) == http.StatusOK })
	contains(t, log.call("hub_audit_log", "{}"),
		`"tool":"login","caller":"local"`, `"tool":"sign in","caller":"browser@operator"`, `"tool":"app connect","caller":"browser@operator"`, `Claude Code`,
		`"tool":"poke","caller":"claude-code@operator"`, `"tool":"app revoke","caller":"claude-code@operator"`, "may have been stolen")
}
