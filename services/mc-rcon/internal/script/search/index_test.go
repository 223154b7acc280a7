package search

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox/toolboxtest"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/index"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/item"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/worldtest"
)

// After each random change to the world or to the index's file, a search with the index must
// give what it gives without. Both share code, so their results are also checked against a plain
// reading of every chunk.
func TestTheIndexAndAScanAgreeAfterRandomChanges(t *testing.T) {
	t.Parallel()
	seeds := uint64(2)
	if testing.Short() {
		seeds = 1
	}
	for seed := range seeds {
		w := &changingWorld{t: t, Rand: rand.New(rand.NewPCG(seed, 1)), dir: worldtest.New(t)}
		var ahead time.Duration
		indexed, plain := toolboxtest.New(t, w.dir), toolboxtest.New(t, w.dir)
		indexed.Index = &index.Index{Dir: t.TempDir(), Now: func() time.Time { return time.Now().Add(ahead) }}
		for range 12 {
			w.writeChunk()
		}
		for step := range 30 {
			change := w.change(indexed.Index.Path())
			ahead = time.Duration(w.IntN(4)) * time.Hour // Most of the time the files count as settled.
			for range 2 {
				q := w.search()
				got, want := answer(indexed, q), answer(plain, q)
				if asJSON(got) != asJSON(want) {
					t.Fatalf("seed %d, step %d, after %s: %s %s\nwith the index: %s\nwithout: %s", seed, step, change, q.script, q.args, asJSON(got), asJSON(want))
				}
				if q.scan == nil {
					continue
				}
				total, nearest := w.scan(q)
				if listed := slices.Concat(got.Blocks, got.Containers, got.Entities); got.Total != total || !slices.Equal(positions(listed), nearest) {
					t.Fatalf("seed %d, step %d, after %s: %s %s\ngot %s\nwant %d, from %v", seed, step, change, q.script, q.args, asJSON(got), total, nearest)
				}
			}
		}
	}
}

// anyResult holds the result of any search, without the age of the files.
type anyResult struct {
	Total                        int
	TotalItems                   int `json:"total_items"`
	Blocks, Containers, Entities []block
	Texts, Places, Damaged       []any
	NextCursor                   string `json:"next_cursor"`
	Note                         string
}

func answer(c *toolboxtest.Caller, q randomSearch) anyResult {
	return toolboxtest.Run[anyResult](c, q.script, q.args)
}

// A changingWorld is a few chunks around the corner where four regions meet.
type changingWorld struct {
	t *testing.T
	*rand.Rand
	dir     string
	writes  int
	backups []backup
}

type backup struct {
	path     string
	data     []byte
	modified time.Time
}

func (w *changingWorld) randomChunk() world.ChunkPos {
	return world.ChunkPos{X: w.IntN(4) - 2, Z: w.IntN(4) - 2}
}

// written gives a file a time of its own, and keeps a backup of it.
func (w *changingWorld) written(folder string, pos world.ChunkPos) {
	w.writes++
	b := backup{path: filepath.Join(w.dir, pos.Region().File(folder)), modified: time.Unix(int64(1e9+w.writes), 0)}
	var err error
	b.data, err = os.ReadFile(b.path)
	w.check(cmp.Or(err, os.Chtimes(b.path, b.modified, b.modified)))
	w.backups = append(w.backups, b)
}

func (w *changingWorld) check(err error) {
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *changingWorld) writeChunk() {
	pos := w.randomChunk()
	chunk := worldtest.Full(pos.X, pos.Z)
	if w.IntN(6) == 0 {
		chunk = worldtest.Unfinished(pos.X, pos.Z)
	}
	chunk.Biome([]string{"minecraft:plains", "minecraft:desert"}[w.IntN(2)])
	x, z := func() int { return pos.X*16 + w.IntN(16) }, func() int { return pos.Z*16 + w.IntN(16) }
	for range w.IntN(20) {
		chunk.Block(x(), w.IntN(48)-16, z(), []string{"minecraft:clay", "minecraft:gold_ore"}[w.IntN(2)])
	}
	stacks := []int{0, 1, 2, 3, 1000}[w.IntN(5)] // The last makes the chunk too large for a summary.
	chunk.BlockEntity(x(), 40, z(), "minecraft:chest", tags{"Items": slices.Repeat([]tags{stackOf("diamond", 1+w.IntN(64))}, stacks)})
	chunk.BlockEntity(x(), 41, z(), "minecraft:sign", tags{"Text1": fmt.Sprint("shop ", w.IntN(9))})
	for i := range 600 * (w.IntN(8) / 7) { // These are too many for a summary.
		chunk.BlockEntity(pos.X*16+i%16, 60+i/16, pos.Z*16, "minecraft:chest", nil)
	}
	worldtest.Put(w.t, filepath.Join(w.dir, world.TerrainFolder), pos, chunk.NBT())
	w.written(world.TerrainFolder, pos)

	var mules []tags
	for y := range w.IntN(3) {
		mules = append(mules, tags{"id": "minecraft:mule", "Pos": position(float64(x()), float64(50+y), float64(z())), "Items": slices.Repeat([]tags{stackOf("diamond", 1)}, w.IntN(2))})
	}
	worldtest.PutEntities(w.t, filepath.Join(w.dir, world.EntitiesFolder), pos, mules...)
	w.written(world.EntitiesFolder, pos)
}

