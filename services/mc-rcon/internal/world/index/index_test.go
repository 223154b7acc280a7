package index

import (
	"bytes"
	"context"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	bolt "go.etcd.io/bbolt"

	"github.com/waygate/waygate/services/mc-rcon/internal/world"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/nbt"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/worldtest"
)

type tags = worldtest.Tags

// clay returns a chunk with a column of so many blocks of clay.
func clay(x, count int) *worldtest.Chunk {
	chunk := worldtest.Full(x, 0)
	for y := range count {
		chunk.Block(16*x, y, 0, "minecraft:clay")
	}
	return chunk
}

// settled returns an index to which every file seems to have been still for a long time.
func settled(t *testing.T) *Index {
	later := time.Date(2200, 1, 1, 0, 0, 0, 0, time.UTC)
	return &Index{Dir: filepath.Join(t.TempDir(), "cache"), Now: func() time.Time { return later }}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func summarizedBy(x *Index) int { return int(x.summarized.Load()) }

// expectClay checks the count of a world's clay, and how many chunks were summarized for it.
func expectClay(t *testing.T, x *Index, dir string, want, summarized int) {
	t.Helper()
	before := summarizedBy(x)
	if got := countClay(t, x, dir); got != want || summarizedBy(x)-before != summarized {
		t.Errorf("counted %d after summarizing %d chunks, want %d after %d", got, summarizedBy(x)-before, want, summarized)
	}
}

func countClay(t *testing.T, x *Index, dir string) int {
	w, _ := world.Open(dir)
	dimension, _ := w.Dimension("")
	found, err := x.Blocks(t.Context(), dimension, BlockQuery{Matches: func(name string) bool { return name == "minecraft:clay" }, MaxY: math.MaxInt32})
	if err != nil || found.Damage.DamagedTotal > 0 {
		t.Errorf("error %v, damage %+v", err, found.Damage)
	}
	return found.Total
}

func TestOnlyChunksThatChangedAreDecodedAgain(t *testing.T) {
	t.Parallel()
	x, dir := settled(t), worldtest.New(t, clay(0, 1), clay(1, 2), clay(32, 4))
	expectClay(t, x, dir, 7, 3)
	stored, err := os.ReadFile(x.Path())
	check(t, err)
	expectClay(t, &Index{Dir: x.Dir}, dir, 7, 0) // As after a restart.
	if now, _ := os.ReadFile(x.Path()); !bytes.Equal(now, stored) {
		t.Error("a query wrote to the index although nothing had changed")
	}
	worldtest.Put(t, filepath.Join(dir, "region"), world.ChunkPos{X: 1}, clay(1, 9).NBT())
	expectClay(t, x, dir, 14, 1)
}

func TestAChangeThatKeepsSizeTimeAndHeaderIsSeen(t *testing.T) {
	t.Parallel()
	for name, x := range map[string]*Index{"long after the last write": settled(t), "at once": {Dir: t.TempDir()}} {
		dir := worldtest.New(t, clay(0, 1))
		path := filepath.Join(dir, "region", "r.0.0.mca")
		before, err := os.Stat(path)
		check(t, err)
		other, err := os.ReadFile(filepath.Join(worldtest.New(t, clay(0, 2)), "region", "r.0.0.mca"))
		check(t, err)
		expectClay(t, x, dir, 1, 1)
		for x.Now != nil && !clockHasTicked(t, before.ModTime()) {
			time.Sleep(time.Millisecond)
		}
		check(t, os.WriteFile(path, other, 0o644))
		check(t, os.Chtimes(path, before.ModTime(), before.ModTime()))
		if got := countClay(t, x, dir); got != 2 {
			t.Errorf("%s: counted %d", name, got)
		}
	}
}

// clockHasTicked reports whether a file that is written now gets a later time.
func clockHasTicked(t *testing.T, since time.Time) bool {
	info, err := os.Stat(t.TempDir())
	check(t, err)
	return info.ModTime().After(since)
}

func TestADamagedIndexIsMadeAgain(t *testing.T) {
	t.Parallel()
	dir := worldtest.New(t, clay(0, 1), clay(32, 2))
	for name, damage := range map[string]func(file []byte) []byte{
		"empty":     func([]byte) []byte { return nil },
		"text":      func([]byte) []byte { return []byte("not a database") },
		"cut short": func(file []byte) []byte { return file[:3*os.Getpagesize()] },
		"zeros":     func(file []byte) []byte { return make([]byte, len(file)) },
		"bad pages": func(file []byte) []byte {
			return append(file[:2*os.Getpagesize()], bytes.Repeat([]byte{0xa5}, len(file)-2*os.Getpagesize())...)
		},
		"bad values": func(file []byte) []byte { return bytes.ReplaceAll(file, []byte("clay"), []byte("dirt")) },
	} {
		x := settled(t)
		countClay(t, x, dir)
		file, err := os.ReadFile(x.Path())
		check(t, err)
		check(t, os.WriteFile(x.Path(), damage(file), 0o600))
		for range 2 { // Some damage shows only in a write, so the index may take two queries to return.
			if got := countClay(t, x, dir); got != 3 {
				t.Errorf("%s: counted %d", name, got)
			}
		}
		expectClay(t, x, dir, 3, 0)
	}
}

func TestAnIndexThatCannotBeWrittenOnlyWarnsOnce(t *testing.T) {
	t.Parallel()
	var log bytes.Buffer
	x, dir := settled(t), worldtest.New(t, clay(0, 1))
	x.Logger = slog.New(slog.NewTextHandler(&log, nil))
	check(t, os.WriteFile(x.Dir, nil, 0o600)) // A file is in the way of the folder.
	expectClay(t, x, dir, 1, 1)
	expectClay(t, x, dir, 1, 1)
	if strings.Count(log.String(), "searches are slower") != 1 {
		t.Errorf("the log is %q", &log)
	}
}

func TestAnIndexThatAnotherProcessHoldsIsWaitedForOnce(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		x, dir := settled(t), worldtest.New(t, clay(0, 1))
		expectClay(t, x, dir, 1, 1)
		held, err := bolt.Open(x.Path(), 0o600, nil)
		check(t, err)
		defer held.Close()
		start := time.Now()
		expectClay(t, x, dir, 1, 1)
		expectClay(t, x, dir, 1, 1)
		if _, err := os.Stat(x.Path()); err != nil || time.Since(start) > lockTimeout {
			t.Errorf("after %v: %v", time.Since(start), err)
		}
	})
}

