package mcrcon_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/internal/service"
	"github.com/waygate/waygate/internal/sim/minecraft"
	"github.com/waygate/waygate/proto"
	mcrcon "github.com/waygate/waygate/services/mc-rcon"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox"
)

var (
	plainPlayer    = proto.Player{Name: "Kim", Verified: true}
	operatorPlayer = proto.Player{Name: "Alex", Verified: true, Operator: true}
)

type question struct{ tool, args string }

func asCommand(text string) question {
	return question{"run_command", fmt.Sprintf(`{"command":%q}`, text)}
}

func asScript(name, args string) question {
	return question{"run_script", fmt.Sprintf(`{"name":%q,"args":%s}`, name, args)}
}

func startWithPlayers(t *testing.T, server minecraft.Config, search string) (*minecraft.Server, *rig) {
	game, _ := startGame(t, server)
	game.Join("Alex")
	game.Join("Kim")
	settings := game.Settings()
	settings["MC_CHAT_SEARCH"], settings["MC_READ_COMMANDS"] = search, "co lookup"
	return game, start(t, settings)
}

func TestAPlainPlayerIsRefusedWhatTheGameHides(t *testing.T) {
	t.Parallel()
	hidden := []question{
		asScript("player_info", `{"player":"Alex"}`), asScript("player_info", `{"player":"@p"}`),
		asScript("player_stats", `{"player":"Alex"}`), asScript("history", `{"player":"Alex"}`),
		asScript("rcon", `{"command":"seed"}`), asScript("count_entities", `{"selector":"@a[x=0,dx=9]"}`),
	}
	for _, text := range []string{
		"seed", "/minecraft:seed", "execute run seed", "return run seed", "locate structure stronghold", "co lookup r:9",
		"data get entity Alex Pos", "data get entity @p Pos", "data get entity @a[name=!Kim,limit=1] Pos", "data get entity Kimberly Pos",
		"data get entity Kim", "data get entity Kim XpSeed", "data get entity Kim RootVehicle", "data get entity Kim PosX",
		"data get block 1 64 2", "data get storage town:secrets", "xp query Alex levels", "attribute Alex max_health get",
		"execute if block 1 64 2 chest", "execute if entity @a[x=0,dx=9]", "execute if biome 0 0 0 desert", "execute if loaded 9000 0 0",
		"execute if data entity Alex Inventory[0]", "execute if items entity Alex hotbar.* diamond", "execute if block 1 64 2 chest run list",
		"execute as Alex run data get entity @s Pos", "execute at Alex run data get entity Kim Pos", "execute as @e[type=cat] run time query day",
		"forceload query", "scoreboard players list Alex", "tag @e list", "waypoint list", "whitelist list", "compute default float 1",
	} {
		hidden = append(hidden, asCommand(text))
	}
	for name := range strings.FieldsSeq("find_blocks find_entities find_text find_places inspect_area find_items find_block_entities find_unexplored_edges check_chunk_generated render_map render_area inspect_template list_structures cat_spawn_check") {
		hidden = append(hidden, asScript(name, "{}"))
	}
	scripts, err := mcrcon.Scripts()
	must(t, err)
	for _, s := range scripts { // A script that is added later is covered too.
		if s.Role == proto.Read && s.Privacy == toolbox.Hidden {
			hidden = append(hidden, asScript(s.Name, "{}"))
		}
	}

	onAnyServer(t, func(t *testing.T, server minecraft.Config) {
		game, r := startWithPlayers(t, server, "")
		for _, role := range []proto.Role{proto.Read, proto.Write} {
			for _, q := range hidden {
				if _, err := r.InChat(plainPlayer).As(role).Call(t.Context(), q.tool, q.args); proto.CodeOf(err) != proto.Forbidden || !strings.Contains(err.Error(), "hides this") {
					t.Errorf("%s as %s: got %v", q.args, role, err)
				}
			}
		}
		for _, sent := range game.Commands() { // Only the status is asked for.
			if !slices.ContainsFunc([]string{"list", "time query", "weather_check", "tick query", "tps", "mspt"}, func(word string) bool { return strings.Contains(sent, word) }) {
				t.Errorf("the server received %q", sent)
			}
		}
	})
}

