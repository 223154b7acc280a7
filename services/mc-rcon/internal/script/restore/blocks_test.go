package restore

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/waygate/waygate/internal/sim/minecraft"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox/toolboxtest"
)

// scatter returns random blocks in a box that spans four regions and two sections.
func (s *server) scatter(random *rand.Rand, count int) blocks {
	kinds := strings.Fields(`air air air stone dirt grass_block water lava torch oak_log oak_leaves oak_sapling glass wheat[age=2] wheat[age=7]
		oak_stairs[facing=east] oak_stairs[half=top,waterlogged=true] oak_slab[type=top] oak_door[open=true] oak_fence[north=true] chest chest sign`)
	scattered := blocks{}
	for range count {
		pos := at(random.IntN(6)-3, random.IntN(4)-2, random.IntN(6)-3)
		switch kind := kinds[random.IntN(len(kinds))]; kind {
		case "chest":
			scattered[pos] = s.chest([]string{"facing=east", "facing=west"}[random.IntN(2)], random.IntN(3))
		case "sign":
			scattered[pos] = sign([]string{"Home", "Mine"}[random.IntN(2)])
		default:
			scattered[pos] = parse(kind)
		}
	}
	return scattered
}

func TestAnyDamageFollowedByARestoreLeavesTheWorldAsItWas(t *testing.T) {
	each(t, func(t *testing.T, s *server) {
		seeds := 6
		if testing.Short() {
			seeds = 1
		}
		for seed := range seeds {
			random := rand.New(rand.NewPCG(17, uint64(seed)))
			s.set(s.scatter(random, 300))
			id := snapshotBy(s.Caller)
			s.set(blocks{at(3, 0, 0): parse([]string{"gold_block", "iron_block"}[seed%2])}) // This is outside the box, and must stay.
			want := s.blocks()
			s.set(s.scatter(random, 20+random.IntN(200)))
			damaged := s.blocks()

			args := fmt.Sprintf(`{"snapshot":%q,"x1":-3,"y1":-2,"z1":-3,"x2":2,"y2":1,"z2":2,"containers":true`, id)
			restored := toolboxtest.Run[restoreResult](s.Caller, "restore_area", args+`}`)
			check(t, fmt.Sprint("the world restored with seed ", seed), s.blocks(), want)
			check(t, "what a second restore would do", toolboxtest.Run[restoreResult](s.Caller, "restore_area", args+`,"dry_run":true}`).Restored, 0)
			toolboxtest.Run[any](s.Caller, "undo_build", fmt.Sprintf(`{"undo_id":%q}`, restored.UndoID))
			check(t, fmt.Sprint("the restore undone with seed ", seed), s.blocks(), damaged)
			s.sim.Do(func(g *minecraft.Game) { check(t, "where items were dropped", g.Spilled, nil) })
		}
	})
}

func TestByDefaultARestoreCreatesAndDestroysNoItem(t *testing.T) {
	each(t, func(t *testing.T, s *server) {
		broken, robbed, turned, added, wall, crop := at(0, 64, 0), at(2, 64, 0), at(4, 64, 0), at(6, 64, 0), at(8, 64, 0), at(9, 64, 0)
		full := s.chest("facing=east", 30)
		s.set(blocks{broken: full, robbed: full, turned: full, wall: parse("bricks"), crop: parse("wheat[age=1]"), at(1, 60, 1): parse("stone")})
		snapshotBy(s.Caller)
		s.set(blocks{broken: parse("air"), robbed: s.chest("facing=east", 2), turned: s.chest("facing=west", 5), added: full, wall: parse("air"), crop: parse("wheat[age=5]")})
		want := s.blocks()

		const args = `{"snapshot":"latest","x1":0,"z1":0,"x2":15,"z2":15,"keep_growth":true`
		dry := toolboxtest.Run[restoreResult](s.Caller, "restore_area", args+`,"dry_run":true}`)
		if check(t, "the world after a dry run", s.blocks(), want); len(s.PNG) == 0 || dry.UndoID != "" {
			t.Errorf("the dry run gave %+v", dry)
		}
		got := toolboxtest.Run[restoreResult](s.Caller, "restore_area", args+`}`)
		maps.Copy(want, map[minecraft.BlockPos]minecraft.Block{broken: s.chest("facing=east", 0), turned: s.chest("facing=east", 5), wall: parse("bricks")})
		check(t, "the world", s.blocks(), want)
		check(t, "counts", []int{dry.Restored, got.Restored, got.Emptied, got.Kept, got.Refilled}, []int{3, 3, 1, 3, 0})
	})
}

// meanwhile changes blocks once a script has made its plan, and begins to load the chunks.
func (s *server) meanwhile(changes blocks) {
	s.OnProgress = func(_, _ int, message string) {
		if message == "Loading chunks" {
			s.set(changes)
		}
	}
}

func TestARestoreStopsIfItemsMoveWhileItIsPrepared(t *testing.T) {
	t.Parallel()
	s := start(t, minecraft.Config{})
	turned, hole := at(0, 64, 0), at(2, 64, 0)
	s.set(blocks{turned: s.chest("facing=east", 9), hole: parse("bricks")})
	snapshotBy(s.Caller)
	for _, change := range []blocks{{turned: s.chest("facing=west", 1)}, {turned: parse("air")}, {hole: s.chest("facing=west", 64)}} {
		s.set(blocks{turned: s.chest("facing=west", 9), hole: parse("air")})
		s.meanwhile(change)
		s.Fails("restore_area", `{"snapshot":"latest","x1":0,"z1":0,"x2":9,"z2":9}`, proto.Conflict, "changed while")
	}
	s.meanwhile(nil)
	got := toolboxtest.Run[restoreResult](s.Caller, "restore_area", `{"snapshot":"latest","x1":0,"z1":0,"x2":9,"z2":9,"containers":true,"dry_run":true}`)
	if check(t, "the removed items", counted(got.ItemsRemoved), map[string]int{"Diamond": 64}); got.Overwritten != 1 || !strings.Contains(got.Note, "lose the items") {
		t.Errorf("got %+v", got)
	}
}
