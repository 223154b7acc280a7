package restore

import (
	"bytes"
	"errors"
	"fmt"
	"image/png"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox/toolboxtest"
	"github.com/waygate/waygate/services/mc-rcon/internal/snapshot"
	"github.com/waygate/waygate/services/mc-rcon/internal/snapshot/presence"
	"github.com/waygate/waygate/services/mc-rcon/internal/volume/block"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/nbt"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/worldtest"
)

func TestADiffSaysWhatChangedWhenAndWhoWasNear(t *testing.T) {
	each(t, func(t *testing.T, s *server) {
		s.set(blocks{
			at(-1, 64, 0): parse("oak_planks"), at(0, 64, 0): parse("oak_planks"), at(1, 64, 0): parse("oak_door[open=false]"), at(2, 64, 0): sign("Home"),
			at(3, 64, 0): s.chest("facing=east", 20), at(4, 64, 0): s.chest("facing=east", 1),
			at(5, 64, 0): parse("wheat[age=1]"), at(6, 64, 0): parse("oak_sapling"), at(100, 64, 100): parse("stone"),
		})
		first := snapshotBy(s.Caller)
		s.set(blocks{at(5, 64, 0): parse("wheat[age=7]"), at(6, 64, 0): parse("oak_log"), at(6, 65, 0): parse("oak_log"), at(6, 66, 0): parse("oak_leaves")})
		second := snapshotBy(s.Caller)
		must(t, s.Snapshots.Positions().Add([]presence.Sample{
			{Unix: time.Now().Unix(), Player: "Eve", Dimension: world.Overworld, Pos: world.Pos{Y: 64}},
			{Unix: time.Now().Unix(), Player: "Alex", Dimension: world.Overworld, Pos: world.Pos{X: 500}},
		}))
		s.set(blocks{at(-1, 64, 0): parse("air"), at(0, 64, 0): parse("lava"), at(3, 64, 0): parse("air"), at(4, 64, 0): s.chest("facing=east", 6)})
		third := snapshotBy(s.Caller)
		s.set(blocks{at(1, 64, 0): parse("oak_door[open=true]"), at(2, 64, 0): sign("Mine"), at(100, 64, 100): parse("air"), at(0, 64, 20): parse("stone")})

		args := fmt.Sprintf(`{"snapshot":%q,"x1":-10,"z1":0,"x2":10,"z2":20}`, first)
		s.Role = proto.Read
		if got := toolboxtest.Run[diff](s.Caller, "diff_area", strings.Replace(args, first, third, 1)); got.Changed != 2 || got.When[0].Near != nil || !strings.Contains(got.Note, "only to the admin") {
			t.Errorf("a reader got %+v", got)
		}
		s.Role = proto.Admin
		got := toolboxtest.Run[diff](s.Caller, "diff_area", args)
		check(t, "changed, natural and skipped", []int{got.Changed, got.Natural, got.SkippedChunks}, []int{5, 4, 2})
		check(t, "removed", got.Removed, map[string]int{"minecraft:oak_planks": 2, "minecraft:chest": 1})
		check(t, "added", got.Added, map[string]int{"minecraft:lava": 1})
		check(t, "altered", got.Altered, map[string]int{"minecraft:oak_door": 1, "minecraft:oak_sign": 1})
		check(t, "missing", counted(got.MissingItems), map[string]int{"Diamond": 15}) // Five were only moved.
		if len(got.When) != 2 || len(got.Containers) != 1 || !got.Containers[0].Gone || !strings.Contains(got.Note, "presence, not proof") {
			t.Fatalf("got %+v", got)
		}
		grief, since := got.When[0], got.When[1]
		if grief.After.Snapshot != second || grief.Before.Snapshot != third || grief.Changed != 3 || grief.Containers != 1 || len(grief.Near) != 1 || grief.Near[0].Player != "Eve" {
			t.Errorf("the grief is dated %+v", grief)
		}
		if since.After.Snapshot != third || since.Before != nil || since.Changed != 2 {
			t.Errorf("the rest is dated %+v", since)
		}
		if _, err := png.DecodeConfig(bytes.NewReader(s.PNG)); err != nil {
			t.Errorf("the picture: %v", err)
		}

		check(t, "places", toolboxtest.Run[diff](s.Caller, "diff_area", fmt.Sprintf(`{"snapshot":%q}`, first)).Places, []place{
			{world.Between(world.Pos{X: -1, Y: 64}, world.Pos{X: 3, Y: 64}), 5, 3, 15},
			{world.Between(world.Pos{X: 100, Y: 64, Z: 100}, world.Pos{X: 100, Y: 64, Z: 100}), 1, 0, 0},
		})
	})
}

