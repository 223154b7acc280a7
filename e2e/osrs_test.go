package e2e

import (
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/waygate/waygate/e2e/internal/harness"
	"github.com/waygate/waygate/internal/sim/osrs"
	"github.com/waygate/waygate/internal/testenv"
)

// startRuneLite returns a game at the login screen, and the settings that point a link at it.
func startRuneLite(t testing.TB) (*osrs.Plugin, map[string]string) {
	t.Helper()
	game, err := osrs.Start(testenv.FreePort(t))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(game.Close)
	return game, map[string]string{"RUNELITE_BRIDGE_PORT": strconv.Itoa(int(game.Port())), "OSRS_POLL_INTERVAL": "250ms"}
}

func (s *site) waitForRoute(path, text string, header ...string) {
	s.T.Helper()
	testenv.Eventually(s.T, path+" has "+text, func() bool {
		status, body := s.Get(path, header...)
		return status == http.StatusOK && strings.Contains(body, text)
	})
}

func TestTheBankOutlivesLogoutTheGameAndAKill(t *testing.T) {
	game, settings := startRuneLite(t)
	s := newSite(t).with(settings)
	first := s.Up()
	game.Login(osrs.NewPlayer("Zezima"))
	before := time.Now().Truncate(time.Millisecond)
	game.OpenBank()
	after := time.Now()
	s.waitForRoute("/osrs/bank", "Abyssal whip")
	doctor := s.Waygate("doctor")
	harness.Contains(t, doctor, "version 0.2.0, build 43a7500", "routes are readable")

	game.Logout()
	s.waitForRoute("/osrs/health", "LOGIN_SCREEN")
	game.Close()
	first.Kill()
	s.Up()

	var found struct {
		Online  bool
		Matches []struct {
			Name, Container string
			ObservedAt      time.Time
			AgeSeconds      *int
		}
	}
	s.Call(&found, "osrs_find_item", "query=whip")
	if found.Online || len(found.Matches) != 1 || found.Matches[0].Container != "bank" {
		t.Fatalf("got %+v", found)
	}
	if whip := found.Matches[0]; whip.AgeSeconds == nil || whip.ObservedAt.Before(before) || whip.ObservedAt.After(after) {
		t.Errorf("got %+v, and the bank was opened at %s", whip, before)
	}
	if strings.Contains(first.Log()+doctor, "secret") {
		t.Errorf("the login form's text is in:\n%s%s", first.Log(), doctor)
	}
}

func TestAFriendsLinkDeliversWhatItSawWhileTheHubWasDown(t *testing.T) {
	s := newSite(t)
	hub := s.Up()
	game, settings := startRuneLite(t)
	link := s.joined("osrs-link", "--owner", "alice").with(settings)
	alice := bearer(s.Waygate("token", "create", "alice", "--role", "read", "--owner", "alice"))
	bob := bearer(s.Waygate("token", "create", "bob", "--role", "read", "--owner", "bob"))
	hub.Stop()

	game.Login(osrs.NewPlayer("Alice A"))
	game.OpenBank()
	running := link.Start("osrs-link")
	testenv.Eventually(t, "the link has read the bank", func() bool { return game.Requests("/snapshot") >= 2 })
	game.Close()
	if status := running.Stop(); status != 0 {
		t.Errorf("the link exited with %d", status)
	}

	s.Up()
	link.Start("osrs-link")
	s.waitForRoute("/osrs/bank", "Abyssal whip", alice...)
	var bank struct {
		Account string
		Online  bool
	}
	if _, body := s.Get("/osrs/bank", alice...); json.Unmarshal([]byte(body), &bank) != nil || bank.Account != "alice:Alice A" || bank.Online {
		t.Errorf("alice got %.300s", body)
	}
	if status, body := s.Get("/osrs/bank", bob...); status != http.StatusNotFound || strings.Contains(body, "Alice") {
		t.Errorf("bob got %d %s", status, body)
	}
}
