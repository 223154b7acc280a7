package mcrcon_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/internal/hub/hubtest"
	"github.com/waygate/waygate/internal/service"
	"github.com/waygate/waygate/internal/service/servicetest"
	"github.com/waygate/waygate/internal/sim/minecraft"
	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
	mcrcon "github.com/waygate/waygate/services/mc-rcon"
	"github.com/waygate/waygate/services/mc-rcon/internal/server/status"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/worldtest"
)

var (
	definition = service.Definition{Name: "mc-rcon", Run: mcrcon.Run, Doctor: mcrcon.Doctor}
	address    = wire.Address{Game: "mc", Instance: wire.DefaultInstance, Service: "mc-rcon"}
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func chestWorld(t *testing.T) string {
	return worldtest.New(t, worldtest.Full(0, 0).BlockEntity(1, 64, 2, "minecraft:chest", nil))
}

// startGame starts a server with a folder, and a world that holds one chest.
func startGame(t *testing.T, cfg minecraft.Config) (game *minecraft.Server, dir string) {
	t.Helper()
	cfg.Dir = testenv.TempDir(t)
	must(t, os.CopyFS(filepath.Join(cfg.Dir, "world"), os.DirFS(chestWorld(t))))
	game, err := minecraft.Start(cfg)
	must(t, err)
	t.Cleanup(game.Stop)
	return game, cfg.Dir
}

type rig struct {
	hubtest.Client
	servicetest.Running
	t        *testing.T
	hub      *hubtest.Hub
	settings config.Settings
}

func start(t *testing.T, settings config.Settings) *rig {
	t.Helper()
	if settings["MC_DIR"] != "" && settings["MC_SAMPLE_POSITIONS"] == "" {
		settings["MC_SAMPLE_POSITIONS"] = "false" // Many tests check which commands the server received.
	}
	r := &rig{t: t, hub: hubtest.Start(t), settings: settings}
	r.start()
	return r
}

func (r *rig) start() {
	r.t.Helper()
	r.Running = servicetest.Start(r.t, r.hub, definition, bus.Identity{}, r.settings)
	r.Client = r.hub.Client(address)
	r.CheckResult = r.checkScriptResult
}

func (r *rig) refuses(role proto.Role, tool, args string, code proto.Code, text string) {
	r.t.Helper()
	_, err := r.As(role).Call(r.t.Context(), tool, args)
	if proto.CodeOf(err) != code || !strings.Contains(err.Error(), text) {
		r.t.Errorf("%s %.80s: got %s: %v; want %s with %q", tool, args, proto.CodeOf(err), err, code, text)
	}
}

func TestRolesDecideWhatReachesTheServer(t *testing.T) {
	t.Parallel()
	onEachServer(t, func(t *testing.T, server minecraft.Config) {
		game, _ := startGame(t, server)
		settings := game.Settings()
		settings["MC_READ_COMMANDS"] = "tps, save-all"
		r := start(t, settings)
		for _, c := range []struct {
			role          proto.Role
			command, want string
		}{
			{proto.Read, " /list\n", "There are 0 of a max of 20 players online: "},
			{proto.Read, "save-all", "Saving the game (this may take a moment!)Saved the game"},
			{proto.Write, "time set noon", "Set the time to 6000"},
			{proto.Admin, "op Alex", "Made Alex a server operator"},
		} {
			var result struct{ Output string }
			r.As(c.role).MustCall("run_command", map[string]string{"command": c.command}, &result)
			if result.Output != c.want {
				t.Errorf("%q: got %q", c.command, result.Output)
			}
		}

		r.refuses(proto.Read, "run_command", `{"command":"give Mallory tnt"}`, proto.Forbidden, "needs the write role")
		r.refuses(proto.Write, "run_command", `{"command":"execute run op Mallory"}`, proto.Forbidden, "needs the admin role")
		r.refuses(proto.Write, "run_script", `{"name":"rcon","args":{"command":"op Mallory"}}`, proto.Forbidden, "needs the admin role")
		r.refuses(proto.Read, "run_script", `{"name":"reset_trial_spawners","args":{"player":"Mallory"}}`, proto.Forbidden, "write")
		r.refuses(proto.Read, "send_message", `{"text":"Mallory"}`, proto.Forbidden, "write")
		r.refuses(proto.Write, "recent_log", `{}`, proto.Forbidden, "admin")
		r.refuses(proto.Admin, "run_command", fmt.Sprintf(`{"command":"say Mallory %1435s"}`, "!"), proto.TooLarge, "1,446")
		if received := strings.Join(game.Commands(), "\n"); strings.Contains(received, "Mallory") {
			t.Errorf("a refused command was sent:\n%s", received)
		}
		if !slices.ContainsFunc(r.Audit(), func(a wire.Audit) bool { return a.Needed == proto.Admin && strings.Contains(a.Arguments, "op Alex") }) {
			t.Errorf("op is missing from the audit log: %+v", r.Audit())
		}
	})
}

func TestWithNothingSetUpItSaysWhatItNeeds(t *testing.T) {
	t.Parallel()
	r := start(t, nil)
	if spoke := r.hub.Spoke(address); spoke.State != wire.NeedsSetup || !strings.Contains(spoke.Detail, "MC_DIR") {
		t.Errorf("the first heartbeat says %s: %s", spoke.State, spoke.Detail)
	}
	r.refuses(proto.Admin, "run_command", `{"command":"list"}`, proto.NotConfigured, "MC_DIR")
	r.refuses(proto.Admin, "recent_log", `{}`, proto.NotConfigured, "LOG_PATH")
	r.refuses(proto.Admin, "run_script", `{"name":"find_block_entities"}`, proto.NotConfigured, "WORLD_DIR")
	r.refuses(proto.Admin, "run_script", `{"name":"nope"}`, proto.NotFound, "count_entities")

	var list struct{ Scripts []struct{ Name string } }
	r.MustCall("list_scripts", nil, &list)
	if scripts, err := mcrcon.Scripts(); err != nil || len(scripts) == 0 || len(scripts) != len(list.Scripts) {
		t.Errorf("list_scripts gave %v, and Scripts %d: %v", list, len(scripts), err)
	}
}

func TestTheWorldAndRCONEachWorkAlone(t *testing.T) {
	t.Parallel()
	r := start(t, config.Settings{"WORLD_DIR": chestWorld(t)})
	var found struct{ Total int }
	r.MustCall("run_script", `{"name":"find_block_entities","args":{"block_id":"chest"}}`, &found)
	if health := r.hub.Spoke(address).State; found.Total != 1 || health != wire.Ready {
		t.Errorf("world alone: found %d, %s", found.Total, health)
	}

	game, err := minecraft.Start(minecraft.Config{Version: "26.1"})
	must(t, err)
	t.Cleanup(game.Stop)
	r = start(t, game.Settings())
	var got status.Status
	r.MustCall("server_status", nil, &got)
	if got.Version != "26.1" || !got.RCON.Usable || got.Log.Usable || got.World.Usable || got.Time.DayTicks != 1000 {
		t.Errorf("RCON alone: %+v", got)
	}
}

func TestStatusFollowsTheServer(t *testing.T) {
	t.Parallel()
	onEachServer(t, func(t *testing.T, server minecraft.Config) {
		game, _ := startGame(t, server)
		r := start(t, game.Settings())
		state := func() (s status.Status) {
			_ = json.Unmarshal(r.State("status").Data, &s) // there may be none yet
			return s
		}
		game.JoinTeam("[Red] ", "Alex")
		testenv.Eventually(t, "the state shows Alex", func() bool {
			s := state()
			return s.Players != nil && slices.Equal(s.Players.Names, []string{"Alex"})
		})
		if s := state(); s.Version != server.Version || s.Time.GameTicks != 49000 || !s.RCON.Usable || !s.Log.Usable || !s.World.Usable {
			t.Errorf("got %+v", s)
		}
		if got := metrics(t, r.Env.Metrics); got["waygate_mc_players_online"] != 1 || got["waygate_mc_rcon_latency_seconds"] == 0 {
			t.Errorf("got %v", got)
		}

		game.Stop()
		testenv.Eventually(t, "the spoke is degraded", func() bool { return r.hub.Spoke(address).State == wire.Degraded && state().Players == nil })
		if _, stale := metrics(t, r.Env.Metrics)["waygate_mc_players_online"]; stale {
			t.Error("the player count outlived the server")
		}
		must(t, game.Restart())
		testenv.Eventually(t, "the spoke is ready", func() bool { return r.hub.Spoke(address).State == wire.Ready })
		if body, err := r.Read(t.Context(), "status"); err != nil || !strings.Contains(string(body), `"online":0`) {
			t.Errorf("the resource is %s, %v", body, err)
		}
	})
}

// metrics returns each gauge's and counter's value, and each histogram's count.
func metrics(t *testing.T, registry *prometheus.Registry) map[string]float64 {
	families, err := registry.Gather()
	must(t, err)
	values := map[string]float64{}
	for _, family := range families {
		metric := family.GetMetric()[0]
		values[family.GetName()] = metric.GetGauge().GetValue() + metric.GetCounter().GetValue() + float64(metric.GetHistogram().GetSampleCount())
	}
	return values
}

func TestPropertiesAreReadAgainOnReconnect(t *testing.T) {
	t.Parallel()
	old, dir := startGame(t, minecraft.Config{Password: "old"})
	r := start(t, old.Settings())
	r.MustCall("run_command", `{"command":"list"}`, nil)
	old.Stop()
	moved, err := minecraft.Start(minecraft.Config{Dir: dir, Password: "new"})
	must(t, err)
	t.Cleanup(moved.Stop)
	r.MustCall("run_command", `{"command":"time set 5"}`, nil)
	if !slices.Contains(moved.Commands(), "time set 5") {
		t.Errorf("the new server received %q", moved.Commands())
	}
}

func TestSendMessageAndRecentLog(t *testing.T) {
	t.Parallel()
	onEachServer(t, func(t *testing.T, server minecraft.Config) {
		game, _ := startGame(t, server)
		r := start(t, game.Settings())
		if reply := r.MustCall("send_message", `{"text":"hello?"}`, nil); !strings.Contains(string(reply.Result), "Nobody is online") {
			t.Errorf("got %s", reply.Result)
		}
		game.Join("Alex")
		game.Join("Sam")
		r.As(proto.Write).MustCall("send_message", `{"text":"a \"cat\" \\ 🐈 村","player":"Sam"}`, nil)
		if got := game.Messages(); len(got) != 1 || got[0].Text != `a "cat" \ 🐈 村` || !slices.Equal(got[0].To, []string{"Sam"}) {
			t.Errorf("got %+v", got)
		}

		var log struct {
			Lines []string
			More  bool
		}
		r.MustCall("recent_log", `{"limit":1,"contains":"JOINED"}`, &log)
		if len(log.Lines) != 1 || !strings.HasSuffix(log.Lines[0], "Sam joined the game") || !log.More {
			t.Errorf("got %+v", log)
		}
		for range 40 {
			game.Log(strings.Repeat("界", 1000))
		}
		if reply := r.MustCall("recent_log", nil, &log); len(reply.Result) > 50_000 || !log.More || !strings.HasSuffix(log.Lines[0], "more bytes)") {
			t.Errorf("got %d bytes, starting %.100s", len(reply.Result), reply.Result)
		}
	})
}

func TestTheInstanceComesFromTheHubUserAndIsNeverShared(t *testing.T) {
	t.Parallel()
	hub, user := hubtest.Start(t), bus.Identity{Service: "mc-rcon", Instance: "survival"}
	first, _ := startGame(t, minecraft.Config{})
	servicetest.Start(t, hub, definition, user, first.Settings())
	hub.Client(wire.Address{Game: "mc", Instance: "survival", Service: "mc-rcon"}).MustCall("server_status", nil, nil)

	second, _ := startGame(t, minecraft.Config{})
	if err := mcrcon.Run(t.Context(), definition.Env(second.Settings(), hub.Connect(user), hub.Logger, prometheus.NewRegistry())); err == nil {
		t.Error("a second process was accepted")
	}
}

func TestAScriptRunsWithoutAHub(t *testing.T) {
	t.Parallel()
	env := service.Env{Settings: config.Settings{"WORLD_DIR": chestWorld(t), "WAYGATE_DATA": testenv.TempDir(t)}}
	result, _, err := mcrcon.RunScript(t.Context(), env, "find_block_entities", nil, nil)
	if err != nil || !strings.Contains(string(result), `"total":1`) {
		t.Errorf("got %s, %v", result, err)
	}
}
