package search

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox/toolboxtest"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/worldtest"
)

func findAnyBlock(c *toolboxtest.Caller, args string) blocksResult {
	return toolboxtest.Run[blocksResult](c, "find_blocks", args)
}

func asJSON(v any) string {
	encoded, _ := json.Marshal(v)
	return string(encoded)
}

func TestFindBlocksSelectsByIDPlaceAndHeight(t *testing.T) {
	t.Parallel()
	worldtest.EachVersion(t, func(t *testing.T, version worldtest.Version) {
		c := toolboxtest.New(t, version.New(t,
			worldtest.Full(0, 0).Block(1, 12, 2, "minecraft:diamond_ore").Block(9, -50, 9, "minecraft:deepslate_diamond_ore").
				Block(3, 3, 3, "minecraft:oak_slab[type=top]").Block(3, 4, 3, "minecraft:oak_slab").Block(5, 5, 5, "minecraft:grass").Block(6, 6, 6, "minecraft:spawner"),
			worldtest.Full(-33, 0).Block(-520, 5, 0, "minecraft:diamond_ore"),
			worldtest.Unfinished(0, 1).Block(0, 0, 16, "minecraft:diamond_ore"),
		))
		for args, want := range map[string]string{
			`"block_id":"diamond_ore"`:                                  "1 12 2, -520 5 0",
			`"block_id":"Minecraft:Diamond Ore","x":-400,"z":0`:         "-520 5 0, 1 12 2",
			`"block_id":"*diamond_ore","x":1,"y":-50,"z":2,"radius":11`: "9 -50 9, 1 12 2",
			`"block_id":"*diamond_ore","x":1,"z":2,"radius":10`:         "1 12 2",
			`"block_id":"diamond_ore, spawner","min_y":6,"max_y":11`:    "6 6 6",
			`"block_id":"diamond_ore","max_y":5`:                        "-520 5 0",
			`"block_id":"oak_slab"`:                                     "3 3 3, 3 4 3",
			`"block_id":"short_grass"`:                                  "5 5 5",
			`"block_id":"mob_spawner"`:                                  "6 6 6",
		} {
			got := findAnyBlock(c, "{"+args+"}")
			var places []string
			for _, found := range got.Blocks {
				places = append(places, fmt.Sprint(found.X, found.Y, found.Z))
			}
			if strings.Join(places, ", ") != want || got.Total != len(places) {
				t.Errorf("%s: got %+v", args, got)
			}
		}
	})
}

func TestFindBlocksExplainsWhatItDidNotFind(t *testing.T) {
	t.Parallel()
	c := toolboxtest.New(t, worldtest.New(t, worldtest.Full(0, 0).Block(1, 12, 2, "minecraft:diamond_ore").Block(1, -9, 2, "minecraft:deepslate_diamond_ore").Block(0, 0, 0, "minecraft:sand")))
	for args, want := range map[string]string{
		`{"block_id":"dimond_ore"}`:             "Did you mean minecraft:diamond_ore?",
		`{"block_id":"ancient_debri"}`:          "ancient_debris",
		`{"block_id":"diamond_ore"}`:            "leaves out minecraft:deepslate_diamond_ore",
		`{"block_id":"sand","min_y":1}`:         "outside this radius or these heights",
		`{"block_id":"sand","dimension":"end"}`: noLand,
	} {
		if note := findAnyBlock(c, args).Note; !strings.Contains(note, want) {
			t.Errorf("%s: the note is %q", args, note)
		}
	}
	c.Fails("find_blocks", `{"block_id":"oak_slab[type=top]"}`, proto.InvalidArguments, "without properties")
	c.Fails("find_blocks", `{"block_id":" , "}`, proto.InvalidArguments, "Give a block_id")
	c.Fails("find_blocks", `{"block_id":"sand","min_y":2,"max_y":1}`, proto.InvalidArguments, "above max_y")
}

func TestPagesOfBlocksJoinIntoTheWholeList(t *testing.T) {
	t.Parallel()
	var chunks []*worldtest.Chunk
	for i := range 16 {
		chunk := worldtest.Full(i%4-2, i/4-2)
		for n := range 3 {
			chunk.Block(chunk.Pos.X*16+(7*i+5*n)%16, 40*n-i, chunk.Pos.Z*16+(3*i+n)%16, "minecraft:clay")
		}
		chunks = append(chunks, chunk)
	}
	c := toolboxtest.New(t, worldtest.New(t, chunks...))
	for _, center := range []string{`"x":5,"z":-3`, `"x":-20,"y":70,"z":9`} {
		want := findAnyBlock(c, `{"block_id":"clay",`+center+`}`).Blocks
		var got []block
		for cursor := ""; len(got) == 0 || cursor != ""; {
			page := findAnyBlock(c, `{"block_id":"clay",`+center+`,"limit":6,"cursor":"`+cursor+`"}`)
			if got, cursor = append(got, page.Blocks...), page.NextCursor; page.Total != 48 || len(page.Blocks) != 6 {
				t.Fatalf("got %+v", page)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", center, got, want)
		}
	}
}
