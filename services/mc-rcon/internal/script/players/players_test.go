package players

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/waygate/waygate/internal/sim/minecraft"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/game"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/rcon"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox/toolboxtest"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/item"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, path, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(content), 0o644))
}

// inFolder returns a caller for a server folder, without RCON.
func inFolder(t *testing.T, dir string) *toolboxtest.Caller {
	caller := toolboxtest.New(t, filepath.Join(dir, "world"))
	must(t, os.MkdirAll(filepath.Join(dir, "world", "region"), 0o755))
	caller.Paths.Server, caller.Paths.Cache, caller.Log.Path = dir, t.TempDir(), filepath.Join(dir, "logs", "latest.log")
	return caller
}

func start(t *testing.T, server minecraft.Config) (*minecraft.Server, *toolboxtest.Caller) {
	t.Helper()
	server.Dir = t.TempDir()
	sim, err := minecraft.Start(server)
	must(t, err)
	t.Cleanup(sim.Stop)
	client := rcon.New(func() (rcon.Target, error) { return rcon.Target{Addr: sim.Addr(), Password: sim.Password()}, nil })
	t.Cleanup(client.Close)
	caller := inFolder(t, server.Dir)
	caller.RCON = game.NewConsole(client)
	return sim, caller
}

func inChat(caller *toolboxtest.Caller, name string) {
	caller.Principal = proto.Principal{Kind: proto.KindChat, Role: proto.Read, Player: proto.Player{Name: name}}
	caller.Private = false
}

func TestAPlayerReadsAlikeOnlineAndOffline(t *testing.T) {
	t.Parallel()
	helmet := item.Description{Slot: "armor.head", ID: "minecraft:iron_helmet", Count: 1, Name: "Lid", Enchantments: []string{"Protection IV"}, Durability: "162/165", Damage: 3}
	box := item.Description{Slot: "enderchest.2", ID: "minecraft:shulker_box", Count: 1, Name: "Shulker Box", Contents: []item.Description{{ID: "minecraft:stone", Count: 70, Name: "Stone"}}}
	want := infoResult{
		Player: "Alex", UUID: minecraft.OnlineUUID("Alex"), Place: game.Place{Position: game.Position{X: 1.5, Y: 64, Z: -3.25}, Dimension: world.Nether},
		Health: 7.5, Food: 11, Level: 30, GameMode: "adventure", Respawn: &world.GlobalPos{Dimension: world.Overworld, Position: world.Pos{X: 4, Y: 5, Z: -6}},
		Inventory: []game.Item{{Description: helmet}}, EnderChest: []game.Item{{Description: box}},
	}
	minecraft.RunEach(t, func(t *testing.T, server minecraft.Config) {
		data := map[string]string{
			"Inventory":  `[{Slot: 103b, id: "minecraft:iron_helmet", Count: 1b, tag: {Damage: 3, display: {Name: '"Lid"'}, Enchantments: [{id: "protection", lvl: 4s}]}}]`,
			"EnderItems": `[{Slot: 2b, id: "minecraft:shulker_box", Count: 1b, tag: {BlockEntityTag: {Items: [{id: "minecraft:stone", Count: 64b}, {id: "minecraft:stone", Count: 6b}]}}}]`,
			"SpawnX":     "4", "SpawnY": "5", "SpawnZ": "-6",
		}
		if server.Version != "1.20.1" {
			data = map[string]string{
				"Inventory":  "[]",
				"equipment":  `{head: {id: "minecraft:iron_helmet", count: 1, components: {"minecraft:damage": 3, "minecraft:custom_name": "Lid", "minecraft:enchantments": {"minecraft:protection": 4}}}}`,
				"EnderItems": `[{Slot: 2b, id: "minecraft:shulker_box", components: {"minecraft:container": [{slot: 0, item: {id: "minecraft:stone", count: 64}}, {slot: 1, item: {id: "minecraft:stone", count: 6}}]}}]`,
				"respawn":    `{pos: [I; 4, 5, -6], dimension: "minecraft:overworld", yaw: 0.0f, pitch: 0.0f}`,
			}
		}
		data["Health"], data["foodLevel"], data["XpLevel"], data["playerGameType"] = "7.5f", "11", "30", "2"
		sim, caller := start(t, server)
		sim.JoinTeam("[Red] ", "Alex")
		sim.Do(func(g *minecraft.Game) {
			alex := g.Player("Alex")
			alex.Data, alex.Pos, alex.Dimension = data, minecraft.Vec{1.5, 64, -3.25}, minecraft.Nether
		})
		check := func(player string, online bool, note string) {
			t.Helper()
			got := toolboxtest.Run[infoResult](caller, "player_info", `{"player":"`+player+`"}`)
			if got.Online != online || got.SavedAt.IsZero() != online || !strings.Contains(got.Note, note) || strings.Contains(got.Inventory[0].Data, "Lid") != online {
				t.Errorf("got %+v", got)
			}
			got.Online, got.SavedAt, got.Note, got.Inventory[0].Data, got.EnderChest[0].Data = false, time.Time{}, "", "", ""
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("online %t: %s", online, diff)
			}
		}
		check("aLEX", true, "")
		must(t, sim.SavePlayer("Alex"))
		sim.Leave("Alex")
		check(want.UUID, false, "")
		sim.Stop()
		must(t, os.Remove(filepath.Join(caller.Paths.Server, "usercache.json"))) // The log still has the name.
		check("alex", false, "stopped")
		caller.Fails("player_info", `{"player":"Alix"}`, proto.NotFound, "Did you mean Alex?")
		caller.Fails("player_info", `{"player":"@a"}`, proto.InvalidArguments, "not a player's name")
	})
}

