package e2e

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/waygate/waygate/e2e/internal/harness"
	"github.com/waygate/waygate/internal/sim/minecraft"
	"github.com/waygate/waygate/internal/sim/osrs"
	"github.com/waygate/waygate/internal/testenv"
)

// joinOnceFollowed has a player join and chat until that gives an event, since
// mc-rcon's first start begins at the end of the log.
func joinOnceFollowed(s *site, server *minecraft.Server, player string) {
	s.T.Helper()
	server.Join(player)
	testenv.Eventually(s.T, "mc-rcon follows the log", func() bool {
		server.Chat(player, "anyone there?")
		return strings.Contains(s.Waygate("call", "hub_recent_events"), player)
	})
}

// levelUp links an owner's RuneLite, and waits for the event of a level gained.
func levelUp(s *site, owner, name string) {
	s.T.Helper()
	runeLite, settings := startRuneLite(s.T)
	runeLite.Login(osrs.NewPlayer(name))
	s.joined("osrs-link", "--owner", owner).with(settings).Start("osrs-link")
	testenv.Eventually(s.T, "the account is known", func() bool {
		stdout, _, _ := s.Try("waygate", "call", "osrs_game_state", "account="+owner+":"+name)
		return strings.Contains(stdout, "Attack")
	})
	runeLite.Play(func(p *osrs.Player) { p.XP["Attack"] = osrs.XPFor(51) })
	testenv.Eventually(s.T, "the level is an event", func() bool { return strings.Contains(s.Waygate("call", "hub_recent_events"), name) })
}

// postForm posts a token to a route, and does not follow a redirect.
func postForm(s *site, path, token string, header ...string) (status int, cookies []*http.Cookie) {
	s.T.Helper()
	request, _ := http.NewRequest(http.MethodPost, s.URL(path), strings.NewReader(url.Values{"token": {token}}.Encode()))
	request.Close = true
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for i := 0; i < len(header); i += 2 {
		request.Header.Set(header[i], header[i+1])
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		s.T.Fatal(err)
	}
	defer response.Body.Close()
	return response.StatusCode, response.Cookies()
}

func signInCookie(s *site, token string, header ...string) *http.Cookie {
	s.T.Helper()
	status, cookies := postForm(s, "/-/sign-in", token, header...)
	if status != http.StatusSeeOther || len(cookies) != 1 {
		s.T.Fatalf("signing in gave the status %d, and the cookies %v", status, cookies)
	}
	return cookies[0]
}

func asSent(cookie *http.Cookie) string { return cookie.Name + "=" + cookie.Value }

func TestThePageShowsEachTokenOnlyWhatItMaySee(t *testing.T) {
	survival, creative := startMinecraft(t), startMinecraft(t)
	s := newSite(t).with(survival.Settings())
	s.Up()
	second := s.joined("mc-rcon", "--instance", "creative").with(creative.Settings()).Start("mc-rcon")
	tokens := map[string]string{}
	for name, flags := range map[string]string{
		"admin": "--role admin", "mc": "--role read --game mc", "creative": "--role write --game mc --instance creative", "alice": "--role write --owner alice",
	} {
		tokens[name] = s.Waygate(append([]string{"token", "create", name}, strings.Fields(flags)...)...)
	}
	check := func(name string, shown, hidden []string) {
		t.Helper()
		for _, header := range [][]string{{"Authorization", "Bearer " + tokens[name]}, {"Cookie", asSent(signInCookie(s, tokens[name]))}} {
			_, page := s.Get("/", header...)
			_, page, _ = strings.Cut(page, "<body>")
			harness.Contains(t, page, shown...)
			for _, secret := range hidden {
				if strings.Contains(page, secret) {
					t.Errorf("with %s, %s sees %q", header[0], name, secret)
				}
			}
		}
	}

	check("admin", []string{"No account has been seen", "mc_recent_log", "hub_audit_log", "osrs_forget_account"}, nil)
	check("alice", []string{"osrs-state", "Needs setup", "Ask whoever runs"}, []string{"No account has been seen"})

	levelUp(s, "alice", "Alices Main")
	levelUp(s, "bob", "Bobs Main")
	check("admin", []string{"Alices Main", "Bobs Main"}, nil)
	check("mc", nil, []string{"Alices Main"})
	joinOnceFollowed(s, creative, "Builder")
	joinOnceFollowed(s, survival, "Survivor")
	check("mc", []string{"Survivor", "mc/creative", "mc_server_status"}, []string{"osrs", "mcp-front", "hub_status", "mc_send_message"})
	check("creative", []string{"Builder", "mc_send_message"}, []string{"Survivor", "osrs", "mc_recent_log", `<span class="tag">mc</span>`})
	check("alice", []string{"Alices Main", "osrs_whats_next"}, []string{"Bobs Main", "bob", "Survivor", "Builder", "mc-rcon", "mc_", "hub_"})

	second.Stop()
	s.WaitForSpoke("mc-rcon", "creative", "offline")
	check("creative", []string{"Something needs attention", "Offline", "waygate forget mc creative"}, nil)
}