// change makes one random change, and returns its name.
func (w *changingWorld) change(indexFile string) string {
	old := w.backups[w.IntN(len(w.backups))]
	switch pos := w.randomChunk(); w.IntN(12) {
	case 0:
		_ = os.Remove(old.path) // It may be gone already.
		return "deleting a region"
	case 1, 2:
		w.check(cmp.Or(os.WriteFile(old.path, old.data, 0o644), os.Chtimes(old.path, old.modified, old.modified)))
		return "restoring an older file"
	case 3:
		worldtest.PutDamaged(w.t, filepath.Join(w.dir, world.TerrainFolder), pos)
		w.written(world.TerrainFolder, pos)
		return "damaging a chunk"
	case 4:
		if data, err := os.ReadFile(filepath.Join(w.dir, pos.Region().File(world.TerrainFolder))); err == nil {
			clear(data[4*(pos.X&31+32*(pos.Z&31)):][:4])
			w.check(os.WriteFile(filepath.Join(w.dir, pos.Region().File(world.TerrainFolder)), data, 0o644))
			w.written(world.TerrainFolder, pos)
		}
		return "deleting a chunk"
	case 5:
		if data, err := os.ReadFile(indexFile); err == nil {
			_, _ = rand.NewChaCha8([32]byte{byte(w.writes)}).Read(data[4096*w.IntN(len(data)/4096):][:4096])
			w.check(os.WriteFile(indexFile, data, 0o600))
		}
		return "damaging the index"
	case 6:
		return "nothing"
	default:
		w.writeChunk()
		return "editing a chunk"
	}
}

const randomLimit = 7

type randomSearch struct {
	script, args string
	center       world.Pos
	area         world.Area
	// scan, if set, returns the positions that the search should find in a finished chunk or a chunk of entities.
	scan func(*world.Chunk) []world.Pos
}

// search picks from few enough searches that some are repeated.
func (w *changingWorld) search() randomSearch {
	q := randomSearch{center: world.Pos{X: 3, Z: -5}}
	where := fmt.Sprintf(`"x":3,"z":-5,"limit":%d`, randomLimit)
	if w.IntN(2) == 0 {
		q.area, where = world.Around(3, -5, 26), where+`,"radius":26`
	}
	holders := func(wanted func(id string, stacks []item.Stack) bool) func(*world.Chunk) []world.Pos {
		return func(chunk *world.Chunk) (found []world.Pos) {
			for _, b := range chunk.BlockEntities() {
				if wanted(b.ID, item.HeldBy(b.Data)) {
					found = append(found, b.Pos)
				}
			}
			for _, e := range chunk.Entities() {
				if wanted(e.ID, item.HeldBy(e.Data)) {
					found = append(found, e.Pos)
				}
			}
			return found
		}
	}
	switch w.IntN(9) {
	case 0:
		q.script, q.args, q.scan = "find_items", `"item_id":"diamond"`, holders(func(_ string, stacks []item.Stack) bool { return len(stacks) > 0 })
	case 1:
		q.script, q.args, q.scan = "find_block_entities", `"block_id":"chest"`, holders(func(id string, _ []item.Stack) bool { return id == "minecraft:chest" })
	case 2:
		q.script, q.args, q.scan = "find_entities", `"type":"mule"`, holders(func(id string, _ []item.Stack) bool { return id == "minecraft:mule" })
	case 3:
		q.script, q.args = "find_text", `"query":"shop"`
	case 4:
		q.script, q.args = "find_places", `"biome":"desert"`
	default:
		minY := []int{-16, 5}[w.IntN(2)]
		q.script, q.args = "find_blocks", fmt.Sprintf(`"block_id":"clay","min_y":%d`, minY)
		q.scan = func(chunk *world.Chunk) (found []world.Pos) {
			sections, _ := chunk.Sections()
			for _, section := range sections {
				for i := range 16 * 16 * 16 {
					pos := chunk.Pos.Box().Min.Add(world.Pos{X: i % 16, Y: section.MinY + i/256, Z: i / 16 % 16})
					if pos.Y >= minY && section.Palette[section.Index(pos)].Name == "minecraft:clay" {
						found = append(found, pos)
					}
				}
			}
			return found
		}
	}
	q.args = "{" + q.args + "," + where + "}"
	return q
}

// scan answers a search by reading every chunk.
func (w *changingWorld) scan(q randomSearch) (total int, nearest []world.Pos) {
	opened, err := world.Open(w.dir)
	w.check(err)
	dimension, err := opened.Dimension("")
	w.check(err)
	found := map[world.Pos]bool{}
	for _, reader := range []*world.ChunkReader{dimension.ChunkReader(), dimension.FolderReader(world.EntitiesFolder)} {
		for pos := range (world.Box{Min: world.Pos{X: -32, Z: -32}, Max: world.Pos{X: 31, Z: 31}}).Chunks() {
			if chunk, _, _ := reader.Chunk(pos); chunk != nil && (chunk.Finished() || chunk.Status() == "") {
				for _, at := range q.scan(chunk) {
					found[at] = true
				}
			}
		}
		reader.Close()
	}
	maps.DeleteFunc(found, func(at world.Pos, _ bool) bool { return !q.area.Contains(at) })
	nearest = slices.SortedFunc(maps.Keys(found), func(a, b world.Pos) int {
		return cmp.Or(cmp.Compare(q.center.DistanceSquared(a), q.center.DistanceSquared(b)), a.Compare(b))
	})
	return len(found), nearest[:min(len(nearest), randomLimit)]
}
