package mcrcon_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/waygate/waygate/internal/sim/minecraft"
	"github.com/waygate/waygate/internal/testenv"
)

func (r *rig) metric(name string) float64 {
	return metrics(r.t, r.Env.Metrics)[name]
}

func TestALiveDeathRecordsItsPlaceAndTheInventory(t *testing.T) {
	t.Parallel()
	onEachServer(t, func(t *testing.T, server minecraft.Config) {
		game, _ := startGame(t, server)
		game.JoinTeam("[Red] ", "Kim")
		game.Do(func(g *minecraft.Game) {
			kim := g.Player("Kim")
			kim.Dimension, kim.Pos, kim.Data["Inventory"] = minecraft.Nether, minecraft.Vec{-10.5, 31, 7}, `[{Slot: 0b, id: "minecraft:diamond", count: 9}]`
		})
		must(t, game.SavePlayer("Kim"))
		// Another account has had the name, as after a change to online mode.
		const other = "00000000-0000-3000-8000-000000000000"
		dir := game.Settings()["MC_DIR"]
		must(t, os.WriteFile(filepath.Join(dir, "whitelist.json"), []byte(`[{"name":"Kim","uuid":"`+other+`"}]`), 0o600))
		must(t, os.MkdirAll(filepath.Join(dir, "world", "playerdata"), 0o700))
		must(t, os.WriteFile(filepath.Join(dir, "world", "playerdata", other+".dat"), nil, 0o600))
		r := start(t, game.Settings())
		game.LogSystemMessage("[Sam] Kim drowned")
		game.Log("Named entity Cow['Kim'/12] died: Kim drowned")
		game.Die("Kim", "tried to swim in lava")
		r.expectEvents("death Kim [Red] Kim tried to swim in lava")

		const place = `"dimension":"minecraft:the_nether","position":{"x":-11,"y":31,"z":7}`
		chat := r.InChat(plainPlayer)
		info := chat.MustCall("player_info", `{"player":"Kim"}`, nil).Result
		for _, got := range []json.RawMessage{r.Events("death")[0].Data, info, chat.MustCall("history", `{"kind":"death"}`, nil).Result} {
			if !strings.Contains(string(got), place) {
				t.Errorf("got %s", got)
			}
		}
		if !strings.Contains(string(info), `"count":9,"name":"Diamond"}],"inventory_at"`) {
			t.Errorf("got %s", info)
		}
		testenv.Eventually(t, "the death is counted", func() bool { return r.metric("waygate_mc_deaths_total") == 1 })
	})
}

func TestLagAndCrashesAreEventsAndMetrics(t *testing.T) {
	t.Parallel()
	game, _ := startGame(t, minecraft.Config{})
	game.Join("Kim")
	game.Do(func(g *minecraft.Game) { g.TickMillis = 125 })
	r := start(t, game.Settings())
	testenv.Eventually(t, "the speed is measured", func() bool {
		return r.metric("waygate_mc_tps") == 8 && r.metric("waygate_mc_tick_seconds") == 0.125 && r.metric("waygate_mc_tps_target") == 20
	})
	game.FallBehind(2500 * time.Millisecond)
	must(t, game.Crash("Ticking entity", "java.lang.NullPointerException"))
	must(t, game.Restart())
	want := []string{"lag", "crash java.lang.NullPointerException", "server_start 1.21.11"}
	r.expectEvents(want...)
	if lag, crash := string(r.Events("lag")[0].Data), string(r.Events("crash")[0].Data); !strings.Contains(lag, `"behind_ms":2500`) || !strings.Contains(crash, `"reason":"exception","report":"crash-`) {
		t.Errorf("got %s and %s", lag, crash)
	}
	game.Stop()
	r.expectEvents(append(want, "server_stop")...)
	testenv.Eventually(t, "a stopped server has no speed", func() bool { return r.metric("waygate_mc_tps") == 0 && r.metric("waygate_mc_crashes_total") == 1 })
}

func TestAKilledServerIsACrashBeforeItStartsAgain(t *testing.T) {
	t.Parallel()
	game, _ := startGame(t, minecraft.Config{})
	r := start(t, game.Settings())
	testenv.Eventually(t, "the server has answered", func() bool { return r.metric("waygate_mc_tps") == 20 })
	game.Kill()
	testenv.Eventually(t, "the crash is noticed", func() bool {
		game.FallBehind(3 * time.Second) // Each event brings the monitor's next check forward.
		return len(r.Events("crash")) > 0
	})
	if got := r.Events("crash"); len(got) != 1 || !strings.Contains(string(got[0].Data), `"reason":"killed"`) {
		t.Errorf("got %+v", got)
	}
}