func TestASignInOpensOnlyThePageAndOnlyWhileItLasts(t *testing.T) {
	s := newSite(t)
	s.Up()
	expect := func(want int, path string, header ...string) string {
		t.Helper()
		status, body := s.Get(path, header...)
		if status != want {
			t.Errorf("GET %s with %q has the status %d, want %d", path, header, status, want)
		}
		return body
	}

	// An open front is open to this machine, and not to what a proxy passes on.
	expect(http.StatusOK, "/")
	expect(http.StatusUnauthorized, "/", "X-Forwarded-For", "192.0.2.1")
	token := s.Waygate("token", "create", "phone", "--role", "admin")
	harness.Contains(t, expect(http.StatusUnauthorized, "/"), `"code":"unauthorized"`)
	harness.Contains(t, expect(http.StatusUnauthorized, "/", "Accept", "text/html"), "<form")

	for _, wrong := range []string{"", "wg_wrong", token + strings.Repeat(" ", 16<<10)} {
		if status, cookies := postForm(s, "/-/sign-in", wrong); status != http.StatusUnauthorized || len(cookies) > 0 {
			t.Errorf("signing in with %.20q gave the status %d, and the cookies %v", wrong, status, cookies)
		}
	}
	testenv.Eventually(t, "the failed sign-in is audited", func() bool { return strings.Contains(s.Waygate("call", "hub_audit_log"), "/-/sign-in") })
	if strings.Contains(s.Waygate("call", "hub_audit_log"), "wg_") {
		t.Error("the audit log holds what was typed")
	}
	if status, _ := postForm(s, "/-/sign-in", token, "Origin", "https://elsewhere.example"); status != http.StatusForbidden {
		t.Errorf("another site's form got the status %d", status)
	}

	phone, laptop := signInCookie(s, " "+token+"\r\n"), signInCookie(s, token, "X-Forwarded-Proto", "https")
	if !phone.HttpOnly || phone.SameSite != http.SameSiteLaxMode || phone.Secure || !laptop.Secure || strings.Contains(phone.Value, token) {
		t.Errorf("the cookies are %v over HTTP, and %v over HTTPS", phone, laptop)
	}
	harness.Contains(t, expect(http.StatusOK, "/", "Cookie", asSent(laptop), "X-Forwarded-Proto", "https"), "https://"+s.Env["WAYGATE_ADDR"]+"/mcp")
	for _, path := range []string{"/mcp", "/mcp/hub", "/hub/status", "/metrics"} {
		expect(http.StatusUnauthorized, path, "Cookie", asSent(phone))
	}
	expect(http.StatusUnauthorized, "/hub/status", "Authorization", "Bearer "+phone.Value)
	expect(http.StatusUnauthorized, "/", "Cookie", phone.Name+"="+token)

	expect(http.StatusOK, "/", "Cookie", asSent(phone))
	postForm(s, "/-/sign-out", "", "Cookie", asSent(phone))
	expect(http.StatusUnauthorized, "/", "Cookie", asSent(phone))
	expect(http.StatusOK, "/", "Cookie", asSent(laptop))

	s.Waygate("token", "revoke", "phone")
	s.Waygate("token", "create", "phone", "--role", "admin")
	harness.Contains(t, expect(http.StatusUnauthorized, "/", "Cookie", asSent(laptop), "Accept", "text/html"), "was revoked")
}

func TestThePageSaysWhenTheHubIsAway(t *testing.T) {
	s := newSite(t)
	hub := s.Hub()
	s.joined("mcp-front").Start("mcp-front")
	s.WaitUntilReady()
	var token string
	testenv.Eventually(t, "the front makes a token", func() bool {
		stdout, _, err := s.Try("waygate", "token", "create", "phone", "--role", "read")
		token = strings.TrimSpace(stdout)
		return err == nil
	})
	cookie := asSent(signInCookie(s, token))
	hub.Stop()
	for want, header := range map[int][]string{
		http.StatusOK:                 {"Authorization", "Bearer " + token},
		http.StatusServiceUnavailable: {"Cookie", cookie},
	} {
		testenv.Eventually(t, "the page says so with "+header[0], func() bool {
			status, page := s.Get("/", header...)
			return status == want && strings.Contains(page, "The hub is not answering")
		})
	}
}
