package mcpfront_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/waygate/waygate/internal/admin"
	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/bus/hubstore"
	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/internal/hub/hubtest"
	"github.com/waygate/waygate/internal/secret"
	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/internal/wire"
	mcpfront "github.com/waygate/waygate/services/mcp-front"
)

func TestTheFirstTokenClosesTheFrontForGood(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	contains(t, r.get("/test/score", "").body, `"caller":"local","role":"admin"`)
	equal(t, "through an unannounced proxy", r.get("/test/score", "", "X-Forwarded-For", "203.0.113.7").status, http.StatusUnauthorized)
	equal(t, "a wrong token while open", r.get("/test/score", "wg_WRONG").status, http.StatusUnauthorized)
	openStream := r.client(modern, "").listen()

	first, err := admin.CreateToken.Ask(t.Context(), r.operator, admin.Token{Name: "laptop", Role: "write"})
	if err != nil || !first.First {
		t.Fatalf("%+v, %v", first, err)
	}
	openStream.last()
	for _, path := range []string{"/", "/mcp", "/mcp/test", "/test/score", "/metrics"} {
		equal(t, path, r.get(path, "").status, http.StatusUnauthorized)
	}
	contains(t, r.get("/mcp", "").body, "waygate token create")
	equal(t, "health", r.get("/healthz", "").status+r.get("/readyz", "").status, 2*http.StatusOK)
	contains(t, r.get("/test/score", first.Secret).body, `"caller":"laptop","role":"write"`)

	stream := r.client(legacy, first.Secret).listen()
	if _, err := admin.RevokeToken.Ask(t.Context(), r.operator, admin.Name{Name: "laptop"}); err != nil {
		t.Fatal(err)
	}
	stream.last()
	for range 2 {
		equal(t, "revoked", r.get("/test/score", first.Secret).status, http.StatusUnauthorized)
		equal(t, "with no token left", r.get("/test/score", "").status, http.StatusUnauthorized)
		equal(t, "the local credential", r.get("/test/score", r.front.Token).status, http.StatusOK)
		r.stop()
		r.startFront(nil)
	}
}

func TestOnlyATokensDigestIsStored(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	token := r.token("laptop", "read", "", "", "")
	var stored strings.Builder
	_ = filepath.WalkDir(r.hub.Settings.DataDir(), func(path string, _ fs.DirEntry, _ error) error {
		data, _ := os.ReadFile(path) // a folder, or a file that the hub has just replaced
		stored.Write(data)
		return nil
	})
	equal(t, "the digest is on disk", strings.Contains(stored.String(), secret.Digest(token)), true)
	equal(t, "the token is on disk", strings.Contains(stored.String(), token), false)
}

func TestASecondFrontFollowsTokenChanges(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	other := *r
	other.startFront(config.Settings{"WAYGATE_ADDR": "127.0.0.1:0"})
	token := r.token("laptop", "read", "", "", "")
	both := func(status int) func() bool {
		return func() bool {
			return r.get("/test/score", token).status == status && other.get("/test/score", token).status == status
		}
	}
	testenv.Eventually(t, "both accept the token", both(http.StatusOK))
	if _, err := admin.RevokeToken.Ask(t.Context(), r.operator, admin.Name{Name: "laptop"}); err != nil {
		t.Fatal(err)
	}
	testenv.Eventually(t, "both refuse it", both(http.StatusUnauthorized))
}

func TestAProxyNameNeedsATokenAndIsAllowed(t *testing.T) {
	t.Parallel()
	r := newRig(t, config.Settings{"WAYGATE_HOSTS": " https://Games.example/ , other.example:8443"})
	equal(t, "without a token", r.get("/test/score", "").status, http.StatusUnauthorized)
	equal(t, "the name", r.get("/test/score", r.front.Token, "Host", "games.example", "Origin", "https://games.example").status, http.StatusOK)
	contains(t, r.get("/test/score", r.front.Token, "Host", "third.example").body, "WAYGATE_HOSTS")
}

func TestEachTokenSeesAndReachesOnlyItsScope(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	r.addGame("test", "test", "second")
	osrs := r.addGame("osrs", "osrs-state", "default")

	reader := r.client(legacy, r.token("reader", "read", "", "", ""))
	equal(t, "a reader's tools", reader.list("tools"), "hub_recent_events hub_status osrs_echo osrs_wait test_echo test_wait")
	contains(t, reader.call("osrs_poke", "{}"), "forbidden: ", "needs the write role")
	contains(t, reader.call("osrs_echo", `{"need":"write"}`), "forbidden: ", "needs the write role")
	equal(t, "a resource above the role", r.get("/osrs/secret", reader.token).status, http.StatusForbidden)

	scoped := r.client(modern, r.token("scoped", "admin", "test", "second", ""))
	equal(t, "a scoped token's tools", scoped.list("tools"), "hub_recent_events test_echo test_hold test_poke test_purge test_wait")
	equal(t, "its resources", scoped.list("resources"), "test/second/score test/second/secret")
	contains(t, scoped.call("test_echo", "{}"), `"instance":"second"`)
	contains(t, scoped.call("test_poke", `{"instance":"default"}`), "forbidden: ", "only the instance second")
	contains(t, scoped.call("hub_audit_log", "{}"), "forbidden: ", "only the game test")
	contains(t, textOf(scoped.send(t.Context(), "resources/read", `"uri":"waygate://test/default/score"`).last()), "forbidden: ")

	owner := r.client(modern, r.token("friend", "write", "", "", "sam"))
	equal(t, "an owner's tools", owner.list("tools"), "osrs_echo osrs_hold osrs_poke osrs_wait")
	equal(t, "an owner's resources", owner.list("resources"), "osrs/default/score")
	contains(t, owner.call("osrs_echo", "{}"), `"owner":"sam"`)
	contains(t, r.get("/osrs/score", owner.token, "Waygate-Owner", "kim").body, `"owner":"sam"`)
	contains(t, owner.call("test_poke", `{"instance":"default"}`), "forbidden: ")
	contains(t, owner.call("hub_recent_events", "{}"), "forbidden: ")
	for _, token := range []string{owner.token, scoped.token} {
		for _, path := range []string{"/test/score?instance=default", "/hub/status", "/mcp/hub", "/metrics"} {
			equal(t, path, r.get(path, token).status, http.StatusForbidden)
		}
	}
	equal(t, "writes that ran", r.game.Pokes.Load()+osrs.Pokes.Load(), 0)
}

