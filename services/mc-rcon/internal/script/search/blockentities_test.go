package search

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox/toolboxtest"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/worldtest"
)

func realWorld(tb testing.TB, name string) *toolboxtest.Caller {
	return toolboxtest.New(tb, testenv.Shared(tb, "minecraft/worlds/"+name))
}

func findBlocks(c *toolboxtest.Caller, args string) blocksResult {
	return toolboxtest.Run[blocksResult](c, "find_block_entities", args)
}

func TestFindBlockEntitiesInEveryVersionAndLayout(t *testing.T) {
	for _, test := range []struct {
		world, args string
		total       int
	}{
		{"java-1.8.9", `"block_id":"minecraft:chest"`, 3},
		{"java-1.8.9", `"block_id":"spawner"`, 3},
		{"java-1.8.9", `"block_id":"red_bed"`, 0},
		{"java-1.12.2-forge", `"dimension":"DIM7","block_id":"twilightforest:firefly"`, 133},
		{"java-1.13.2", `"block_id":"Chest"`, 3},
		{"java-1.16.5-forge", `"dimension":"twilightforest:twilightforest"`, 15},
		{"java-1.17.1", `"block_id":"MobSpawner"`, 1},
		{"java-1.19.4", `"block_id":"bee_nest"`, 1},
		{"java-1.20.5", `"block_id":"sign"`, 390},
		{"java-1.21.11", `"block_id":"chest"`, 17},
		{"java-1.21.11-lz4", `"block_id":""`, 0},
		{"derived-compression", `"block_id":"brushable_block"`, 21},
		{"derived-trial-spawners", `"block_id":"trial_spawner"`, 3},
		{"derived-layout-26", `"dimension":"overworld"`, 6},
		{"derived-layout-26", `"dimension":"minecraft:the_nether","block_id":"lectern"`, 1},
		{"derived-layout-bukkit/world", `"dimension":"the_nether","block_id":"lectern"`, 1},
		{"derived-layout-vanilla", `"dimension":"nether","block_id":"lectern"`, 1},
		{"derived-layout-vanilla", `"dimension":"the_end"`, 0},
	} {
		got := findBlocks(realWorld(t, test.world), `{"include_unfinished":true,`+test.args+`}`)
		if got.Total != test.total || got.DamagedTotal != 0 {
			t.Errorf("%s %s: total %d, want %d; damage %v", test.world, test.args, got.Total, test.total, got.Damaged)
		}
	}
}

func TestFindBlockEntitiesAnswersInTheDocumentedShape(t *testing.T) {
	c := toolboxtest.New(t, worldtest.New(t,
		worldtest.Full(0, 0).BlockEntity(1, 64, 2, "Chest", nil).BlockEntity(9, -3, 9, "minecraft:mob_spawner", nil),
		worldtest.Full(-1, 0).BlockEntity(-16, 70, 0, "minecraft:chest", nil),
		worldtest.Unfinished(0, 1).BlockEntity(9, 5, 16, "minecraft:chest", nil).BlockEntity(9, 6, 16, "DUMMY", nil),
	))
	const spawner, chest = `{"id":"minecraft:mob_spawner","x":9,"y":-3,"z":9}`, `{"id":"minecraft:chest","x":1,"y":64,"z":2}`
	for args, want := range map[string]string{
		`{"x":9.9,"z":9,"radius":11}`:                        spawner + "," + chest,
		`{"x":9,"z":9,"radius":10}`:                          spawner,
		`{"x":9,"z":9,"radius":0}`:                           spawner,
		`{"x":9,"z":9,"radius":7,"include_unfinished":true}`: spawner + `,{"id":"minecraft:chest","x":9,"y":5,"z":16}`,
		`{"block_id":"chest"}`:                               chest + `,{"id":"minecraft:chest","x":-16,"y":70,"z":0}`,
		`{"block_id":"beacon"}`:                              ``,

		`{"x":-30000000,"z":30000000,"radius":1000000000,"block_id":"spawner"}`: spawner,
	} {
		got := toolboxtest.Run[map[string]json.RawMessage](c, "find_block_entities", args)
		if string(got["blocks"]) != "["+want+"]" || string(got["total"]) != fmt.Sprint(strings.Count(want, "{")) || got["next_cursor"] != nil {
			t.Errorf("%s: got %s", args, got)
		}
	}
}

func TestBlockIDsSelectOneKindOfBlock(t *testing.T) {
	chunk := worldtest.Full(0, 0)
	for x, pair := range [][2]string{{"red_bed", "bed"}, {"blue_bed", "bed"}, {"oak_sign", "sign"}, {"oak_wall_sign", "sign"}, {"brewing_stand", "brewing_stand"}} {
		chunk.Block(x, 0, 0, "minecraft:"+pair[0]).BlockEntity(x, 0, 0, "minecraft:"+pair[1], nil)
	}
	c := toolboxtest.New(t, worldtest.New(t, chunk))
	for id, want := range map[string]int{"bed": 2, "red_bed": 1, "oak_sign": 2, "oak_wall_sign": 1, "Cauldron": 1, "cauldron": 0, "air": 0} {
		if got := findBlocks(c, `{"block_id":"`+id+`"}`); got.Total != want {
			t.Errorf("%s: found %d, want %d", id, got.Total, want)
		}
	}
	if note := findBlocks(c, `{"block_id":"diamond_ore"}`).Note; !strings.Contains(note, "minecraft:bed, minecraft:brewing_stand, minecraft:sign") {
		t.Errorf("note: %q", note)
	}
	if note := findBlocks(c, `{"dimension":"the_end"}`).Note; note != noLand {
		t.Errorf("note: %q", note)
	}
}

