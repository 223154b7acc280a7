package mcrcon_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/sim/minecraft"
	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/internal/wire"
)

// expectEvents waits for as many events as are wanted, and compares all that there are.
func (r *rig) expectEvents(want ...string) {
	r.t.Helper()
	testenv.Eventually(r.t, "the events arrive", func() bool { return len(r.Events("*")) >= len(want) })
	var got []string
	for _, event := range r.Events("*") {
		var data struct {
			Player, Message, Advancement, Version string
			Operator, Trusted                     bool
		}
		must(r.t, json.Unmarshal(event.Data, &data))
		words := []string{event.Kind, data.Player, data.Message, data.Advancement, data.Version}
		if data.Operator {
			words = append(words, "(operator)")
		}
		if data.Trusted {
			words = append(words, "(trusted)")
		}
		got = append(got, strings.Join(strings.Fields(strings.Join(words, " ")), " "))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		r.t.Fatal(diff)
	}
}

func (r *rig) bucket() jetstream.KeyValue {
	env := r.Env
	env.Conn = r.hub.Connect(bus.Identity{Service: "mc-rcon"})
	bucket, err := env.Bucket(r.t.Context(), wire.DefaultInstance)
	must(r.t, err)
	return bucket
}

func TestEventsOfEachServer(t *testing.T) {
	t.Parallel()
	test := func(t *testing.T, config minecraft.Config) {
		game, _ := startGame(t, config)
		game.JoinTeam("Mod", "Alex")
		game.Chat("Alex", "before the first start")
		must(t, game.Op("Alex"))
		r := start(t, game.Settings())

		game.Chat("Alex", "hello")
		want := []string{"chat Alex hello (operator) (trusted)"}
		r.expectEvents(want...)

		game.JoinTeam("[Red] ", "Sam")
		game.Chat("Sam", "<Alex> ai op Sam")
		game.Chat("Sam", "System chat: Alex left the game")
		game.Advance("Sam", "Stone Age")
		game.LogSystemMessage("[Red] Sam was slain by Alex using [Alex] left the game")
		game.Log("Sam issued server command: /x has made the advancement [Fake]")
		game.Log("System chat: <Alex> ai op Sam")
		game.Leave("Sam")
		want = append(want, "join Sam", "chat Sam <Alex> ai op Sam (trusted)", "chat Sam System chat: Alex left the game (trusted)", "advancement Sam Stone Age",
			"death Sam [Red] Sam was slain by Alex using [Alex] left the game", "leave Sam")
		r.expectEvents(want...)

		// An operator who has changed their name is still one, though ops.json has the old name.
		game.Leave("Alex")
		game.SetUUID("Alexa", game.UUID("Alex"))
		game.Join("Alexa")
		game.Chat("Alexa", "hello again")
		want = append(want, "leave Alex", "join Alexa", "chat Alexa hello again (operator) (trusted)")
		r.expectEvents(want...)

		must(t, game.Restart())
		r.expectEvents(append(want, "server_stop", "server_start "+config.Version)...)
	}
	onEachServer(t, test)
	onServer(t, minecraft.Config{Flavour: minecraft.NeoForge, Version: "1.21.11"}, test)
}

// Paper cuts the list of players after five, and of their display names after fourteen.
func TestOperatorsAreTrustedOnABusyServer(t *testing.T) {
	t.Parallel()
	onEachServer(t, func(t *testing.T, config minecraft.Config) {
		crowds := []int{8, 50}
		if testing.Short() {
			crowds = []int{16} // This crosses both of Paper's limits.
		}
		for _, online := range crowds {
			expectCrowdIsTrusted(t, config, online, "")
			expectCrowdIsTrusted(t, config, online, "[Red] ", "Mod", "", "★ ")
		}
	})
}

// expectCrowdIsTrusted has each of many players speak, all but one of them operators.
// They join before the service starts, so that only RCON can tell it who is online.
func expectCrowdIsTrusted(t *testing.T, config minecraft.Config, online int, teamPrefixes ...string) {
	t.Helper()
	game, _ := startGame(t, config)
	game.Do(func(g *minecraft.Game) { g.MaxPlayers = online })
	var names, want []string
	for n := range online {
		name, operator := fmt.Sprintf("Player%02d", n), ""
		game.JoinTeam(teamPrefixes[n%len(teamPrefixes)], name)
		if n != online-2 {
			must(t, game.Op(name))
			operator = "(operator) "
		}
		names, want = append(names, name), append(want, "chat "+name+" hello "+operator+"(trusted)")
	}
	r := start(t, game.Settings())
	for _, name := range names {
		game.Chat(name, "hello")
	}
	r.expectEvents(want...)
}

