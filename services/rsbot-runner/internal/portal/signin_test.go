package portal

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/internal/sim/discord"
	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/rsbot-runner/internal/setup"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store"
)

const guild = "300000000000000001"

var (
	listed   = discord.User{ID: "200000000000000001", Username: "ada", GlobalName: "Ada"}
	member   = discord.User{ID: "200000000000000002", Username: "max", Guilds: []string{"300000000000000009", guild}}
	chief    = discord.User{ID: "200000000000000003", Username: "olive"}
	outsider = discord.User{ID: "200000000000000004", Username: "oscar", Guilds: []string{"300000000000000009"}}
)

func withDiscord() config.Settings {
	return config.Settings{
		"DISCORD_CLIENT_ID": "100000000000000001", "DISCORD_CLIENT_SECRET": "made-up-client-secret",
		"DISCORD_ALLOWED_USERS": listed.ID, "DISCORD_ALLOWED_GUILDS": guild, "DISCORD_OPERATORS": chief.ID,
	}
}

// consent goes to Discord as the user, and returns the address that Discord sends the browser back to.
func (v *visitor) consent(user discord.User, answer string) string {
	v.t.Helper()
	v.site.discord.LogIn(user)
	return v.post(v.get(discordStartPath).header.Get("Location"), "answer", answer).header.Get("Location")
}

func (s *site) signedInWithDiscord(user discord.User) *visitor {
	s.t.Helper()
	v := s.stranger()
	v.want(v.get(v.consent(user, "authorize")), http.StatusSeeOther)
	v.readToken()
	return v
}

func (s *site) sessionCount() int { return len(s.column(`SELECT expires::text FROM sessions`)) }

func TestDiscordLetsInOnlyTheAllowed(t *testing.T) {
	s := newSite(t, withDiscord())
	v := s.stranger()
	v.want(v.get("/sign-in"), http.StatusOK, s.url+discordStartPath)
	v.want(v.get(v.consent(outsider, "authorize")), http.StatusForbidden, "allow the id "+outsider.ID)
	if owners := s.column(`SELECT name FROM owners`); v.isSignedIn() || s.sessionCount() != 0 || len(owners) != 0 {
		t.Errorf("an outsider left %d sessions and the owners %v", s.sessionCount(), owners)
	}
	for user, status := range map[*discord.User]int{&listed: http.StatusForbidden, &member: http.StatusForbidden, &chief: http.StatusOK} {
		v := s.signedInWithDiscord(*user)
		v.want(v.get("/account"), http.StatusOK, "discord-"+user.ID)
		v.want(v.get("/operator"), status)
	}
	if live := s.discord.LiveTokens(); live != 1 {
		t.Errorf("%d Discord tokens live on, want only that of the guild's member", live)
	}
}

func TestAFailedDiscordSignInLeavesNoSession(t *testing.T) {
	s := newSite(t, withDiscord())
	v := s.stranger()

	// The state: none, another browser's, and an earlier attempt's.
	v.want(v.get(discordReturnPath+"?code=x&state="), http.StatusBadRequest, "another browser")
	v.want(v.get(s.stranger().consent(listed, "authorize")), http.StatusBadRequest, "another browser")
	earlier := v.consent(listed, "authorize")
	ownScope, _ := url.Parse(v.consent(outsider, "authorize"))
	v.want(v.get(earlier), http.StatusBadRequest, "another browser")

	// PKCE: the right state, with the code of someone else's attempt.
	others, _ := url.Parse(s.stranger().consent(chief, "authorize"))
	mixed := url.Values{"code": others.Query()["code"], "state": ownScope.Query()["state"]}
	v.want(v.get(discordReturnPath+"?"+mixed.Encode()), http.StatusBadRequest, "did not accept")

	v.want(v.get(v.consent(listed, "cancel")), http.StatusForbidden, "cancelled", "Sign in with Discord")

	s.discord.Fail(discord.Fault{Path: "/api/v10/users/@me/guilds", Status: http.StatusBadGateway})
	v.want(v.get(v.consent(member, "authorize")), http.StatusServiceUnavailable, "Discord is not answering")

	if s.sessionCount() != 0 {
		t.Errorf("%d sessions were stored", s.sessionCount())
	}
}

func TestLeavingTheAllowListEndsAccess(t *testing.T) {
	s := newSite(t, withDiscord())
	ada, maxine, olive := s.signedInWithDiscord(listed), s.signedInWithDiscord(member), s.signedInWithDiscord(chief)
	for name, user := range map[string]discord.User{"adas": listed, "maxs": member, "olives": chief} {
		s.play("discord-"+user.ID, name)
	}
	for _, v := range []*visitor{ada, olive} {
		v.want(v.post("/account/tokens", "name", "laptop"), http.StatusOK)
	}

	settings := withDiscord()
	settings["DISCORD_ALLOWED_USERS"], settings["DISCORD_ALLOWED_GUILDS"], settings["DISCORD_OPERATORS"] = chief.ID, "", ""
	s.restart(settings)
	if ada.isSignedIn() || maxine.isSignedIn() {
		t.Error("a session outlived its place on the list")
	}
	olive.want(olive.get("/operator"), http.StatusForbidden)
	testenv.Eventually(t, "only olive is admitted", func() bool {
		admitted, err := s.store.Admissions(t.Context())
		return err == nil && len(admitted) == 1
	})
	if running := s.column(`SELECT name FROM avatars WHERE enabled`); !slices.Equal(running, []string{"olives"}) {
		t.Errorf("these avatars still run: %v", running)
	}
	olive.want(olive.get("/account"), http.StatusOK, "revoke-laptop")
	s.awaitNoTokens("discord-" + listed.ID)
}