func TestPagesCoverEverythingOnceWhileTheWorldChanges(t *testing.T) {
	chunk := worldtest.Full(0, 0)
	for i := range 75 {
		chunk.BlockEntity(i%5, i/25, i/5%5, "minecraft:chest", nil)
	}
	dir := worldtest.New(t, chunk)
	c := toolboxtest.New(t, dir)
	want := findBlocks(c, `{"x":2,"z":2}`).Blocks

	var got []block
	for cursor := ""; len(got) == 0 || cursor != ""; {
		page := findBlocks(c, `{"x":2,"z":2,"limit":5,"cursor":"`+cursor+`"}`)
		if len(page.Blocks) != 5 {
			t.Fatalf("a page has %d blocks", len(page.Blocks))
		}
		got, cursor = append(got, page.Blocks...), page.NextCursor
		worldtest.Put(t, filepath.Join(dir, "region"), chunk.Pos, chunk.BlockEntity(2, -len(got), 2, "minecraft:chest", nil).NBT())
	}
	if diff := cmp.Diff(want, got); diff != "" || len(want) != 75 {
		t.Errorf("%d blocks: %s", len(want), diff)
	}
	center := world.Pos{X: 2, Z: 2}
	if !slices.IsSortedFunc(got, func(a, b block) int { return int(a.DistanceSquared(center) - b.DistanceSquared(center)) }) {
		t.Error("not nearest first")
	}
	cursor := findBlocks(c, `{"x":2,"z":2,"limit":5}`).NextCursor
	c.Fails("find_block_entities", `{"x":3,"z":2,"cursor":"`+cursor+`"}`, proto.InvalidArguments, "not from this search")
}

func TestDamageIsReportedAndHidesNothing(t *testing.T) {
	dir := worldtest.New(t, worldtest.Full(0, 0).BlockEntity(1, 1, 1, "minecraft:chest", nil))
	folder := filepath.Join(dir, "region")
	worldtest.Put(t, folder, world.ChunkPos{X: 1}, worldtest.Full(7, 7).BlockEntity(112, 1, 112, "minecraft:chest", nil).NBT())
	for x := 2; x < 30; x++ {
		worldtest.PutDamaged(t, folder, world.ChunkPos{X: x})
	}
	if err := os.WriteFile(filepath.Join(folder, "r.-1.0.mca"), []byte("short"), 0o644); err != nil {
		t.Fatal(err)
	}
	got := findBlocks(toolboxtest.New(t, dir), `{}`)
	if got.Total != 1 || got.DamagedTotal != 30 || len(got.Damaged) != 20 {
		t.Fatalf("got %+v", got)
	}
	want := []world.Damaged{
		{File: "region/r.-1.0.mca", Problem: "the file ends inside its header, after 5 bytes"},
		{ChunkPos: &world.ChunkPos{X: 1}, File: "region/r.0.0.mca", Problem: "it holds the data of chunk 7, 7"},
	}
	if diff := cmp.Diff(want, got.Damaged[:2]); diff != "" {
		t.Error(diff)
	}
}

func TestBadSearchesNameTheFix(t *testing.T) {
	c := toolboxtest.New(t, worldtest.New(t))
	for args, text := range map[string]string{
		`{"x":1}`:                          "both x and z",
		`{"radius":5}`:                     "give x and z",
		`{"limit":0}`:                      "limit",
		`{"x":1e99,"z":0}`:                 "x:",
		`{"blockid":"chest"}`:              "block_id",
		`{"cursor":"abc"}`:                 "cursor",
		`{"dimension":"a:../../../other"}`: "not a dimension id",
	} {
		c.Fails("find_block_entities", args, proto.InvalidArguments, text)
	}
	c.Fails("find_block_entities", `{"dimension":"moon"}`, proto.NotFound, "minecraft:the_nether")
	c.Paths.World = t.TempDir()
	c.Fails("find_block_entities", `{}`, proto.NotConfigured, "WORLD_DIR")
}

func TestAScanStopsWhenCancelled(t *testing.T) {
	c := toolboxtest.New(t, worldtest.New(t, worldtest.Full(0, 0), worldtest.Full(32, 0), worldtest.Full(64, 0)))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var reports []string
	c.OnProgress = func(done, total int, _ string) {
		reports = append(reports, fmt.Sprint(done, "/", total))
		cancel()
	}
	if _, err := c.Try(ctx, "find_block_entities", `{}`); !errors.Is(err, context.Canceled) || !slices.Equal(reports, []string{"1/3"}) {
		t.Errorf("error %v after %v", err, reports)
	}
}