func TestAnswersThatAreNotCommonKnowledgeArePrivate(t *testing.T) {
	t.Parallel()
	onEachServer(t, func(t *testing.T, server minecraft.Config) {
		_, r := startWithPlayers(t, server, "")
		for _, c := range []struct {
			who proto.Player
			question
			want    string
			private bool
		}{
			{plainPlayer, asCommand("list"), "Alex, Kim", false},
			{plainPlayer, asCommand("/time query gametime"), "49000", false},
			{plainPlayer, asScript("rcon", `{"command":"difficulty"}`), "Normal", false},
			{plainPlayer, question{"server_status", "{}"}, "day_ticks", false},
			{plainPlayer, asCommand("data get entity kim Pos"), "64.0d", true},
			{plainPlayer, asScript("player_info", `{"player":"KIM"}`), "health", true},
			{proto.Player{Name: "Kim"}, asScript("player_info", `{"player":"Kim"}`), "health", true},
			{operatorPlayer, asCommand("list"), "Alex, Kim", false},
			{operatorPlayer, asCommand("seed"), "7314159265", true},
			{operatorPlayer, asScript("player_info", `{"player":"Kim"}`), "health", true},
			{operatorPlayer, asScript("find_block_entities", `{}`), "chest", true},
			{operatorPlayer, asScript("player_info", `{"player":"Sam"}`), "not online", true},
		} {
			reply, err := r.InChat(c.who).Call(t.Context(), c.tool, c.args)
			if got := fmt.Sprint(string(reply.Result), err); !strings.Contains(got, c.want) || reply.Private != c.private {
				t.Errorf("%s asked %s: got %s, private: %t", c.who.Name, c.args, got, reply.Private)
			}
		}
	})
}

func TestTheLogIsPrivate(t *testing.T) {
	t.Parallel()
	_, r := startWithPlayers(t, minecraft.Config{}, "")
	reply := r.InChat(operatorPlayer).As(proto.Admin).MustCall("recent_log", nil, nil)
	if !strings.Contains(string(reply.Result), "logged in") || !reply.Private {
		t.Errorf("got %s, private: %t", reply.Result, reply.Private)
	}
}

func TestChatIsShownNeitherPathsNorSearchesThatItCannotRun(t *testing.T) {
	t.Parallel()
	r := start(t, config.Settings{"MC_DIR": t.TempDir()})
	dir := r.settings["MC_DIR"]
	if got := r.MustCall("server_status", nil, nil).Result; !strings.Contains(string(got), dir) {
		t.Errorf("a token is not told the cause: %s", got)
	}
	if got := r.InChat(plainPlayer).MustCall("server_status", nil, nil).Result; strings.Contains(string(got), dir) {
		t.Errorf("chat got %s", got)
	}
	for who, want := range map[proto.Player]bool{plainPlayer: false, operatorPlayer: true} {
		got := string(r.InChat(who).MustCall("list_scripts", nil, nil).Result)
		if strings.Contains(got, `"name":"find_items"`) != want || strings.Contains(got, `"name":"build"`) != want || !strings.Contains(got, `"name":"player_info"`) {
			t.Errorf("%s got %.200s", who.Name, got)
		}
	}
}

func TestOneSettingOpensSearchesToEveryone(t *testing.T) {
	t.Parallel()
	_, r := startWithPlayers(t, minecraft.Config{}, "everyone")
	for q, want := range map[question]string{asCommand("locate structure stronghold"): "1312", asScript("find_block_entities", "{}"): "chest"} {
		if reply := r.InChat(plainPlayer).MustCall(q.tool, q.args, nil); !strings.Contains(string(reply.Result), want) || !reply.Private {
			t.Errorf("%s: got %s, private: %t", q.args, reply.Result, reply.Private)
		}
	}
	_, _, err := mcrcon.RunScript(t.Context(), service.Env{Settings: config.Settings{"MC_CHAT_SEARCH": "yes"}}, "rcon", nil, nil)
	if err == nil || !strings.Contains(err.Error(), "operators or everyone") {
		t.Errorf("a wrong value gave %v", err)
	}
}
