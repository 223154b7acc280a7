package e2e

import (
	"context"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/waygate/waygate/e2e/internal/harness"
	"github.com/waygate/waygate/internal/sim/minecraft"
	"github.com/waygate/waygate/internal/sim/model"
	"github.com/waygate/waygate/internal/sim/ntfy"
	"github.com/waygate/waygate/internal/sim/osrs"
	"github.com/waygate/waygate/internal/testenv"
)

// phones is a stand-in for ntfy, with a topic for each person.
type phones struct {
	ntfy.Server
	t    *testing.T
	addr string
}

func startPhones(t *testing.T) *phones {
	p := &phones{t: t}
	server := httptest.NewServer(&p.Server)
	t.Cleanup(server.Close)
	p.addr = server.Listener.Addr().String()
	return p
}

func (p *phones) url(topic string) string { return ntfy.URL(p.addr, topic) }

// shown returns the title and body of each message to a topic.
func (p *phones) shown(topic string) (texts []string) {
	for _, message := range p.Messages() {
		if message.Topic == topic {
			texts = append(texts, message.Title+"\n"+message.Body)
		}
	}
	return texts
}

// first waits for a topic's first message.
func (p *phones) first(topic string) string {
	p.t.Helper()
	testenv.Eventually(p.t, topic+" gets a message", func() bool { return len(p.shown(topic)) > 0 })
	return p.shown(topic)[0]
}

func TestAFriendAloneIsToldOfTheirHerbsBirdHousesAndOffers(t *testing.T) {
	p := startPhones(t)
	s := newSite(t).with(map[string]string{"WAYGATE_NOTIFY": p.url("mine") + " " + p.url("alices") + "#owner=alice " + p.url("bobs") + "#owner=bob"})
	s.Up()
	game, settings := startRuneLite(t)
	player, now := osrs.NewPlayer("Zezima"), time.Now()
	player.Offers = []osrs.Offer{{Slot: 2, State: "BUYING", Item: osrs.Item{ID: 561, Name: "Nature rune", Qty: 1000}, Price: 110}}
	player.Patches = []osrs.Patch{{Region: "Falador", Type: "HERB", Group: "HERB", Produce: "Ranarr", State: "GROWING", VisitedAt: now, DoneAt: now.Add(time.Hour)}}
	player.BirdHouses = []osrs.BirdHouse{{Space: "Mushroom Meadow (North)", State: "SEEDED", VisitedAt: now}}
	game.Login(player)
	s.joined("osrs-link", "--owner", "alice").with(settings).Start("osrs-link")
	s.waitForCall("Ranarr", "osrs_farming_state", "account=alice:Zezima")
	s.waitForCall("Nature rune", "osrs_grand_exchange", "account=alice:Zezima")

	game.Play(func(p *osrs.Player) {
		p.Offers[0].State, p.Offers[0].Completed = "BOUGHT", 1000
		p.Patches[0].State = "HARVESTABLE"
		p.BirdHouses[0].VisitedAt = now.Add(-time.Hour)
	})
	want := []string{"Zezima bought 1,000 × Nature rune for 110,000 coins.", "Zezima: Ranarr in Falador", "Zezima: Mushroom Meadow (North)"}
	testenv.Eventually(t, "alice is told of all three", func() bool {
		return !slices.ContainsFunc(want, func(line string) bool { return !strings.Contains(strings.Join(p.shown("alices"), "\n"), line) })
	})
	if others := slices.Concat(p.shown("mine"), p.shown("bobs")); len(others) > 0 {
		t.Errorf("other people were told: %q", others)
	}
}

func TestATypoInTheKindsAndADeadDestinationAreReported(t *testing.T) {
	dead := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(dead.Close)
	s := newSite(t).with(map[string]string{"WAYGATE_NOTIFY": dead.URL + "/hook", "WAYGATE_NOTIFY_KINDS": "aproval,mc.crash"})
	const warning = "kinds that no connected game has: aproval;"
	s.Up().WaitFor(warning)
	s.Fails([]string{warning, "FAILED"}, "waygate", "notify", "test")
	s.Fails([]string{warning, "the last message to destination 1 (generic) failed"}, "waygate", "doctor")
}

func TestAFailedSnapshotIsToldByDefault(t *testing.T) {
	p, game := startPhones(t), startMinecraft(t)
	check(t, game.KeepTerrain())
	game.Handle("save-all", func(c *minecraft.Call) error {
		c.Reply("Unable to save the game (is there enough disk space?)")
		return nil
	})
	newSite(t).with(game.Settings()).with(map[string]string{"WAYGATE_NOTIFY": p.url("mine"), "MC_SNAPSHOT_EVERY": "1s"}).Up()
	harness.Contains(t, p.first("mine"), "A scheduled snapshot failed\n", "Unable to save")
}

func TestAFailedAvatarIsToldByDefault(t *testing.T) {
	p := startPhones(t)
	s := newAvatarSite(newSite(t).with(map[string]string{"WAYGATE_NOTIFY": p.url("mine")}), func(context.Context, model.Request) model.Reply {
		return model.Reply{Failure: &model.Failure{Status: http.StatusUnauthorized, Type: "authentication_error", Message: "The key was revoked."}}
	})
	s.Up()
	s.WaitForSpoke("rsbot-runner", "default", "ready")
	s.storeCredential("waygate", "operator")
	s.Waygate("call", "rsbot_create_avatar", "avatar=alder", "engine=claude-code")
	s.Waygate("call", "rsbot_start_avatar", "avatar=alder")
	harness.Contains(t, p.first("mine"), "Avatar failed\nalder has stopped.", "refused the credential")
}