func TestAnInventoryOfFullBoxesFitsAResult(t *testing.T) {
	t.Parallel()
	var contents, boxes []string
	for i := range 27 {
		contents = append(contents, fmt.Sprintf(`{slot: %d, item: {id: "minecraft:light_blue_glazed_terracotta_%[1]d"}}`, i))
	}
	for i := range 27 {
		boxes = append(boxes, fmt.Sprintf(`{Slot: %db, id: "minecraft:shulker_box", components: {"minecraft:container": [%s]}}`, i, strings.Join(contents, ", ")))
	}
	sim, caller := start(t, minecraft.Config{})
	sim.Join("Alex")
	sim.Do(func(g *minecraft.Game) { g.Player("Alex").Data["EnderItems"] = "[" + strings.Join(boxes, ", ") + "]" })
	all := toolboxtest.Run[infoResult](caller, "player_info", `{"player":"Alex"}`)
	if encoded, _ := json.Marshal(all); len(encoded) > wire.MaxResultBytes || len(all.EnderChest) != 27 || !all.EnderChest[1].ContentsOmitted || !all.EnderChest[1].DataOmitted || all.Note == "" {
		t.Errorf("got %d bytes, with the note %q", len(encoded), all.Note)
	}
	if one := toolboxtest.Run[infoResult](caller, "player_info", `{"player":"Alex","slot":"enderchest.1"}`); len(one.EnderChest) != 1 || len(one.EnderChest[0].Contents) != 27 {
		t.Errorf("got %+v", one.EnderChest)
	}
}

func TestListAndRanking(t *testing.T) {
	t.Parallel()
	minecraft.RunEach(t, func(t *testing.T, server minecraft.Config) {
		sim, caller := start(t, server)
		for name, n := range map[string]int{"Alex": 1, "Sam": 3, "Kim": 2} {
			sim.Join(name)
			sim.Do(func(g *minecraft.Game) {
				g.Player(name).Stats = map[string]map[string]int{
					"minecraft:custom": {"minecraft:play_time": n * 36000, "minecraft:walk_one_cm": 1, "minecraft:walk_on_water_one_cm": 1}, "minecraft:mined": {"minecraft:diamond_ore": n - 1, "minecraft:deepslate_gold_ore": 4, "minecraft:gold_ore": 6},
				}
			})
			must(t, sim.SavePlayer(name))
			sim.Leave(name)
		}
		sim.Join("Sam")
		sim.Join("New")

		got := map[string]string{}
		for cursor, more := "", true; more; more = cursor != "" {
			page := toolboxtest.Run[listResult](caller, "list_players", `{"limit":3,"cursor":"`+cursor+`"}`)
			for _, p := range page.Players {
				if p.Online != (len(got) < 2) {
					t.Errorf("%s comes after %v, but those online come first", p.Player, got)
				}
				got[p.Player] += fmt.Sprint(p.Online, *p.HoursPlayed, time.Since(p.LastSeen) < time.Hour)
			}
			cursor = page.NextCursor
		}
		if diff := cmp.Diff(map[string]string{"Alex": "false 0.5 true", "Kim": "false 1 true", "Sam": "true 1.5 true", "New": "true 0 true"}, got); diff != "" {
			t.Error(diff)
		}

		inChat(caller, "Alex")
		for stat, want := range map[string]string{
			"mined:diamond_ore": "[{Sam 2 0} {Kim 1 0}]", "minecraft.mined:minecraft.diamond_ore": "[{Sam 2 0} {Kim 1 0}]", "mined": "[{Sam 12 0} {Kim 11 0} {Alex 10 0}]",
			"": "[{Sam 1.5 0} {Kim 1 0} {Alex 0.5 0}]hours", "mined:dimond_ore": "[]Nothing is counted under that name. Did you mean mined:diamond_ore?",
			"walk": "[]Nothing is counted under that name. Did you mean walk_one_cm?", "deaths": "[]None has been counted yet.",
			"mined:*gold_ore": "[{Alex 10 0} {Kim 10 0} {Sam 10 0}]",
			"mined:gold_ore":  "[{Alex 6 0} {Kim 6 0} {Sam 6 0}]This leaves out deepslate_gold_ore, which is another block. mined:*gold_ore counts both.",
		} {
			if r := toolboxtest.Run[statsResult](caller, "player_stats", `{"stat":"`+stat+`"}`); fmt.Sprint(r.Ranking, r.Unit, r.Note) != want || caller.Private {
				t.Errorf("%s: got %+v, private: %t", stat, r, caller.Private)
			}
		}
		if own := toolboxtest.Run[statsResult](caller, "player_stats", `{"player":"alex"}`); own.Stats[0] != (statistic{"play_time", 0.5, "hours"}) || !caller.Private {
			t.Errorf("got %+v, private: %t", own, caller.Private)
		}
		caller.Fails("player_stats", `{"player":"Sam","stat":"jump"}`, proto.Forbidden, "hides this")
		caller.Fails("player_stats", `{"stat":"mined","cursor":"1_ab_2"}`, proto.InvalidArguments, "cursor")
		caller.Fails("list_players", `{}`, proto.Forbidden, "hides this")
	})
}