func (s *site) awaitNoTokens(owner string) {
	s.t.Helper()
	testenv.Eventually(s.t, owner+" has no tokens", func() bool {
		list, err := s.fleet.Tokens(s.t.Context(), store.Everyone, owner)
		return err == nil && len(list.Tokens) == 0
	})
}

func TestLeavingAGuildEndsAccessWithinADay(t *testing.T) {
	s, owner := newSite(t, withDiscord()), "discord-"+member.ID
	v := s.signedInWithDiscord(member)
	s.play(owner, "maxs")
	v.want(v.post("/account/tokens", "name", "laptop"), http.StatusOK)
	// passADay brings the next check forward by a day, and waits until it has been made.
	passADay := func(until string) {
		s.column(`UPDATE owners SET guilds_due = guilds_due - interval '1 day' RETURNING ''`)
		testenv.Eventually(t, until, func() bool { return len(s.column(`SELECT name FROM owners WHERE `+until)) == 1 })
	}
	passADay(`guilds_due > now() + interval '1 hour'`)

	s.discord.Fail(discord.Fault{Path: "/api/v10/users/@me/guilds", Status: http.StatusBadGateway})
	s.column(`UPDATE owners SET guilds_due = now() RETURNING ''`)
	testenv.Eventually(t, "the outage is logged", func() bool { return strings.Contains(s.log.String(), "could not yet check") })
	if !v.isSignedIn() {
		t.Fatal("a member was shut out")
	}

	s.discord.SetGuilds(member.ID, outsider.Guilds...)
	passADay(`barred`)
	s.awaitNoTokens(owner)
	if running := s.column(`SELECT name FROM avatars WHERE enabled`); v.isSignedIn() || len(running) != 0 || s.discord.LiveTokens() != 0 {
		t.Errorf("the session, the avatars %v or %d of Discord's tokens go on", running, s.discord.LiveTokens())
	}
	if _, err := s.fleet.Start(t.Context(), store.Everyone, "maxs"); proto.CodeOf(err) != proto.Forbidden {
		t.Errorf("starting a barred owner's avatar: %v", err)
	}
	if !s.signedInWithDiscord(member).isSignedIn() {
		t.Error("joining the guild again does not let them back in")
	}
}

func TestAMemberWhoIsAlsoListedIsCheckedOnceOnlyTheGuildAdmitsThem(t *testing.T) {
	settings := withDiscord()
	settings["DISCORD_ALLOWED_USERS"] = member.ID
	s := newSite(t, settings)
	v := s.signedInWithDiscord(member)
	s.restart(withDiscord())
	s.discord.SetGuilds(member.ID)
	s.column(`UPDATE owners SET guilds_due = now() RETURNING ''`)
	testenv.Eventually(t, "they are shut out", func() bool { return !v.isSignedIn() })
}

// The first release kept no refresh token.
func TestAMemberWithoutATokenIsMarkedAndShutOutByARefusedSignIn(t *testing.T) {
	s := newSite(t, withDiscord())
	v, olive := s.signedInWithDiscord(member), s.operator("olive")
	olive.wantNo(olive.get("/operator"), "cannot tell")
	must(t, s.store.SetDiscordToken(t.Context(), "discord-"+member.ID, ""))
	olive.want(olive.get("/operator"), http.StatusOK, "cannot tell if they leave")

	left, another := member, s.stranger()
	left.Guilds = nil
	another.want(another.get(another.consent(left, "authorize")), http.StatusForbidden)
	if v.isSignedIn() {
		t.Error("their session goes on")
	}
}

func TestSigningInReturnsOnlyToThisSite(t *testing.T) {
	s := newSite(t, nil)
	for planted, want := range map[string]string{"/library?done=x": "/library?done=x", "//elsewhere.example": "/", `/\elsewhere.example`: "/", "https://elsewhere.example": "/"} {
		v := s.stranger()
		v.client.Jar.SetCookies(s.portal.url, []*http.Cookie{{Name: returnCookie, Value: url.QueryEscape(planted)}})
		if got := v.post(setup.InvitePath, "link", s.link("alice", time.Hour)).header.Get("Location"); got != want {
			t.Errorf("%s led to %s", planted, got)
		}
	}
}

