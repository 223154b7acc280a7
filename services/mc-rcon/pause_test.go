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
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
)

// pauseStatus is the part of server_status, and of its state topic, that a pause changes.
type pauseStatus struct {
	Paused  bool
	Players *struct{ Online, Max int }
	RCON    struct{ Usable bool }
}

// awaitHealth waits until the heartbeat has a state, and the state topic agrees about the pause.
func (r *rig) awaitHealth(want wire.Health) {
	r.t.Helper()
	testenv.Eventually(r.t, "the spoke is "+string(want), func() bool {
		var state pauseStatus
		return json.Unmarshal(r.State("status").Data, &state) == nil && state.Paused == (want == "paused") && r.hub.Spoke(address).State == want
	})
}

func TestAPausedServerSleepsUntilAToolNeedsIt(t *testing.T) {
	t.Parallel()
	onAnyServer(t, func(t *testing.T, config minecraft.Config) {
		game, _ := startGame(t, config)
		r := start(t, game.Settings())
		r.awaitHealth(wire.Ready)
		must(t, game.Pause(0))
		r.awaitHealth("paused")

		var got pauseStatus
		r.MustCall("server_status", nil, &got)
		if !got.Paused || !got.RCON.Usable || got.Players == nil || got.Players.Online != 0 || got.Players.Max != 20 {
			t.Errorf("got %+v", got)
		}
		if body, err := r.Read(t.Context(), "status"); err != nil || !strings.Contains(string(body), `"paused":true`) {
			t.Errorf("the resource is %s, %v", body, err)
		}
		families, err := r.Env.Metrics.Gather()
		must(t, err)
		for _, family := range families {
			for _, metric := range family.GetMetric() {
				if family.GetName() == "waygate_mc_usable" && metric.GetGauge().GetValue() != 1 {
					t.Errorf("an alert would fire for %v", metric)
				}
			}
		}
		if got := metrics(t, r.Env.Metrics)["waygate_mc_paused"]; got != 1 {
			t.Errorf("waygate_mc_paused is %v", got)
		}
		r.MustCall("recent_log", nil, nil)

		// Nor does a start wake it, with chat to catch up on.
		r.Stop()
		game.Join("Alex")
		game.Chat("Alex", "good night")
		game.Leave("Alex")
		must(t, game.Pause(0)) // A real server logs nothing after its marker.
		r.start()
		r.expectEvents("join Alex", "chat Alex good night (trusted)", "leave Alex")
		r.awaitHealth("paused")
		if !game.Paused() {
			t.Fatal("the server was woken")
		}

		r.MustCall("run_command", `{"command":"time set 5"}`, nil)
		r.awaitHealth(wire.Ready)
		if got := metrics(t, r.Env.Metrics)["waygate_mc_paused"]; got != 0 {
			t.Errorf("waygate_mc_paused is %v", got)
		}
	})
}

func TestAToolWaitsForAServerThatIsSlowToWake(t *testing.T) {
	t.Parallel()
	game, _ := startGame(t, minecraft.Config{})
	r := start(t, game.Settings())
	must(t, game.Pause(6*time.Second)) // longer than an ordinary login may take
	var result struct{ Output string }
	r.MustCall("run_command", `{"command":"difficulty"}`, &result)
	if result.Output != "The difficulty is Normal" {
		t.Errorf("got %q", result.Output)
	}
}

// The image leaves .paused behind when its container is killed, and does not remove it at the next start.
func TestALeftoverPauseMarkerHidesNothing(t *testing.T) {
	t.Parallel()
	game, dir := startGame(t, minecraft.Config{})
	r := start(t, game.Settings())
	r.awaitHealth(wire.Ready)
	must(t, game.Pause(0))
	r.awaitHealth("paused")
	game.Stop()
	r.refuses(proto.Admin, "run_command", `{"command":"list"}`, proto.Unavailable, "Cannot reach")
	r.awaitHealth(wire.Degraded)

	r.Stop()
	anHourAgo := time.Now().Add(-time.Hour)
	must(t, os.Chtimes(filepath.Join(dir, ".paused"), anHourAgo, anHourAgo))
	must(t, game.Restart())
	game.Join("Alex")
	r.start()
	var got pauseStatus
	r.MustCall("server_status", nil, &got)
	if got.Paused || got.Players == nil || got.Players.Online != 1 {
		t.Errorf("got %+v", got)
	}
}