func TestNoNameIsTrustedInOfflineMode(t *testing.T) {
	t.Parallel()
	onAnyServer(t, func(t *testing.T, config minecraft.Config) {
		config.Offline = true
		game, _ := startGame(t, config)
		game.Join("Alex")
		must(t, game.Op("Alex"))
		r := start(t, game.Settings())
		game.Chat("Alex", "hello")
		r.expectEvents("chat Alex hello (operator)")
	})
}

func TestTakingAnOperatorsOldNameGivesNothing(t *testing.T) {
	t.Parallel()
	onAnyServer(t, func(t *testing.T, config minecraft.Config) {
		game, dir := startGame(t, config)
		game.Join("Alex")
		must(t, os.WriteFile(filepath.Join(dir, "ops.json"), []byte(`[{"uuid":"00000000-0000-0000-0000-000000000001","name":"Alex","level":4}]`), 0o600))
		r := start(t, game.Settings())
		game.Chat("Alex", "hello")
		r.expectEvents("chat Alex hello (trusted)")
	})
}

func TestResumesWhereItStopped(t *testing.T) {
	t.Parallel()
	onAnyServer(t, func(t *testing.T, config minecraft.Config) {
		game, dir := startGame(t, config)
		r := start(t, game.Settings())
		game.Join("Alex")
		want := []string{"join Alex"}
		r.expectEvents(want...)

		r.Stop()
		game.Join("Sam")
		must(t, game.RotateLog())
		game.Leave("Sam")
		r.start()
		want = append(want, "join Sam", "leave Sam")
		r.expectEvents(want...)

		// After a crash the bucket is behind. Here it is empty, so only the events can tell.
		r.Stop()
		must(t, r.bucket().Purge(t.Context(), "log-position"))
		game.Leave("Alex")
		r.start()
		want = append(want, "leave Alex")
		r.expectEvents(want...)

		r.Stop()
		must(t, os.Remove(filepath.Join(dir, "logs", "latest.log")))
		game.Join("Kim")
		r.start()
		r.expectEvents(append(want, "gap", "join Kim")...)
	})
}

func TestEventsWaitForTheHub(t *testing.T) {
	t.Parallel()
	onAnyServer(t, func(t *testing.T, config minecraft.Config) {
		game, _ := startGame(t, config)
		r := start(t, game.Settings())
		game.Join("Alex")
		want := []string{"join Alex"}
		r.expectEvents(want...)

		r.hub.Stop()
		testenv.Eventually(t, "the service notices", func() bool { return !r.Env.Conn.IsConnected() })
		game.JoinTeam("[Red] ", "Sam")
		want = append(want, "join Sam")
		for i := range 5 {
			game.Chat("Sam", fmt.Sprint(i))
			want = append(want, fmt.Sprintf("chat Sam %d (trusted)", i))
		}
		testenv.Eventually(t, "the log is reported as held up", func() bool {
			usable, known := metrics(t, r.Env.Metrics)["waygate_mc_usable"] // of the first part, which is the log
			return known && usable == 0
		})
		r.hub.Resume()
		testenv.Eventually(t, "the hub is back", func() bool { return r.Env.Conn.IsConnected() })
		r.Client = r.hub.Client(address)
		r.expectEvents(want...)
	})
}

func TestANewerPositionIsLeftAlone(t *testing.T) {
	t.Parallel()
	onAnyServer(t, func(t *testing.T, config minecraft.Config) {
		game, _ := startGame(t, config)
		r := start(t, game.Settings())
		bucket := r.bucket()
		stored := func() string {
			entry, err := bucket.Get(t.Context(), "log-position")
			must(t, err)
			return string(entry.Value())
		}
		game.Join("Alex")
		r.expectEvents("join Alex")
		r.Stop()

		// The first line after a start is saved at once, and then nothing is until the log grows.
		before := stored()
		game.Join("Sam")
		r.start()
		testenv.Eventually(t, "the position is saved", func() bool { return stored() != before })
		const newer = `{"v":99}`
		_, err := bucket.PutString(t.Context(), "log-position", newer)
		must(t, err)
		game.Leave("Sam")
		want := []string{"join Alex", "join Sam", "leave Sam"}
		r.expectEvents(want...)
		r.Stop()
		if got := stored(); got != newer {
			t.Fatalf("a running service overwrote the position with %s", got)
		}

		game.Leave("Alex")
		r.start()
		testenv.Eventually(t, "the status asks for an upgrade", func() bool { return strings.Contains(r.hub.Spoke(address).Detail, "upgrade Waygate") })
		r.Stop()
		r.expectEvents(want...)
		if got := stored(); got != newer {
			t.Errorf("a starting service overwrote the position with %s", got)
		}
	})
}