func TestGrowthAndDecayAreToldFromTheRest(t *testing.T) {
	t.Parallel()
	for want, pairs := range map[verdict]string{
		unchanged: "air>cave_air oak_slab>oak_slab[type=bottom]",
		natural: "wheat>wheat[age=7] dirt>grass_block grass_block>dirt oak_leaves>air air>vine water>kelp water>ice air>snow copper_block>exposed_copper " +
			"exposed_cut_copper>oxidized_cut_copper farmland>farmland[moisture=7] furnace>furnace[lit=true] kelp[age=20]>kelp[age=3]",
		changed: "wheat[age=7]>wheat oak_leaves[persistent=true]>air air>oak_log air>fire air>water stone>snow farmland>dirt exposed_copper>copper_block " +
			"sugar_cane>air campfire>campfire[lit=false] oak_stairs>oak_stairs[facing=east] grass_block>air ice>air water>water[level=3]",
	} {
		for pair := range strings.FieldsSeq(pairs) {
			then, now, _ := strings.Cut(pair, ">")
			check(t, pair, judge(block.Parse(then), block.Parse(now)), want)
		}
	}
}

func TestEntitiesThatAreGoneOrRobbedAreListed(t *testing.T) {
	t.Parallel()
	dir := worldtest.V1_21_11.New(t, worldtest.Full(0, 0), worldtest.Full(1, 0))
	mob := func(uuid int, id string, x float64, more tags) tags {
		more["id"], more["UUID"], more["Pos"] = "minecraft:"+id, nbt.IntArray(0, 0, 0, uuid), nbt.List(nbt.Double(x), nbt.Double(64), nbt.Double(1))
		return more
	}
	put := func(x int, entities ...tags) {
		worldtest.Put(t, dir+"/entities", world.ChunkPos{X: x}, tags{"DataVersion": 4671, "Position": nbt.IntArray(x, 0), "Entities": entities}.Compound())
	}
	put(0, mob(1, "cow", 1, tags{}), mob(2, "wolf", 2, tags{"CustomName": "Rex"}), mob(3, "zombie", 3, tags{}), mob(4, "sheep", 4, tags{}),
		mob(5, "item_frame", 5, tags{"Item": tags{"id": "minecraft:elytra"}}))
	caller := newCaller(t, dir)
	first := snapshotBy(caller)
	put(0, mob(1, "cow", 1, tags{}), mob(5, "item_frame", 5, tags{}))
	put(4, mob(4, "sheep", 70, tags{})) // It has only wandered off.
	second := snapshotBy(caller)
	put(0, mob(5, "item_frame", 5, tags{}))
	worldtest.PutDamaged(t, dir+"/region", world.ChunkPos{X: 1})

	got := toolboxtest.Run[diff](caller, "diff_area", `{"snapshot":"`+first+`","x1":0,"y1":0,"z1":0,"x2":20,"y2":99,"z2":15}`)
	if gone := got.EntitiesGone; len(gone) != 2 || gone[0].Name != "Rex" || gone[0].X != 2 || gone[1].ID != "minecraft:cow" {
		t.Errorf("gone: %+v", gone)
	}
	if when := got.When; len(when) != 2 || when[0].Entities != 2 || when[0].Before.Snapshot != second || when[1].Entities != 1 {
		t.Errorf("when: %+v", when)
	}
	check(t, "missing", counted(got.MissingItems), map[string]int{"Elytra": 1})
	check(t, "damaged", got.DamagedTotal, 1)
}

