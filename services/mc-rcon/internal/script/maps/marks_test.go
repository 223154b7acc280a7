package maps

import (
	"encoding/json"
	"fmt"
	"image/color"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/waygate/waygate/internal/sim/minecraft"
	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/game"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/rcon"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox/toolboxtest"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/nbt"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/worldtest"
)

// meadow writes a world with one ore under its grass, and a player who stands at 12, 3 and died at 3, 12.
func meadow(t *testing.T) string {
	dir := worldtest.New(t, flat(worldtest.Full(0, 0), 64, "grass_block").Block(2, 10, 2, "minecraft:diamond_ore"))
	kim := worldtest.Tags{
		"Dimension": world.Overworld, "Pos": nbt.List(nbt.Double(12.5), nbt.Double(65), nbt.Double(3.5)), "Inventory": nbt.List(),
		"LastDeathLocation": worldtest.Tags{"dimension": world.Overworld, "pos": nbt.IntArray(3, 60, 12)},
		"bukkit":            worldtest.Tags{"lastKnownName": "Kim"},
	}
	file := filepath.Join(dir, "playerdata", "00000000-0000-4000-8000-000000000001.dat")
	if err := os.Mkdir(filepath.Dir(file), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(file, worldtest.Gzip(kim.Compound().Encode()), 0o644); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestMarksShowPlayersDeathsAndSearches(t *testing.T) {
	t.Parallel()
	dir := meadow(t)
	got := render(t, dir, `{"x":8,"z":8,"radius":256,"mark":"players, deaths, block:diamond_ore, 100 -40, 900 900"}`)
	encoded, _ := json.Marshal(got.Marks)
	const want = `[{"mark":"players","colour":"magenta","total":1,"drawn":1,"at":[{"x":12,"y":65,"z":3,"label":"Kim"}]},` +
		`{"mark":"deaths","colour":"yellow","total":1,"drawn":1,"at":[{"x":3,"y":60,"z":12,"label":"Kim"}]},` +
		`{"mark":"block:diamond_ore","colour":"cyan","total":1,"drawn":1,"at":[{"x":2,"y":10,"z":2}]},` +
		`{"mark":"positions","colour":"orange","total":1,"drawn":1,"at":[{"x":100,"z":-40,"label":"100 -40"}],"note":"Outside this map: 1."}]`
	if string(encoded) != want {
		t.Errorf("got %s", encoded)
	}
	for pos, want := range map[[2]int]color.RGBA{{12, 3}: {0xff, 0x2b, 0xd6, 255}, {3, 12}: {0xff, 0xec, 0x1f, 255}, {2, 2}: {0x30, 0xf5, 0xee, 255}, {100, -40}: {0xff, 0x8a, 0, 255}} {
		if colour := got.at(pos[0], pos[1]); colour != want {
			t.Errorf("%v is %v, want %v", pos, colour, want)
		}
	}
	c := toolboxtest.New(t, dir)
	c.Fails("render_map", `{"x":0,"z":0,"radius":1,"mark":"diamond_ore"}`, proto.InvalidArguments, "block:diamond_ore")
	c.Fails("render_map", `{"x":0,"z":0,"radius":1,"mark":"deaths,deaths,deaths,deaths,deaths,deaths,deaths,deaths,deaths"}`, proto.InvalidArguments, "colours for 8")
}

func TestPlayersWhoAreOnlineAreMarkedWhereTheyStand(t *testing.T) {
	t.Parallel()
	minecraft.RunEach(t, func(t *testing.T, config minecraft.Config) {
		sim, err := minecraft.Start(config)
		if err != nil {
			t.Fatal(err)
		}
		defer sim.Stop()
		sim.Join("Alex")
		sim.Do(func(g *minecraft.Game) { g.Player("Alex").Pos = minecraft.Vec{-0.5, 70, 9} })
		client := rcon.New(func() (rcon.Target, error) { return rcon.Target{Addr: sim.Addr(), Password: sim.Password()}, nil })
		defer client.Close()
		c := toolboxtest.New(t, meadow(t))
		c.RCON = game.NewConsole(client)
		var got []string
		for _, mark := range toolboxtest.Run[mapResult](c, "render_map", `{"x":0,"z":0,"radius":256,"mark":"players"}`).Marks[0].At {
			got = append(got, fmt.Sprint(mark.Label, " ", mark.X, mark.Z))
		}
		if !slices.Equal(got, []string{"Alex -1 9", "Kim (offline) 12 3"}) {
			t.Errorf("got %q", got)
		}
	})
}

func TestBiomesAreDrawnInTheColoursOfTheKey(t *testing.T) {
	t.Parallel()
	dir := worldtest.New(t,
		flat(worldtest.Full(0, 0), 64, "stone").Biome("minecraft:forest"), flat(worldtest.Full(0, 1), 64, "stone").Biome("minecraft:forest"),
		flat(worldtest.Full(1, 0), 64, "stone").Biome("minecraft:desert"), flat(worldtest.Full(1, 1), 64, "stone").Biome("mymod:red_forest"))
	got := render(t, dir, `{"x":200,"z":200,"radius":256,"biomes":true}`)
	if len(got.Biomes) != 3 || got.Biomes[0].Percent != 50 || got.Biomes[0].Colour == got.Biomes[2].Colour {
		t.Fatalf("got %+v", got.Biomes)
	}
	for i, pos := range [][2]int{{8, 8}, {24, 8}, {24, 24}} {
		if c := got.at(pos[0], pos[1]); fmt.Sprintf("#%02x%02x%02x", c.R, c.G, c.B) != got.Biomes[i].Colour {
			t.Errorf("%v is %v, and the key has %+v", pos, c, got.Biomes[i])
		}
	}
}

func TestBiomesFromBefore118AreDrawn(t *testing.T) {
	t.Parallel()
	got := render(t, testenv.Shared(t, "minecraft/worlds/java-1.13.2"), `{"x":-40,"z":-256,"radius":256,"biomes":true}`)
	if len(got.Biomes) == 0 || got.Center == nil || got.Center.Biome == "" {
		t.Errorf("got %+v at %+v", got.Biomes, got.Center)
	}
}
