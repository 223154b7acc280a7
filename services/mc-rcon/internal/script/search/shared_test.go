package search

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox/toolboxtest"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/index"
)

func overworld(tb testing.TB, dir string) *world.Dimension {
	tb.Helper()
	w, err := world.Open(dir)
	if err != nil {
		tb.Fatal(err)
	}
	dimension, err := w.Dimension("")
	if err != nil {
		tb.Fatal(err)
	}
	return dimension
}

func indexedRealWorld(t *testing.T, name string) *toolboxtest.Caller {
	c := realWorld(t, name)
	c.Index = &index.Index{Dir: t.TempDir(), Now: func() time.Time { return time.Now().Add(time.Hour) }}
	return c
}

// expectedIn reads what independent decoders found in the finished chunks of a world's overworld.
func expectedIn(t *testing.T, dir string) (blockEntities map[string][]world.Pos, entities map[string]int) {
	blockEntities, entities = map[string][]world.Pos{}, map[string]int{}
	files, _ := filepath.Glob(filepath.Join(overworld(t, dir).Dir(), "*", "*.mca.expected.json"))
	for _, name := range files {
		var file struct {
			Kind          string
			Chunks        [][]any
			BlockEntities map[string][][3]int `json:"block_entities"`
			EntityCounts  map[string]int      `json:"entity_counts"`
		}
		data, err := os.ReadFile(name)
		if err != nil || json.Unmarshal(data, &file) != nil {
			t.Fatalf("%s cannot be read: %v", name, err)
		}
		finished := map[world.ChunkPos]bool{}
		for _, chunk := range file.Chunks {
			finished[world.ChunkPos{X: int(chunk[0].(float64)), Z: int(chunk[1].(float64))}] = slices.Contains([]any{"full", "minecraft:full", "fullchunk", "postprocessed"}, chunk[len(chunk)-1])
		}
		for id, places := range file.BlockEntities {
			for _, p := range places {
				if pos := (world.Pos{X: p[0], Y: p[1], Z: p[2]}); finished[pos.Chunk()] {
					blockEntities[id] = append(blockEntities[id], pos)
				}
			}
		}
		for id, count := range file.EntityCounts {
			if file.Kind == world.EntitiesFolder {
				entities[id] += count
			}
		}
	}
	return blockEntities, entities
}

// The expected answers list block entities and not blocks, but each stands on a block of its kind.
func TestSearchesOfRealWorldsMatchTheirExpectedAnswers(t *testing.T) {
	t.Parallel()
	// A short run has one world for each way in which blocks are stored.
	names := []string{"java-1.13.2", "java-1.17.1", "java-26.1.2", "derived-palette-26.3"}
	if !testing.Short() {
		names = append(names, "java-1.16.5-forge", "java-1.18.1-village", "java-1.19.4", "java-1.20.5", "java-1.21.11")
	}
	for _, name := range names {
		c := indexedRealWorld(t, name)
		blockEntities, entities := expectedIn(t, c.Paths.World)
		if len(blockEntities) == 0 {
			t.Errorf("%s has nothing to check", name)
		}
		for kind, blocks := range map[string]string{"chest": "chest,*copper_chest", "mob_spawner": "spawner", "bed": "*_bed", "barrel": "barrel"} {
			got := positions(findAnyBlock(c, `{"block_id":"`+blocks+`","limit":10000}`).Blocks)
			if diff := cmp.Diff(blockEntities["minecraft:"+kind], got, cmpopts.SortSlices(world.Pos.Compare), cmpopts.EquateEmpty()); diff != "" {
				t.Errorf("%s, %s: %s", name, blocks, diff)
			}
		}
		for id, want := range entities {
			if got := findEntities(c, `{"type":"`+id+`","limit":1}`).Total; got != want {
				t.Errorf("%s has %d of %s, want %d", name, got, id, want)
			}
		}
	}
	realWorld(t, "java-1.8.9").Fails("find_blocks", `{"block_id":"stone"}`, proto.Failed, "1.13")
}

// Blocks are counted in several ways for speed. Each must agree with looking at every block in turn.
func TestCountsOfRealBlocksAgreeWithReadingEachBlock(t *testing.T) {
	t.Parallel()
	for name, pos := range map[string]world.ChunkPos{"java-1.13.2": {X: -2, Z: -16}, "java-1.18.1-village": {X: 19, Z: -47}, "derived-trial-spawners": {}} {
		c := indexedRealWorld(t, name)
		want, box := map[string]int{}, world.Box{}
		_, err := overworld(t, c.Paths.World).Chunks(t.Context(), world.Scan{}, func(chunk *world.Chunk) error {
			if pos != chunk.Pos && pos != (world.ChunkPos{}) {
				return nil
			}
			sections, err := chunk.Sections()
			box = chunk.Pos.Box()
			box.Min.Y, box.Max.Y = -64, 250
			for i := range 256 * box.Size().Y {
				want[sections.At(box.Min.Add(world.Pos{X: i % 16, Y: i / 256, Z: i / 16 % 16})).Name]++
			}
			return err
		})
		if diff := cmp.Diff(want, inspect(c, box, "").Counts); err != nil || len(want) < 10 || diff != "" {
			t.Fatalf("%s: %v %s", name, err, diff)
		}
		for _, id := range slices.Sorted(maps.Keys(want))[1:6] { // The first is air, which goes on above the box.
			env := &toolbox.Env{Call: c, Paths: c.Paths, Index: c.Index}
			if got, err := Locators["block"](t.Context(), env, Lookup{What: id, Box: box, Limit: 1}); err != nil || got.Total != want[id] {
				t.Errorf("%s has %d of %s: got %+v, %v", name, want[id], id, got, err)
			}
		}
	}
}

// The shared files have no expected answers for these. They were checked with a separate reading of the files.
func TestRealPlacesSignsAndTrades(t *testing.T) {
	t.Parallel()
	for name, searches := range map[string][][3]string{
		"java-1.17.1": {
			{"find_places", `{"structure":"mineshaft"}`, `"box":{"max":{"x":-416,"y":25,"z":-26},"min":{"x":-526,"y":6,"z":-116}}`},
			{"find_places", `{"biome":"savanna"}`, `"id":"minecraft:savanna"`},
		},
		"java-1.20.5": {
			{"find_places", `{"structure":"village"}`, `"box":{"max":{"x":248,"y":-49,"z":384},"min":{"x":111,"y":-64,"z":268}}`},
			{"find_text", `{"query":"18","x":10,"z":2,"radius":0}`, `"texts":[{"id":"minecraft:oak_wall_sign","kind":"sign","text":"18","x":10,"y":-60,"z":2}]`},
			{"find_entities", `{"sells":"emerald","x":180,"z":310,"radius":0}`, `"price":[{"count":32,"id":"minecraft:stick"}]`},
		},
	} {
		c := indexedRealWorld(t, name)
		for _, search := range searches {
			if got := asJSON(toolboxtest.Run[any](c, search[0], search[1])); !strings.Contains(got, search[2]) {
				t.Errorf("%s, %s %s: got %.600s", name, search[0], search[1], got)
			}
		}
	}
}