func TestAnUpgradeOfTheGameIsNoChange(t *testing.T) {
	t.Parallel()
	chunk := func(version worldtest.Version, grass, slab string, stack tags) *worldtest.Chunk {
		return worldtest.Full(0, 0).SavedBy(version).Block(0, 64, 0, grass).Block(1, 64, 0, slab).
			Block(2, 64, 0, "minecraft:barrel").BlockEntity(2, 64, 0, "minecraft:barrel", tags{"Items": []tags{stack}})
	}
	dir := worldtest.New(t, chunk(worldtest.V1_20, "minecraft:grass", "minecraft:oak_slab[type=bottom,waterlogged=false]", tags{"id": "minecraft:diamond", "Count": nbt.Byte(3)}))
	caller := newCaller(t, dir)
	snapshotBy(caller)
	worldtest.Put(t, dir+"/region", world.ChunkPos{}, chunk(worldtest.V26_3, "minecraft:short_grass", "minecraft:oak_slab", tags{"id": "minecraft:diamond", "count": 3}).NBT())
	const box = `{"snapshot":"now","x1":0,"z1":0,"x2":9,"z2":9`
	got := toolboxtest.Run[diff](caller, "diff_area", box+`}`)
	restored := toolboxtest.Run[restoreResult](caller, "restore_area", box+`,"containers":true,"dry_run":true}`)
	check(t, "differences", []int{got.Changed, got.Natural, len(got.MissingItems), got.SkippedChunks, restored.Restored}, make([]int, 5))
}

func TestBadArgumentsAreExplained(t *testing.T) {
	t.Parallel()
	caller := newCaller(t, worldtest.V1_20.New(t, worldtest.Full(0, 0).SavedBy(worldtest.V26_3)))
	caller.Fails("diff_area", `{"snapshot":"latest"}`, proto.NotFound, "has no snapshot")
	snapshotBy(caller)
	caller.Fails("diff_area", `{"snapshot":"latest","x1":0}`, proto.InvalidArguments, "needs all of")
	caller.Fails("diff_area", `{"snapshot":"latest","x1":0,"z1":0,"x2":9000,"z2":0}`, proto.TooLarge, "without a box")
	caller.Fails("diff_area", `{"snapshot":"../../x"}`, proto.InvalidArguments, "list_snapshots")
	caller.Fails("restore_area", `{"snapshot":"latest","x1":0,"z1":0,"x2":9,"z2":9}`, proto.Conflict, "later Minecraft")
	caller.Fails("restore_area", `{"snapshot":"latest","x1":90,"z1":0,"x2":99,"z2":9}`, proto.Unavailable, "needs the running server")
	caller.Fails("restore_items", `{"snapshot":"latest","player":"Nobody"}`, proto.NotFound, "knows no player")
}

func TestTheLandThatAnUpgradeAddsBelowIsNoChange(t *testing.T) {
	t.Parallel()
	old := worldtest.Full(0, 0).SavedBy(worldtest.Version{Name: "1.17.1", Data: 2730}).Block(0, 0, 0, "minecraft:bedrock").Block(0, 4, 0, "minecraft:bricks")
	dir := worldtest.V1_21_11.New(t)
	worldtest.Put(t, dir+"/region", world.ChunkPos{}, old.NBT())
	caller := newCaller(t, dir)
	snapshotBy(caller)
	worldtest.Put(t, dir+"/region", world.ChunkPos{}, worldtest.Full(0, 0).Block(0, 0, 0, "minecraft:deepslate").Block(0, -1, 0, "minecraft:deepslate").Block(0, -64, 0, "minecraft:bedrock").NBT())
	for heights, want := range map[string]map[string]int{"": {"minecraft:bricks": 1}, `"y1":-64,"y2":-1,`: nil} {
		got := toolboxtest.Run[restoreResult](caller, "restore_area", `{`+heights+`"snapshot":"latest","x1":0,"z1":0,"x2":9,"z2":9,"dry_run":true}`)
		check(t, "the restored blocks", got.Blocks, want)
	}
}

