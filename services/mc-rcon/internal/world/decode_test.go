package world_test

import (
	"path/filepath"
	"testing"

	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/worldtest"
)

func TestAChunkIsParsedOnlyAtItsOwnPosition(t *testing.T) {
	chest := world.Pos{X: 17, Y: 64, Z: 3}
	saved := worldtest.Full(1, 0).Block(17, 64, 3, "minecraft:chest[facing=east]").BlockEntity(17, 64, 3, "minecraft:chest", worldtest.Tags{"Lock": "key"})
	stored := saved.NBT().Encode()

	chunk, err := world.ParseChunk(stored, world.TerrainFolder, saved.Pos)
	if err != nil {
		t.Fatal(err)
	}
	sections, err := chunk.Sections()
	if err != nil || sections.At(chest).Properties.Get("facing").Text() != "east" || chunk.BlockEntities()[0].Data.Get("Lock").Text() != "key" {
		t.Errorf("got %v and %v: %v", sections.At(chest), chunk.BlockEntities(), err)
	}
	if _, err := world.ParseChunk(stored, world.TerrainFolder, world.ChunkPos{}); err == nil {
		t.Error("the bytes of another chunk were accepted")
	}
}

func TestATiledWorldReadsLikeItsSource(t *testing.T) {
	tiles := worldtest.NewTiles(t, testenv.Shared(t, "minecraft/worlds/java-1.21.11/region/r.-1.1.mca"))
	w, err := world.Open(tiles.World(t, 3))
	if err != nil {
		t.Fatal(err)
	}
	tiles.Write(t, filepath.Join(w.Dir(), "region"), 1, 99)
	dimension, _ := w.Dimension("")
	chunks := 0
	damage, err := dimension.Chunks(t.Context(), world.Scan{}, func(*world.Chunk) error { chunks++; return nil })
	if err != nil || damage.DamagedTotal > 0 || chunks == 0 || chunks != 3*tiles.Chunks() {
		t.Errorf("read %d chunks of %d, with the damage %v: %v", chunks, 3*tiles.Chunks(), damage, err)
	}
}