func TestQueriesShareTheIndex(t *testing.T) {
	t.Parallel()
	x, dir := settled(t), worldtest.New(t, clay(0, 1), clay(32, 2))
	var queries sync.WaitGroup
	for range 4 {
		queries.Go(func() {
			if got := countClay(t, x, dir); got != 3 {
				t.Errorf("counted %d", got)
			}
		})
	}
	queries.Wait()
	expectClay(t, x, dir, 3, 0)
}

func TestWhatIsGoneLeavesTheIndex(t *testing.T) {
	t.Parallel()
	x, dir, deleted := settled(t), worldtest.New(t, clay(0, 1), clay(32, 2)), worldtest.New(t, clay(0, 1))
	otherBuild := filepath.Join(x.Dir, "index-0-0.db")
	check(t, os.Mkdir(x.Dir, 0o700))
	check(t, os.WriteFile(otherBuild, nil, 0o600))
	countClay(t, x, deleted)
	countClay(t, x, dir)
	check(t, os.RemoveAll(deleted))
	check(t, os.Remove(filepath.Join(dir, "region", "r.1.0.mca")))
	worldtest.Put(t, filepath.Join(dir, "region"), world.ChunkPos{}, clay(0, 5).NBT())
	expectClay(t, x, dir, 5, 1)

	keys := []string{"blocks/r.0.0.mca", "blocks/r.1.0.mca"}
	_, err := os.Stat(otherBuild)
	if kept, stale := x.load(filepath.Join(dir, "region"), keys), x.load(filepath.Join(deleted, "region"), keys); len(kept) != 1 || len(stale) != 0 || err == nil {
		t.Errorf("the index has %d regions, and %d of a deleted world; another build's file gives %v", len(kept), len(stale), err)
	}
}

func TestMaintainFollowsSavesAndOtherwiseReadsNothing(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		x, dir := settled(t), worldtest.V1_21_11.New(t, clay(0, 1), clay(1, 1), clay(32, 1))
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		go x.Maintain(ctx, func() string { return dir })
		expectSummarized := func(want int) {
			t.Helper()
			time.Sleep(2*checkInterval + time.Second)
			if summarizedBy(x) != want {
				t.Fatalf("summarized %d chunks, want %d", summarizedBy(x), want)
			}
		}
		expectSummarized(3)
		expectClay(t, x, dir, 3, 0)

		worldtest.Put(t, filepath.Join(dir, "region"), world.ChunkPos{}, clay(0, 5).NBT())
		check(t, os.Chtimes(filepath.Join(dir, "region", "r.0.0.mca"), x.Now(), x.Now()))
		expectSummarized(3) // The save is not over until level.dat is written.
		check(t, os.Chtimes(filepath.Join(dir, "level.dat"), x.Now(), x.Now()))
		expectSummarized(4)
		expectClay(t, x, dir, 7, 0)
	})
}

func TestCrowdedRanksChunksOfAllDimensions(t *testing.T) {
	t.Parallel()
	sorter := worldtest.Full(2, 0).BlockEntity(40, 9, 0, "minecraft:mob_spawner", nil)
	for y := range 3 {
		sorter.BlockEntity(33, y, 1, "minecraft:hopper", nil)
	}
	dir := worldtest.New(t, sorter, worldtest.Full(0, 0).BlockEntity(1, 1, 1, "minecraft:hopper", nil))
	mob := func(id string, x float64) tags {
		return tags{"id": "minecraft:" + id, "Pos": nbt.List(nbt.Double(x), nbt.Double(64), nbt.Double(0))}
	}
	boat := mob("oak_boat", -1)
	boat["Passengers"] = []tags{mob("piglin", -1), mob("piglin", -1)}
	worldtest.PutEntities(t, filepath.Join(dir, "entities"), world.ChunkPos{}, mob("cow", 1), mob("cow", 2))
	worldtest.Put(t, filepath.Join(dir, "DIM-1", "region"), world.ChunkPos{X: -1}, worldtest.Full(-1, 0).NBT())
	worldtest.PutEntities(t, filepath.Join(dir, "DIM-1", "entities"), world.ChunkPos{X: -1}, boat)

	w, err := world.Open(dir)
	check(t, err)
	got, err := settled(t).Crowded(t.Context(), w, 1, nil)
	check(t, err)
	want := Crowding{
		Entities: []CrowdedChunk{{world.Nether, world.Pos{X: -1, Y: 64}, world.ChunkPos{X: -1}, 3, "minecraft:piglin"}},
		Hoppers:  []CrowdedChunk{{world.Overworld, world.Pos{X: 33, Z: 1}, world.ChunkPos{X: 2}, 3, "minecraft:hopper"}},
		Spawners: []CrowdedChunk{{world.Overworld, world.Pos{X: 40, Y: 9}, world.ChunkPos{X: 2}, 1, "minecraft:mob_spawner"}},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
