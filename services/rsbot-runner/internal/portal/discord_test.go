package portal

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/oauth2"

	sim "github.com/waygate/waygate/internal/sim/discord"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/rsbot-runner/internal/setup"
)

var (
	app      = sim.App{ClientID: "100000000000000001", ClientSecret: "made-up", RedirectURI: "https://portal.example/back"}
	ada      = sim.User{ID: "200000000000000001", Username: "ada"}
	verifier = oauth2.GenerateVerifier()
)

func startDiscord(t *testing.T, secret string, guilds ...string) (*sim.Server, *discordClient) {
	fake := sim.New(app)
	fake.LogIn(ada)
	server := httptest.NewServer(fake)
	t.Cleanup(server.Close)
	return fake, newDiscordClient(setup.DiscordSettings{URL: server.URL, ClientID: app.ClientID, ClientSecret: secret, AllowedGuilds: guilds}, app.RedirectURI)
}

// consent agrees on Discord's page, and returns the code.
func consent(t *testing.T, client *discordClient) string {
	t.Helper()
	browser := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := browser.PostForm(client.ConsentURL("state", verifier), url.Values{"answer": {"authorize"}})
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	back, err := response.Location()
	if err != nil {
		t.Fatalf("Discord answered %s", response.Status)
	}
	return back.Query().Get("code")
}

func TestIdentifyAsksForLittleAndItsTokenCanBeGivenBack(t *testing.T) {
	fake, client := startDiscord(t, app.ClientSecret)
	got, err := client.Identify(t.Context(), consent(t, client), verifier)
	if err != nil {
		t.Fatal(err)
	}
	client.Revoke(t.Context(), got.RefreshToken)
	if diff := cmp.Diff(discordUser{ID: ada.ID, Username: "ada", DisplayName: "ada", RefreshToken: got.RefreshToken}, got); diff != "" {
		t.Error(diff)
	}
	if !slices.Equal(fake.Scopes(), []string{"identify"}) || fake.LiveTokens() != 0 {
		t.Errorf("the scopes are %v, and %d tokens live on", fake.Scopes(), fake.LiveTokens())
	}
}

func TestGuildsAreFoundOnEveryPageThroughShortRateLimits(t *testing.T) {
	member := ada
	for i := range 450 {
		member.Guilds = append(member.Guilds, strconv.Itoa(300000000000000000+i))
	}
	want := []string{member.Guilds[0], member.Guilds[200], member.Guilds[449]}
	fake, client := startDiscord(t, app.ClientSecret, append([]string{"400000000000000000"}, want...)...)
	fake.LogIn(member)
	fake.Fail(sim.Fault{Path: "/api/oauth2/token", Status: http.StatusTooManyRequests, RetryAfter: 0.01})
	fake.Fail(sim.Fault{Path: "/api/v10/users/@me/guilds", Status: http.StatusTooManyRequests, RetryAfter: 0.01})
	got, err := client.Identify(t.Context(), consent(t, client), verifier)
	if err != nil || !slices.Equal(got.Guilds, want) {
		t.Errorf("got %v, %v; want %v", got.Guilds, err, want)
	}
}

func TestDiscordsFailuresNameTheirCause(t *testing.T) {
	for name, test := range map[string]struct {
		secret, verifier string
		fault            sim.Fault
		want             proto.Code
	}{
		"wrong secret":    {"mistyped", verifier, sim.Fault{}, proto.NotConfigured},
		"wrong verifier":  {app.ClientSecret, oauth2.GenerateVerifier(), sim.Fault{}, proto.InvalidArguments},
		"token outage":    {app.ClientSecret, verifier, sim.Fault{Path: "/api/oauth2/token", Status: 502}, proto.Unavailable},
		"guilds outage":   {app.ClientSecret, verifier, sim.Fault{Path: "/api/v10/users/@me/guilds", Status: 500}, proto.Unavailable},
		"long rate limit": {app.ClientSecret, verifier, sim.Fault{Path: "/api/v10/users/@me", Status: 429, RetryAfter: 600}, proto.Busy},
	} {
		t.Run(name, func(t *testing.T) {
			fake, client := startDiscord(t, test.secret, "300000000000000000")
			fake.Fail(test.fault)
			_, err := client.Identify(t.Context(), consent(t, client), test.verifier)
			if proto.CodeOf(err) != test.want || strings.Contains(err.Error(), test.secret) {
				t.Errorf("got %v (%s), want %s without the secret", err, proto.CodeOf(err), test.want)
			}
			if fake.LiveTokens() != 0 {
				t.Error("a token lives on")
			}
		})
	}
}

func TestACodeWorksOnce(t *testing.T) {
	_, client := startDiscord(t, app.ClientSecret)
	code := consent(t, client)
	if _, err := client.Identify(t.Context(), code, verifier); err != nil {
		t.Fatal(err)
	}
	if _, err := client.Identify(t.Context(), code, verifier); proto.CodeOf(err) != proto.InvalidArguments {
		t.Errorf("the second use gave %v", err)
	}
}