func TestEveryoneWhoHasPlayedIsListedOnce(t *testing.T) {
	t.Parallel()
	sim, caller := start(t, minecraft.Config{})
	sim.SetUUID("Renamed", sim.UUID("Former"))
	for _, name := range []string{"Former", "Renamed", "Wiped", "Unsaved"} {
		sim.Join(name)
		if name != "Unsaved" {
			must(t, sim.SavePlayer(name))
		}
		sim.Leave(name)
	}
	must(t, os.Remove(filepath.Join(caller.Paths.World, "playerdata", sim.UUID("Wiped")+".dat")))
	got := map[string]string{}
	for _, p := range toolboxtest.Run[listResult](caller, "list_players", `{}`).Players {
		got[p.Player] += fmt.Sprint(p.UUID == sim.UUID(p.Player), p.HoursPlayed != nil, time.Since(p.LastSeen) < time.Hour)
	}
	if diff := cmp.Diff(map[string]string{"Renamed": "true true true", "Wiped": "true true true", "Unsaved": "true false true"}, got); diff != "" {
		t.Error(diff)
	}
	caller.Fails("player_info", `{"player":"unsaved"}`, proto.NotFound, "history can tell")
}

func TestADeathWithoutAnInventorySaysSo(t *testing.T) {
	t.Parallel()
	sim, caller := start(t, minecraft.Config{})
	sim.Join("Alex")
	sim.Die("Alex", "drowned")
	if got := toolboxtest.Run[infoResult](caller, "player_info", `{"player":"Alex"}`); got.LastDeath == nil || !strings.Contains(got.Note, "is not known") {
		t.Errorf("got %+v", got)
	}
}

func TestAPlainPlayerIsToldNoneOfTheHostsFolders(t *testing.T) {
	t.Parallel()
	sim, caller := start(t, minecraft.Config{})
	sim.Join("Alex")
	must(t, sim.SavePlayer("Alex"))
	inChat(caller, "Alex")
	caller.Paths.Data = filepath.Join(caller.Log.Path, "under-a-file")
	if note := toolboxtest.Run[statsResult](caller, "player_stats", `{}`).Files.Note; note == "" || strings.Contains(note, caller.Paths.Server) {
		t.Errorf("the note is %q", note)
	}
	write(t, filepath.Join(caller.Paths.World, "players", "data"), "A folder that is a file cannot be listed.")
	caller.Fails("player_stats", `{}`, proto.Failed, "An operator can find out why")
}

func TestADamagedFileGivesWayToThePreviousSave(t *testing.T) {
	t.Parallel()
	caller := withRealPlayer(t, "java-1.21.2")
	path := filepath.Join(caller.Paths.World, "playerdata", someUUID+".dat")
	want := toolboxtest.Run[infoResult](caller, "player_info", `{"player":"Rowan"}`)
	must(t, os.Rename(path, path+"_old"))
	write(t, path, "cut short")
	if got := toolboxtest.Run[infoResult](caller, "player_info", `{"player":"Rowan"}`); got.Place != want.Place || !strings.Contains(got.Note, "damaged") {
		t.Errorf("got %+v", got)
	}
	must(t, os.Remove(path+"_old"))
	caller.Fails("player_info", `{"player":"Rowan"}`, proto.Failed, "cannot be read")
}
