package mcrcon_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/waygate/waygate/internal/sim/minecraft"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/server/status"
)

func (r *rig) output(role proto.Role, command string) string {
	r.t.Helper()
	var result struct{ Output string }
	r.As(role).MustCall("run_command", map[string]string{"command": command}, &result)
	return result.Output
}

func TestEveryoneOnlineIsListed(t *testing.T) {
	t.Parallel()
	onEachServer(t, func(t *testing.T, server minecraft.Config) {
		game, err := minecraft.Start(server) // There are no files to look names up in.
		must(t, err)
		t.Cleanup(game.Stop)
		r := start(t, game.Settings())
		var names, displays, withUUIDs []string
		for _, online := range []int{5, 6, 8, 50} {
			for i := len(names); i < online; i++ {
				name, prefix := fmt.Sprintf("Player%d", i), []string{"", "[Red] ", "AFK... "}[i%3]
				if i == 7 { // This many colours cut even the message about this player's UUID.
					prefix = strings.Repeat("x ", 20)
				}
				game.JoinTeam(prefix, name)
				names, displays = append(names, name), append(displays, prefix+name)
				withUUIDs = append(withUUIDs, fmt.Sprintf("%s (%s)", name, game.UUID(name)))
			}
			var got status.Status
			r.MustCall("server_status", nil, &got)
			if got.Players == nil || got.Players.Online != online || !slices.Equal(got.Players.Names, names) {
				t.Fatalf("%d online: got %+v, %+v", online, got.Players, got.RCON)
			}
			for command, want := range map[string][]string{"list": displays, "list uuids": withUUIDs} {
				if got := r.output(proto.Read, command); got != fmt.Sprintf("There are %d of a max of 20 players online: %s", online, strings.Join(want, ", ")) {
					t.Errorf("%s: got %q", command, got)
				}
			}
		}
	})
}

func TestDataThatPaperCutsIsReadWholeOrSaysSo(t *testing.T) {
	t.Parallel()
	game, _ := startGame(t, minecraft.Config{Flavour: minecraft.Paper, Essentials: true})
	game.Join("Alex")
	items := `[{Slot: 0b, id: "minecraft:bread", count: 12}, {Slot: 1b, id: "minecraft:elytra", count: 1}]`
	game.Do(func(g *minecraft.Game) {
		g.Player("Alex").Data["Inventory"] = items
		g.Blocks[minecraft.BlockPos{Dimension: minecraft.Overworld, X: 1, Y: 64, Z: 2}] = minecraft.Block{ID: "minecraft:chest", Data: map[string]string{"Items": items}}
	})
	r := start(t, game.Settings())
	whole := strings.ReplaceAll(items, " ", "")
	for command, want := range map[string]string{
		"data get entity Alex Inventory": "Alex has the following entity data: " + whole,
		"/data get block 1 64 2":         "1, 64, 2 has the following block data: {Items:" + whole + "}",
		"data get entity Alex Health":    "Alex has the following entity data: 20.0f",
	} {
		if got := r.output(proto.Read, command); got != want {
			t.Errorf("%s: got %q", command, got)
		}
	}
	if got := r.output(proto.Read, "execute as @a run data get entity @s Inventory"); !strings.Contains(got, "cut this reply short") {
		t.Errorf("a reply that cannot be asked for again: %q", got)
	}
	game.Do(func(g *minecraft.Game) {
		if g.StorageWrites > 0 {
			t.Error("reading wrote to command storage")
		}
	})
}

func TestWhatWasJudgedAsTheGamesCommandDoesNotReachAPlugin(t *testing.T) {
	t.Parallel()
	for _, version := range []string{"1.20.1", "26.3"} { // The first knows no prefixed names after "run".
		game, _ := startGame(t, minecraft.Config{Flavour: minecraft.Paper, Version: version, Essentials: true})
		game.Join("run")
		r := start(t, game.Settings())
		for _, c := range []struct {
			role          proto.Role
			command, want string
		}{
			{proto.Write, "time set noon", "Set the time to 6000"},
			{proto.Write, "execute as run run execute run give run bread 2", "Gave 2 [bread] to run"},
			{proto.Read, "tps", "TPS from last 1m"},
			{proto.Read, "mspt", "Server tick times"},
			{proto.Read, "whitelist list", "no whitelisted players"},
			{proto.Admin, "time pause", "Unknown or incomplete command"}, // The simulated game answers, and not the plugin.
			{proto.Admin, "kick run", "EssentialsX"},
		} {
			if got := r.output(c.role, c.command); !strings.Contains(got, c.want) {
				t.Errorf("%s, %s: got %q", version, c.command, got)
			}
		}
		r.refuses(proto.Write, "run_command", fmt.Sprintf(`{"command":"say %1440s"}`, "!"), proto.TooLarge, "minecraft:")
		r.As(proto.Write).MustCall("send_message", map[string]string{"text": strings.Repeat("x", 3000)}, nil)
	}
}

func TestTheSoftwareIsFoundAgainAfterAReconnect(t *testing.T) {
	t.Parallel()
	vanilla, dir := startGame(t, minecraft.Config{})
	r := start(t, vanilla.Settings())
	r.output(proto.Read, "list")
	vanilla.Stop()
	paper, err := minecraft.Start(minecraft.Config{Dir: dir, Flavour: minecraft.Paper, Essentials: true})
	must(t, err)
	t.Cleanup(paper.Stop)
	if got := r.output(proto.Write, "time set noon"); got != "Set the time to 6000" {
		t.Errorf("got %q", got)
	}
}

func TestVersionAndWeatherAreFoundByRCONAlone(t *testing.T) {
	t.Parallel()
	onEachServer(t, func(t *testing.T, server minecraft.Config) {
		game, err := minecraft.Start(server)
		must(t, err)
		t.Cleanup(game.Stop)
		r := start(t, game.Settings())
		for _, weather := range []string{"clear", "rain", "thunder"} {
			game.Do(func(g *minecraft.Game) { g.Raining, g.Thundering = weather != "clear", weather == "thunder" })
			want := [2]string{server.Version, weather}
			if server.Version == "1.20.1" { // It has no command for either.
				want = [2]string{}
			}
			var got status.Status
			if r.MustCall("server_status", nil, &got); [2]string{got.Version, got.Weather} != want || got.RCON.Detail != "" {
				t.Errorf("got %+v, want %q", got, want)
			}
		}
	})
}

func TestOnlyABukkitServersReplyCountsAsCut(t *testing.T) {
	t.Parallel()
	onEachServer(t, func(t *testing.T, server minecraft.Config) {
		game, _ := startGame(t, server)
		game.Handle("seed", func(c *minecraft.Call) error {
			c.Reply("To be continued...")
			return nil
		})
		got := start(t, game.Settings()).output(proto.Read, "seed")
		if strings.Contains(got, "cut this reply short") != (server.Flavour == minecraft.Paper) {
			t.Errorf("got %q", got)
		}
	})
}