func TestALinkSurvivesAPreviewAndWorksOnce(t *testing.T) {
	s := newSite(t, nil)
	link := s.link("alice", time.Hour)
	sent, secret, _ := strings.Cut(link, "#")
	preview, first, second := s.stranger(), s.stranger(), s.stranger()
	preview.want(preview.get(sent), http.StatusOK, `id="invite"`)
	first.want(first.submit(setup.InvitePath, "link", " "+link+"\n"), http.StatusOK, "Your avatars")
	second.want(second.post(setup.InvitePath, "link", link), http.StatusNotFound, "has been used")
	second.want(second.post(setup.InvitePath, "link", s.link("alice", -time.Second)), http.StatusNotFound, "has expired")
	if preview.isSignedIn() || second.isSignedIn() || s.sessionCount() != 1 {
		t.Errorf("there are %d sessions", s.sessionCount())
	}
	if log := s.log.String(); strings.Contains(log, secret) || !strings.Contains(log, "owner=alice") {
		t.Errorf("the log should name the owner and not the secret:\n%s", log)
	}
}

func TestASessionIsRenewedAndEnds(t *testing.T) {
	s := newSite(t, nil)
	// copyOf is whoever has learnt the browser's present cookie.
	copyOf := func(v *visitor) *visitor {
		other := s.stranger()
		other.client.Jar.SetCookies(s.portal.url, v.client.Jar.Cookies(s.portal.url))
		if !other.isSignedIn() {
			t.Fatal("the copy does not work")
		}
		return other
	}
	v := s.signedIn("bob")
	earlier := copyOf(v)
	v.want(v.submit(setup.InvitePath, "link", s.link("alice", time.Hour)), http.StatusOK, "alice")
	if earlier.isSignedIn() {
		t.Error("the id from before the sign-in still works")
	}

	earlier = copyOf(v)
	v.readToken()
	v.want(v.submit("/sign-out"), http.StatusOK, "You are signed out")
	if earlier.isSignedIn() {
		t.Error("the id still works after signing out")
	}

	v = s.signedIn("alice")
	s.column(`UPDATE sessions SET expires = expires - $1::interval RETURNING ''`, linkSessionLife+time.Minute)
	v.want(v.post("/account/budget", "dollars", "1"), http.StatusUnauthorized, "You are signed out")
}

func TestAnOwnersSessionsAreCappedAndCanAllBeEnded(t *testing.T) {
	s := newSite(t, nil)
	bob := s.signedIn("bob")
	var devices []*visitor
	for range store.MaxSessions + 1 {
		devices = append(devices, s.signedIn("alice"))
	}
	if devices[0].isSignedIn() || !devices[1].isSignedIn() {
		t.Error("past the cap, the oldest session and no other should end")
	}
	devices[1].submit("/sign-out/everywhere")
	if devices[2].isSignedIn() || !bob.isSignedIn() || s.sessionCount() != 1 {
		t.Errorf("%d sessions are left, want only bob's", s.sessionCount())
	}
}

func TestAFloodLocksOutNobodyElse(t *testing.T) {
	s := newSite(t, withDiscord())
	s.restart(withDiscord(), tightLimits)
	alice, flood, other := s.signedIn("alice"), s.stranger(), s.stranger()
	for _, v := range []*visitor{alice, flood} {
		v.header.Set("X-Forwarded-For", "192.0.2.1")
	}
	other.header.Set("X-Forwarded-For", "192.0.2.1, 192.0.2.2")
	for range tightBurst {
		flood.want(flood.post(setup.InvitePath, "link", "guess"), http.StatusNotFound)
		flood.want(flood.get("/hiscores"), http.StatusOK)
	}
	flood.want(flood.post(setup.InvitePath, "link", "guess"), http.StatusTooManyRequests)
	flood.want(flood.get("/hiscores"), http.StatusTooManyRequests)
	flood.want(flood.get(flood.consent(listed, "authorize")), http.StatusTooManyRequests)

	other.want(other.get(other.consent(listed, "authorize")), http.StatusSeeOther)
	alice.want(alice.get("/hiscores"), http.StatusOK)
	flood.want(flood.post(setup.InvitePath, "link", s.link("bob", time.Hour)), http.StatusSeeOther)

	for range tightBurst {
		alice.want(alice.post("/account/budget", "dollars", "1"), http.StatusSeeOther)
	}
	alice.want(alice.post("/account/budget", "dollars", "1"), http.StatusTooManyRequests)
}

func TestBehindHTTPS(t *testing.T) {
	s := newSite(t, config.Settings{"RSBOT_PUBLIC_URL": "https://avatars.example.org"})
	request := httptest.NewRequest(http.MethodPost, "http://avatars.example.org/invite", strings.NewReader("link="+s.link("alice", time.Hour)))
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.Header.Set("Origin", "https://avatars.example.org")
	response := httptest.NewRecorder()
	s.portal.ServeHTTP(response, request)
	cookie, err := http.ParseSetCookie(response.Header().Get("Set-Cookie"))
	must(t, err)
	if !strings.HasPrefix(cookie.Name, "__Host-") || !cookie.Secure || !cookie.HttpOnly || cookie.SameSite != http.SameSiteLaxMode {
		t.Errorf("the cookie is %s", cookie)
	}

	v := s.stranger()
	v.header.Set("Host", "rebound.example")
	v.want(v.get("/hiscores"), http.StatusMisdirectedRequest, "RSBOT_PUBLIC_URL")
	v.want(v.get(healthPath), http.StatusOK, "ok")
}
