package search

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/waygate/waygate/proto"
	_ "github.com/waygate/waygate/services/mc-rcon/internal/script/build"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox/toolboxtest"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/nbt"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/worldtest"
)

// readers are the scripts that read terrain, each with arguments that reach chunk 0, 0.
var readers = map[string]string{
	"find_block_entities":   `{"block_id":"chest"}`,
	"find_items":            `{"item_id":"diamond"}`,
	"find_blocks":           `{"block_id":"stone"}`,
	"find_entities":         `{}`,
	"find_text":             `{"query":"a"}`,
	"find_places":           `{}`,
	"inspect_area":          `{"x1":0,"y1":0,"z1":0,"x2":3,"y2":3,"z2":3}`,
	"check_chunk_generated": `{"x":1,"z":1}`,
	"find_unexplored_edges": `{"x":1,"z":1}`,
	"render_map":            `{"x":1,"z":1,"radius":4}`,
	"capture_structure":     `{"name":"box","x1":0,"y1":0,"z1":0,"x2":3,"y2":3,"z2":3}`,
}

func allReadersFail(t *testing.T, dir, text string) {
	t.Helper()
	c := toolboxtest.New(t, dir)
	for name, args := range readers {
		c.Fails(name, args, proto.Failed, text)
	}
}

func bedroom() *worldtest.Chunk {
	return worldtest.Full(0, 0).
		Block(1, 2, 1, "minecraft:red_bed").BlockEntity(1, 2, 1, "minecraft:bed", nil).
		Block(2, 2, 1, "minecraft:red_bed[part=head]").BlockEntity(2, 2, 1, "minecraft:bed", nil)
}

func TestEachVersionIsSearchedAlike(t *testing.T) {
	worldtest.EachVersion(t, func(t *testing.T, version worldtest.Version) {
		c := toolboxtest.New(t, version.New(t, bedroom(), worldtest.Unfinished(1, 0)))
		if got := toolboxtest.Run[blocksResult](c, "find_block_entities", `{"block_id":"red_bed"}`); got.Total != 2 || got.DamagedTotal != 0 {
			t.Errorf("got %+v", got)
		}
		if got := toolboxtest.Run[edgesResult](c, "find_unexplored_edges", `{"x":12,"z":8}`); got.Nearest != (edge{16, 8, 4, "east", "minecraft:carvers"}) {
			t.Errorf("got %+v", got.Nearest)
		}
	})
}

func TestLandUpgradedTo26_4IsStillFinished(t *testing.T) {
	for _, c := range []struct {
		retrogen tags
		finished bool
	}{
		{tags{"target_status": "minecraft:full", "statuses_to_rerun": nbt.List(nbt.String("minecraft:biomes"))}, true},
		{tags{"target_status": "minecraft:spawn", "has_below_zero_retrogen": nbt.Byte(1)}, true},
		{tags{"target_status": "minecraft:spawn"}, false},
		{tags{"target_status": "minecraft:features"}, false},
	} {
		dir, chunk := worldtest.V26_4.New(t), bedroom().SavedBy(worldtest.V26_4)
		chunk.Status = "minecraft:noise_biomes"
		worldtest.Put(t, worldtest.V26_4.Folder(dir, "region"), chunk.Pos, chunk.NBT().With("retrogen", c.retrogen.Compound().Value()))
		got := toolboxtest.Run[chunkResult](toolboxtest.New(t, dir), "check_chunk_generated", `{"x":1,"z":1}`)
		if got.Generated != c.finished || got.Status != chunk.Status {
			t.Errorf("%v: got %+v", c.retrogen, got)
		}
	}
}