func TestOnlyAnIdPicksASnapshotOfAnotherWorld(t *testing.T) {
	t.Parallel()
	// open copies the files that hold a real world's seed, since importing its land would take long.
	open := func(name string) string {
		source, dir := testenv.Shared(t, "minecraft/worlds/"+name), worldtest.New(t)
		for _, file := range []string{"level.dat", "data/minecraft/world_gen_settings.dat"} {
			if data, err := os.ReadFile(filepath.Join(source, file)); !errors.Is(err, fs.ErrNotExist) {
				must(t, errors.Join(err, os.MkdirAll(filepath.Dir(filepath.Join(dir, file)), 0o755), os.WriteFile(filepath.Join(dir, file), data, 0o644)))
			}
		}
		return dir
	}
	for own, other := range map[string]string{"java-1.17.1": "java-26.1.2", "java-26.1.2": "java-1.17.1"} {
		caller := newCaller(t, open(own))
		foreign, err := caller.Snapshots.Import(t.Context(), snapshot.Backup{Path: open(other), Time: time.Now()}, nil)
		must(t, err)
		const box = `,"x1":9000,"z1":0,"x2":9000,"z2":0,"dry_run":true}`
		caller.Fails("restore_area", `{"snapshot":"latest"`+box, proto.NotFound, "another seed (1)")
		byID := toolboxtest.Run[restoreResult](caller, "restore_area", `{"snapshot":"`+foreign.ID+`"`+box)
		listed := toolboxtest.Run[listResult](caller, "list_snapshots", `{}`).Snapshots[0]
		if !strings.Contains(byID.Note, "another seed") || !strings.Contains(listed.Note, "another seed") {
			t.Errorf("got %q and %q", byID.Note, listed.Note)
		}
		same, err := caller.Snapshots.Import(t.Context(), snapshot.Backup{Path: open(own), Time: time.Now().Add(-time.Hour)}, nil)
		must(t, err)
		check(t, "the latest", toolboxtest.Run[restoreResult](caller, "restore_area", `{"snapshot":"latest"`+box).Snapshot, same.ID)
	}
}

// countingSource counts how often chunks are read.
type countingSource struct {
	world.ChunkSource
	reads int
}

func (s *countingSource) Chunk(pos world.ChunkPos) (*world.Chunk, *world.Damaged, error) {
	s.reads++
	return s.ChunkSource.Chunk(pos)
}

func TestAComparisonReadsEachChunkOnce(t *testing.T) {
	t.Parallel()
	source := func(name string) *countingSource {
		w, err := world.Open(worldtest.New(t, worldtest.Full(0, 0).Block(1, 5, 1, name), worldtest.Full(1, 0).Block(17, 90, 1, name)))
		must(t, err)
		dimension, err := w.Dimension("")
		must(t, err)
		reader := dimension.ChunkReader()
		t.Cleanup(reader.Close)
		return &countingSource{ChunkSource: reader}
	}
	then, now := source("minecraft:bricks"), source("minecraft:glass")
	c, err := (&pair{then: then, now: now}).compare(t.Context(), world.Between(world.Pos{}, world.Pos{X: 31, Y: 100, Z: 15}))
	must(t, err)
	check(t, "differences", maps.Collect(c.differences()), map[world.Pos]verdict{{X: 1, Y: 5, Z: 1}: changed, {X: 17, Y: 90, Z: 1}: changed})
	check(t, "reads", []int{then.reads, now.reads}, []int{2, 2})
}
