package e2e

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/waygate/waygate/e2e/internal/harness"
	"github.com/waygate/waygate/internal/sim/minecraft"
	"github.com/waygate/waygate/internal/testenv"
)

func TestEachBuiltInGameNamesItsKindsOfEvent(t *testing.T) {
	game := startMinecraftAs(t, minecraft.Config{Version: "26.3"})
	s := newSite(t).with(game.Settings())
	s.Up()
	s.waitForCall("find_block_entities", "mc_list_scripts")
	s.WaitForSpoke("osrs-state", "default", "needs_setup")
	s.joined("rsbot-runner").Start("rsbot-runner")
	s.WaitForSpoke("rsbot-runner", "default", "needs_setup")
	s.Fails([]string{
		"mc has advancement, chat, crash, death, dropped, gap, join, lag, leave, server_start, server_stop, snapshot_failed",
		"osrs has birdhouse_ready, ", "rsbot has dropped, goal, level_up, state, turn",
	}, "waygate", "call", "hub_recent_events", "kind=nonsense")

	scoped := s.with(map[string]string{"WAYGATE_URL": s.URL(""), "WAYGATE_TOKEN": s.Waygate("token", "create", "phone", "--role", "read", "--game", "mc")})
	game.Join("Kim")
	game.Advance("Kim", "Stone Age")
	testenv.Eventually(t, "a token for the game reads its events", func() bool {
		return strings.Contains(scoped.Waygate("call", "hub_recent_events", "kind=advancement"), "Stone Age")
	})
	scoped.Fails([]string{"only the game mc"}, "waygate", "call", "hub_recent_events", "game=osrs")
}

func TestLookingAtAPausedServerLeavesItAsleep(t *testing.T) {
	c := newChatSiteOn(t, minecraft.Config{Flavour: minecraft.Paper, Version: "26.3", Essentials: true}, nil)
	c.game.Leave("Alex")
	c.game.Leave("Sam")
	emptyWorld := filepath.Join(c.Env["MC_DIR"], "world", "region")
	if err := errors.Join(os.MkdirAll(emptyWorld, 0o700), c.game.Pause(0)); err != nil {
		t.Fatal(err)
	}
	c.Up()
	c.WaitForSpoke("mc-rcon", "default", "paused")
	c.WaitForSpoke("mc-chat-agent", "default", "ready")
	c.gives([]string{"mc_server_status"}, `"paused":true`)
	c.gives([]string{"mc_get_ai_chat_status"}, `"usable":true`)
	_, page := c.Get("/")
	harness.Contains(t, page, "Paused", "wakes it")
	_, metrics := c.Get("/metrics")
	harness.Contains(t, metrics, `service="mc-rcon",state="paused"} 1`, `waygate_mc_paused{game_instance="default"} 1`, `part="rcon"} 1`)
	if !c.game.Paused() {
		t.Fatal("the server was woken")
	}

	c.gives([]string{"mc_run_command", "command=list"}, "There are 0 of")
	c.WaitForSpoke("mc-rcon", "default", "ready")
}