func TestAChunkOfAnUnknownFormIsAnErrorInEveryScript(t *testing.T) {
	future := worldtest.Version{Name: "27.1", Data: 6000}
	known := bedroom().SavedBy(future).NBT()
	renamed := func(from, to string) nbt.Compound { return known.Without(from).With(to, known.Get(from)) }
	section := func(more tags) nbt.Compound {
		more["Y"] = 0
		return known.With("sections", nbt.List(more.Compound().Value()))
	}
	for name, root := range map[string]nbt.Compound{
		"status":          renamed("status", "stage"),
		"a status's name": known.With("status", nbt.String("minecraft:complete")),
		"position":        renamed("xPos", "x"),
		"sections":        renamed("sections", "layers"),
		"block entities":  renamed("block_entities", "block_data"),
		"a block entity":  known.With("block_entities", nbt.List(tags{"id": "minecraft:chest", "pos": 0}.Compound().Value())),
		"items":           bedroom().BlockEntity(3, 2, 1, "minecraft:chest", tags{"Items": []tags{{"item": "minecraft:diamond"}}}).SavedBy(future).NBT(),
		"blocks":          section(tags{"blocks": tags{}}),
		"the palette":     section(tags{"block_states": tags{"states": []tags{{"id": "minecraft:stone"}}}}),
		"a state's name":  section(tags{"block_states": tags{"palette": []tags{{"block": "minecraft:stone"}}}}),
		"properties":      section(tags{"block_states": tags{"palette": []tags{{"id": "minecraft:oak_slab", "with": tags{"type": "top"}}}}}),
	} {
		t.Run(name, func(t *testing.T) {
			dir := future.New(t, worldtest.Full(1, 0))
			worldtest.Put(t, future.Folder(dir, "region"), world.ChunkPos{}, root)
			allReadersFail(t, dir, "The chunk at x 0, z 0 is newer than Waygate knows (data version 6000)")
		})
	}

	dir := future.New(t, bedroom())
	c := toolboxtest.New(t, dir)
	if got := toolboxtest.Run[blocksResult](c, "find_block_entities", `{"block_id":"red_bed"}`); got.Total != 2 {
		t.Errorf("a later version in a known form: %+v", got)
	}
	worldtest.Put(t, future.Folder(dir, "entities"), world.ChunkPos{}, tags{"DataVersion": 6000, "mobs": []tags{{"id": "minecraft:pig"}}}.Compound())
	c.Fails("find_items", readers["find_items"], proto.Failed, "newer than Waygate knows")
}

func TestAChunkOfAKnownVersionWithoutAStatusIsDamaged(t *testing.T) {
	dir := worldtest.New(t)
	worldtest.Put(t, filepath.Join(dir, "region"), world.ChunkPos{}, bedroom().NBT().Without("Status"))
	if got := toolboxtest.Run[chunkResult](toolboxtest.New(t, dir), "check_chunk_generated", `{"x":1,"z":1}`); got.Status != world.StatusDamaged {
		t.Errorf("got %+v", got)
	}
}

func writeFile(t *testing.T, path string, data []byte) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, data, 0o644); err != nil {
		t.Fatal(err)
	}
}

func TestAForeignRegionFormatIsNamedInEveryScript(t *testing.T) {
	for file, format := range map[string]string{
		"region/r.0.0.linear": "Linear", "entities/r.9.9.linear": "Linear", "region/r.0.0.b_linear": "Buffered Linear",
		"region3d/0.0.0.3dr": "Cubic Chunks", "db/000005.ldb": "Bedrock",
	} {
		for version, anvil := range map[worldtest.Version][]*worldtest.Chunk{worldtest.V1_20: nil, worldtest.V26_3: {bedroom()}} {
			dir := version.New(t, anvil...)
			writeFile(t, version.Folder(dir, file), []byte("data"))
			allReadersFail(t, dir, format)
		}
	}
}

func TestASlimeWorldIsNamed(t *testing.T) {
	dir := t.TempDir()
	writeFile(t, filepath.Join(dir, "lobby.slime"), []byte("data"))
	toolboxtest.New(t, dir).Fails("find_block_entities", `{}`, proto.NotConfigured, "Slime format")
}

func TestMcRegionFilesMatterOnlyUntilTheGameConvertsThem(t *testing.T) {
	dir := worldtest.New(t)
	writeFile(t, filepath.Join(dir, "region", "r.0.0.mcr"), []byte("data"))
	allReadersFail(t, dir, "McRegion")
	worldtest.Put(t, filepath.Join(dir, "region"), world.ChunkPos{}, bedroom().NBT())
	if got := toolboxtest.Run[chunkResult](toolboxtest.New(t, dir), "check_chunk_generated", `{"x":1,"z":1}`); !got.Generated {
		t.Errorf("got %+v", got)
	}
}
