package search

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox/toolboxtest"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/index"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/nbt"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/worldtest"
)

var benchRegions = flag.Int("regions", 1000, "how many regions of 4 MB BenchmarkIndex writes")

// BenchmarkIndex searches a large world from an empty index, again, for the next page, and after
// 1% of its regions have changed. Run it with -benchtime 1x. The targets are: at least 100 for
// repeat and next-page, at least 20 for changed, at most 2 for first/scan, an index under 3% of
// the world, and under 200 MB of memory. The ratios are of CPU time, and the log has the clock's too.
func BenchmarkIndex(b *testing.B) {
	tiles := worldtest.NewTiles(b, testenv.Shared(b, worldtest.RealRegion))
	dir := tiles.World(b, *benchRegions)
	addRealEntities(b, dir)
	c := toolboxtest.New(b, dir)
	time.Sleep(4 * time.Second) // The index takes a file's stamp on trust only when the file has been still.

	for tick := 1; b.Loop(); {
		scan := testenv.Measure(func() { scanForChests(b, dir) })
		b.Logf("a scan without summaries: %v", scan)
		for _, search := range [][2]string{
			{"find_blocks", `"block_id":"deepslate_diamond_ore"`},
			{"find_items", `"item_id":"filled_map"`},
			{"find_block_entities", `"block_id":"chest"`},
		} {
			name := search[0]
			c.Index = &index.Index{Dir: b.TempDir()}
			var page, firstPage anyResult
			run := func(cursor string) testenv.Cost {
				return testenv.Measure(func() {
					page = answer(c, randomSearch{script: name, args: fmt.Sprintf(`{%s,"x":8000,"z":300,"cursor":%q}`, search[1], cursor)})
				})
			}
			first := run("")
			firstPage = page
			repeat := run("")
			same := asJSON(page) == asJSON(firstPage)
			next := run(page.NextCursor)
			for n := 0; n < *benchRegions; n += 100 {
				tiles.Write(b, filepath.Join(dir, "region"), n, tick) // This changes every chunk of the region.
			}
			tick++
			changed := run("")
			if !same || asJSON(page) != asJSON(firstPage) || page.Total < *benchRegions || len(page.Damaged) > 0 {
				b.Fatalf("%s: got %.300s, and at first %.300s", name, asJSON(page), asJSON(firstPage))
			}
			b.Logf("%s finds %d: first %v; repeat %v; next page %v; changed %v", name, page.Total, first, repeat, next, changed)
			b.ReportMetric(first.CPU.Seconds()/scan.CPU.Seconds(), name+":first/scan")
			b.ReportMetric(first.CPU.Seconds()/repeat.CPU.Seconds(), name+":repeat")
			b.ReportMetric(first.CPU.Seconds()/next.CPU.Seconds(), name+":next-page")
			b.ReportMetric(first.CPU.Seconds()/changed.CPU.Seconds(), name+":changed")
			time.Sleep(4 * time.Second)
		}
	}
	b.Logf("the world has %.0f MB, and the index %.1f MB", sizeOf(b, dir)/1e6, sizeOf(b, c.Index.Dir)/1e6)
	b.ReportMetric(100*sizeOf(b, c.Index.Dir)/sizeOf(b, dir), "index-%")
	b.ReportMetric(testenv.PeakMB(), "peak-MB")
}

// scanForChests does the work of find_block_entities without an index: it decodes every chunk.
func scanForChests(b *testing.B, dir string) {
	chests := 0
	_, err := overworld(b, dir).BlockEntities(b.Context(), world.Scan{}, func(found world.BlockEntity) {
		if found.ID == "minecraft:chest" {
			chests++
		}
	})
	if err != nil || chests < *benchRegions {
		b.Fatalf("found %d: %v", chests, err)
	}
}

// addRealEntities gives each region a copy of the 167 entities of a real world.
func addRealEntities(b *testing.B, dir string) {
	chunks := map[world.ChunkPos][]nbt.Compound{}
	_, err := overworld(b, testenv.Shared(b, "minecraft/worlds/java-1.20.5")).Entities(b.Context(), world.Scan{}, func(e world.Entity) {
		chunks[e.Pos.Chunk()] = append(chunks[e.Pos.Chunk()], e.Data.Value().Compound())
	})
	must(b, err)
	for n := range *benchRegions {
		x, z := n%32, n/32
		for pos, entities := range chunks {
			var moved nbt.ListBuilder
			for _, data := range entities {
				at := data.Get("Pos")
				moved.Add(data.With("Pos", position(at.Index(0).Float()+float64(512*x), at.Index(1).Float(), at.Index(2).Float()+float64(512*z))).Value())
			}
			pos = world.ChunkPos{X: pos.X + 32*x, Z: pos.Z + 32*z}
			worldtest.Put(b, filepath.Join(dir, "entities"), pos, tags{"DataVersion": 3837, "Position": nbt.IntArray(pos.X, pos.Z), "Entities": moved.Value()}.Compound())
		}
	}
}

func sizeOf(b *testing.B, dir string) (bytes float64) {
	must(b, fs.WalkDir(os.DirFS(dir), ".", func(_ string, entry fs.DirEntry, err error) error {
		if info, _ := entry.Info(); info != nil && !info.IsDir() {
			bytes += float64(info.Size())
		}
		return err
	}))
	return bytes
}
