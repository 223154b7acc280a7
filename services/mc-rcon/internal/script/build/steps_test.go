package build

import (
	"bytes"
	"context"
	"fmt"
	"image/png"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/waygate/waygate/internal/sim/minecraft"
	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox/toolboxtest"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

func (s *server) build(args string) buildResult {
	s.t.Helper()
	return toolboxtest.Run[buildResult](s.Caller, "build", args)
}

// boxOf returns the arguments that fill a box from 0, 64, 0. more must be empty or end in a comma.
func boxOf(more, block string, x, y, z int) string {
	return fmt.Sprintf(`{%s"x":0,"y":64,"z":0,"steps":[{"type":"box","from":[0,0,0],"to":[%d,%d,%d],"block":%q}]}`, more, x, y, z, block)
}

// lawn lays grass at y 63 around the origin.
func (s *server) lawn() {
	grass := blocks{}
	for x := -8; x < 20; x++ {
		for z := -8; z < 16; z++ {
			grass[at(x, 63, z)] = minecraft.Block{ID: "minecraft:grass_block"}
		}
	}
	s.set(grass)
}

func (s *server) placements() int {
	return strings.Count(strings.Join(s.sim.Commands(), "\n"), "place template")
}

func cottageSteps(t *testing.T) []byte {
	steps, err := os.ReadFile(filepath.Join(testenv.Root(t), "cmd/demo/cottage.json"))
	must(t, err)
	return steps
}

func TestTheCottageIsPreviewedBuiltAndUndone(t *testing.T) {
	anyKind(t, func(t *testing.T, s *server) {
		s.lawn()
		before, cottage := s.blocks(), fmt.Sprintf(`"x":0,"y":64,"z":0,"steps":%s}`, cottageSteps(t))
		dry, preview := s.build(`{"dry_run":true,`+cottage), s.PNG
		s.expect(before)

		s.PNG = nil
		got, after := s.build("{"+cottage), s.blocks()
		if _, err := png.DecodeConfig(bytes.NewReader(s.PNG)); err != nil || !bytes.Equal(preview, s.PNG) || !maps.Equal(dry.Counts, got.Counts) {
			t.Errorf("the build is unlike its preview (%v): %+v and %+v", err, dry, got)
		}
		door := minecraft.Block{ID: "minecraft:dark_oak_door", State: map[string]string{"facing": "north", "half": "upper"}}
		if !cmp.Equal(after[at(4, 65, 6)], door) || got.Changed != len(differences(before, after)) || got.UndoID == "" || s.placements() != 1 {
			t.Errorf("got %+v, with %v above the doorstep", got, after[at(4, 65, 6)])
		}

		// Undo takes the later command along, and leaves what a player put in the box.
		s.sim.Join("Kim")
		s.command("setblock 4 64 3 gold_block")
		before[at(2, 64, 3)] = chest("minecraft:diamond")
		s.set(blocks{at(2, 64, 3): before[at(2, 64, 3)]})
		livedIn := s.blocks()
		undone := s.undo(got.UndoID)
		s.expect(before)
		s.undo(undone.RedoID)
		s.expect(livedIn)
	})
}

func TestTheGuideShowsTheCottageThatIsTested(t *testing.T) {
	guide, err := os.ReadFile(filepath.Join(testenv.Root(t), "docs/guides/building.md"))
	if err != nil || !bytes.Contains(guide, cottageSteps(t)) {
		t.Errorf("docs/guides/building.md lacks the text of cmd/demo/cottage.json: %v", err)
	}
}

func differences(a, b blocks) (changed []minecraft.BlockPos) {
	all := maps.Clone(a)
	maps.Copy(all, b)
	for pos := range all {
		if x, y := a[pos], b[pos]; x.ID != y.ID || !maps.Equal(x.State, y.State) || !maps.Equal(x.Data, y.Data) {
			changed = append(changed, pos)
		}
	}
	return changed
}

func TestBlocksAreCheckedBeforeAnythingChanges(t *testing.T) {
	each(t, func(t *testing.T, s *server) {
		s.Fails("build", boxOf("", "stone,oak_plank", 1, 1, 1), proto.InvalidArguments, "similar: oak_planks")
		s.Fails("build", boxOf("", "somemod:pipe", 1, 1, 1), proto.InvalidArguments, "Unknown block type")
		s.Fails("build", boxOf("", "command_block", 1, 1, 1), proto.Forbidden, "admin")
		s.Fails("build", boxOf("", "stone", 0, 256, 0), proto.InvalidArguments, "y 320, which is outside")
		s.Fails("build", boxOf("", "stone", 256, 0, 0), proto.TooLarge, "smaller parts")
		s.Fails("build", `{"x":0,"z":0,"steps":[]}`, proto.InvalidArguments, "x, y and z")
		s.Fails("undo_build", `{}`, proto.NotFound, "nothing to undo")
		s.expect(blocks{})

		s.sim.Do(func(g *minecraft.Game) { g.ExtraBlocks = []string{"somemod:pipe"} })
		s.build(boxOf("", "somemod:pipe", 0, 0, 0))
		s.expect(blocks{at(0, 64, 0): {ID: "somemod:pipe"}})
		if again := s.build(boxOf("", "somemod:pipe", 0, 0, 0)); again.Changed != 0 || again.Undoable || s.placements() != 1 {
			t.Errorf("got %+v", again)
		}
		s.undo("")
		s.expect(blocks{})
	})
}

func TestABuildStopsAtContainersAndBuildings(t *testing.T) {
	anyKind(t, func(t *testing.T, s *server) {
		home := blocks{at(0, 64, 1): chest("minecraft:diamond")}
		for x := range maxBuiltBlocks + 1 {
			home[at(x, 64, 0)] = minecraft.Block{ID: "minecraft:oak_planks"}
		}
		s.set(home)
		s.Fails("build", boxOf("", "stone", 0, 0, 1), proto.Conflict, "chest at 0 64 1 with 1 items")
		s.Fails("build", boxOf(`"undo":false,`, "stone", 30, 0, 0), proto.Conflict, "17 oak_planks")
		if dry := s.build(boxOf(`"dry_run":true,`, "stone", 30, 0, 1)); dry.InTheWay.ContainersTotal != 1 || dry.InTheWay.BuiltTotal != 17 || !strings.Contains(dry.Note, "overwrite") {
			t.Errorf("got %+v", dry)
		}
		s.expect(home)

		s.build(boxOf("", "stone", maxBuiltBlocks-1, 0, 0))
		if got := s.build(boxOf(`"overwrite":true,`, "stone", 30, 0, 1)); got.InTheWay.ContainersTotal != 1 || s.blocks()[at(0, 64, 1)].ID != stone {
			t.Errorf("got %+v", got)
		}
		s.undo("")
		s.undo("")
		s.expect(home)
	})
}

func TestABuildIsPlacedRelativeToAPlayer(t *testing.T) {
	anyKind(t, func(t *testing.T, s *server) {
		s.sim.Join("Kim")
		s.sim.Do(func(g *minecraft.Game) {
			kim := g.Player("Kim")
			kim.Dimension, kim.Pos, kim.Data["Rotation"] = minecraft.Nether, minecraft.Vec{-0.5, 40, 7.9}, "[-100.5f, 3.0f]"
		})
		const steps = `"player":"Kim","steps":[{"type":"block","at":[1,1,0],"block":"oak_stairs"}]}`
		s.build(`{"z":-3,` + steps)
		got := s.build(`{"z":-3,"rotation":"player",` + steps)
		s.expect(blocks{
			{Dimension: minecraft.Nether, X: 0, Y: 41, Z: 4}: {ID: "minecraft:oak_stairs"},
			{Dimension: minecraft.Nether, X: 2, Y: 41, Z: 8}: {ID: "minecraft:oak_stairs", State: map[string]string{"facing": "east"}},
		})
		if got.Origin != (world.Pos{X: 2, Y: 40, Z: 7}) || got.Rotation != "clockwise_90" {
			t.Errorf("got %+v", got)
		}
		if got := s.build(`{"player":"Kim","dry_run":true,"steps":[{"type":"block","at":[0,1,0],"block":"stone"}]}`); !strings.Contains(got.Note, "Kim's head") {
			t.Errorf("got %+v", got)
		}
		s.Fails("build", `{"dimension":"overworld",`+steps, proto.InvalidArguments, "Kim is in minecraft:the_nether")
	})
}

func TestAnInterruptedBuildSaysHowFarItGotAndIsUndone(t *testing.T) {
	t.Parallel()
	s := start(t, minecraft.Config{})
	before := blocks{at(3, 64, 3): {ID: gold}}
	s.set(before)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var progress []int
	s.OnProgress = func(done, total int, message string) {
		if message == "Placing blocks" {
			progress = append(progress, total-done)
			cancel()
		}
	}
	_, err := s.Try(ctx, "build", boxOf("", "stone", 31, 16, 31))
	if proto.CodeOf(err) != proto.OutcomeUnknown || !strings.Contains(err.Error(), "after 16384 of 17408 blocks") || !strings.Contains(err.Error(), "undo_id") {
		t.Fatalf("got %v", err)
	}
	if placed := len(s.blocks()); placed != pieceBlocks || !cmp.Equal(progress, []int{1024}) {
		t.Errorf("%d blocks were placed, with %v reported as left", placed, progress)
	}
	if undone := s.undo(""); len(undone.Commands) != 2 {
		t.Errorf("got %+v", undone)
	}
	s.expect(before)
}

func TestNoPieceIsBegunJustBeforeTheDeadline(t *testing.T) {
	for left, stops := range map[time.Duration]bool{time.Hour: false, stopBeforeDeadline / 2: true} {
		ctx, cancel := context.WithTimeout(t.Context(), left)
		if err := checkTimeLeft(ctx); (err != nil) != stops {
			t.Errorf("with %v left: %v", left, err)
		}
		cancel()
	}
}

func TestUndoBringsBackWhatLostItsSupportAndABuildInWaterStaysDry(t *testing.T) {
	anyKind(t, func(t *testing.T, s *server) {
		before := blocks{at(0, 64, 0): {ID: "minecraft:water"}, at(1, 64, 0): {ID: stone}, at(1, 65, 0): {ID: "minecraft:torch"}}
		s.set(before)
		s.build(boxOf("", "oak_slab[waterlogged=false]", 1, 0, 0))
		if slab := s.blocks()[at(0, 64, 0)]; slab.State["waterlogged"] != "false" {
			t.Errorf("got %v", slab)
		}
		s.sim.Do(func(g *minecraft.Game) { delete(g.Blocks, at(1, 65, 0)) }) // The game drops it.
		s.undo("")
		s.expect(before)
	})
}

func TestUndoBringsBackAllThatDependedOnTheBuild(t *testing.T) {
	t.Parallel()
	s := start(t, minecraft.Config{})
	named := func(name string) minecraft.Block { return minecraft.Block{ID: "minecraft:" + name} }
	// The build digs out x 0 to 4, which begins a chunk. The game would break or drop all of these.
	dependents := blocks{
		at(-1, 64, 0): named("wall_torch"), at(0, 65, 0): named("oak_door"), at(0, 66, 0): named("oak_door"),
		at(1, 65, 0): named("sand"), at(1, 66, 0): named("gravel"), at(1, 67, 0): named("cactus"),
		at(2, 65, 0): named("red_bed"), at(2, 65, 1): named("red_bed"), at(3, 63, 0): named("vine"), at(3, 62, 0): named("vine"), at(4, 65, 0): named("poppy"),
	}
	unrelated := blocks{at(5, 65, 0): named("poppy"), at(4, 63, 0): named("sand")}
	before := maps.Clone(dependents)
	for x := range 5 {
		before[at(x, 64, 0)] = named("stone")
	}
	s.set(before)
	s.set(unrelated)
	s.build(boxOf(`"overwrite":true,`, "air", 4, 0, 0))
	s.sim.Do(func(g *minecraft.Game) { clear(g.Blocks) }) // A player takes the unrelated ones.
	s.undo("")
	s.expect(before)
}

func TestAReplacedContainerDropsItsItemsOnlyIfNoUndoKeepsThem(t *testing.T) {
	anyKind(t, func(t *testing.T, s *server) {
		before := blocks{at(0, 64, 0): chest("minecraft:diamond"), at(0, 64, 1): chest("minecraft:apple")}
		s.set(before)
		s.addCaptured("hut", stone)
		for script, args := range map[string]string{
			"build":          boxOf(`"overwrite":true,`, "stone", 0, 0, 1),
			"place_template": `{"template":"hut","x":0,"y":64,"z":0,"rotation":"clockwise_90"}`,
		} {
			if got := s.run(script, args); !strings.Contains(got.Note, "held items") {
				t.Errorf("%s gave %+v", script, got)
			}
			s.undo("")
			s.expect(before)
		}
		s.expectNoSpill()

		s.build(boxOf(`"overwrite":true,"undo":false,`, "stone", 0, 0, 0))
		s.sim.Do(func(g *minecraft.Game) {
			if len(g.Spilled) != 1 {
				t.Errorf("without an undo, items were dropped at %v", g.Spilled)
			}
		})
	})
}

func TestWhileSavingIsOffStepsNeedUndoFalse(t *testing.T) {
	t.Parallel()
	s := start(t, minecraft.Config{})
	s.build(boxOf("", "stone", 0, 0, 0))
	s.undo("")
	// The files hold the stone from the save before the undo, and the build must not trust them.
	must(t, s.sim.SetSaving(minecraft.Console, false))
	s.Fails("build", boxOf("", "stone", 0, 0, 0), proto.Conflict, "undo=false")
	if got := s.build(boxOf(`"undo":false,`, "stone", 0, 0, 0)); got.Undoable || !strings.Contains(got.Note, "did not save") {
		t.Errorf("got %+v", got)
	}
	s.expect(blocks{at(0, 64, 0): {ID: stone}})
}

func TestABuildSaysWhenItDoesNotFitItsGround(t *testing.T) {
	t.Parallel()
	s := start(t, minecraft.Config{})
	s.lawn()
	s.set(blocks{at(0, 64, 1): {ID: "minecraft:dirt"}})
	for args, want := range map[string]string{
		boxOf(`"dry_run":true,`, "Dark Oak Door [facing = north]", 0, 0, 0):                            "blocks the door at 0 64 0",
		boxOf(`"dry_run":true,`, "oak_door[facing=east]", 0, 0, 0):                                     "",
		boxOf(`"dry_run":true,`, "gravel", 0, 3, 0):                                                    "",
		`{"dry_run":true,"x":0,"y":70,"z":0,"steps":[{"type":"block","at":[0,0,0],"block":"gravel"}]}`: "gravel at 0 70 0 has air under it",
	} {
		if note := s.build(args).Note; !strings.Contains(note, want) || want == "" && note != "" {
			t.Errorf("%s: got %q, want %q", args, note, want)
		}
	}
}

func TestATemplateWarnsOfWhatItOverwritesAndOfBlocksThatTheServerLacks(t *testing.T) {
	t.Parallel()
	s := start(t, minecraft.Config{})
	s.set(blocks{at(0, 64, 0): chest("minecraft:diamond")})
	_, err := s.RCON.Run(t.Context(), "save-all flush")
	must(t, err)
	s.addCaptured("wheel", "create:water_wheel")
	note := s.run("place_template", `{"template":"wheel","x":0,"y":64,"z":0,"dry_run":true}`).Note
	if !strings.Contains(note, "chest at 0 64 0") || !strings.Contains(note, "does not have create:water_wheel") {
		t.Errorf("got %q", note)
	}
}