func TestTokensThatMakeNoSenseAreRefused(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	r.token("taken", "read", "", "", "")
	for want, token := range map[string]admin.Token{
		"exists":                 {Name: "taken", Role: "read"},
		"not a role":             {Name: "a", Role: "root"},
		"is not valid":           {Name: "mc-chat-agent:Alex", Role: "read"},
		"for this machine":       {Name: "Local", Role: "read"},
		"add --game":             {Name: "a", Role: "read", Instance: "one"},
		"at most the role write": {Name: "a", Role: "admin", Owner: "sam"},
		"no writes to approve":   {Name: "a", Role: "read", ApproveWrites: true},
		"already have expired":   {Name: "a", Role: "read", Expires: time.Now()},
		"has no owners":          {Name: "a", Role: "read", Game: "mc", Owner: "sam"},
	} {
		if _, err := admin.CreateToken.Ask(t.Context(), r.operator, token); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %q", token, err, want)
		}
	}
}

// A front that went on would stay open, and would miss every revocation.
func TestTokensInANewerFormatShutTheFront(t *testing.T) {
	t.Parallel()
	r := &rig{t: t, hub: hubtest.Start(t), front: admin.Front{Addr: testenv.FreeAddr(t)}}
	run := func() <-chan error {
		env, ended := r.frontEnv(), make(chan error, 1)
		hubtest.Go(t, func(ctx context.Context) error {
			ended <- mcpfront.Run(ctx, env)
			return nil
		})
		return ended
	}
	checkShut := func(ended <-chan error) {
		t.Helper()
		contains(t, fmt.Sprint(testenv.Receive(t, "the front's end", ended)), "tokens", "newer than this Waygate knows")
		equal(t, "the status, with nothing listening", r.get("/hub/status", "").status, 0)
	}
	running := run()
	testenv.Eventually(t, "the front is open", func() bool { return r.get("/hub/status", "").status == http.StatusOK })

	later := r.hub.Connect(bus.Identity{Service: "mcp-front"})
	_, err := later.Request("$KV.tokens.all", []byte(`{"v":3}`), wire.DefaultTimeout)
	if err := errors.Join(err, later.Publish(hubstore.TokensChanged, nil)); err != nil {
		t.Fatal(err)
	}
	checkShut(running)
	checkShut(run())
}

func TestRefusalsAreAuditedAndRepeatsCounted(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	reader, boss := r.client(modern, r.token("reader", "read", "", "", "")), r.client(modern, r.token("boss", "admin", "", "", ""))
	for range 50 {
		reader.call("test_poke", "{}")
		r.get("/mcp", "wg_WRONG")
	}
	boss.call("test_poke", `{"text":"once"}`)

	const want = `hub token create local ok 0
hub token create local ok 0
test poke reader forbidden 0
hub  address:127.0.0.1 unauthorized 0
test poke boss ok 0`
	var lines []string
	testenv.Eventually(t, "the call's end is in the log", func() bool {
		var log struct {
			Entries []struct {
				Game, Tool, Caller, Outcome string
				Count                       int
			}
		}
		if err := json.Unmarshal([]byte(boss.call("hub_audit_log", "{}")), &log); err != nil {
			t.Fatal(err)
		}
		lines = nil
		for _, e := range log.Entries {
			if e.Tool != "audit_log" {
				lines = append(lines, fmt.Sprint(e.Game, " ", e.Tool, " ", e.Caller, " ", e.Outcome, " ", e.Count))
			}
		}
		return strings.Contains(strings.Join(lines, "\n"), "boss ok")
	})
	contains(t, strings.Join(lines, "\n"), append(strings.Split(want, "\n"), "test poke reader forbidden 49", "unauthorized 49")...)
	equal(t, "entries", len(lines), 7)
}

func TestATokenForAMisspeltNameIsPointedOut(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	for token, want := range map[admin.Token]bool{
		{Name: "all"}:                false,
		{Name: "game", Game: "test"}: false,
		{Name: "instance", Game: "test", Instance: "default"}:     false,
		{Name: "wrong-game", Game: "tset"}:                        true,
		{Name: "wrong-instance", Game: "test", Instance: "other"}: true,
	} {
		token.Role = "read"
		made, err := admin.CreateToken.Ask(t.Context(), r.operator, token)
		if err != nil || made.ReachesNothing != want {
			t.Errorf("%s: reaches nothing is %t, %v", token.Name, made.ReachesNothing, err)
		}
	}
}
