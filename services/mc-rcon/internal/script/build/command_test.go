package build

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/waygate/waygate/internal/sim/minecraft"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/edit"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox/toolboxtest"
)

// commandScript runs a building command as run_command does.
var commandScript = toolbox.Define(toolboxtest.Contract("command", proto.Read, `{"text":{"type":"string"}}`),
	func(ctx context.Context, env *toolbox.Env, args struct{ Text string }) (toolbox.CommandResult, error) {
		return RunCommand(ctx, env, edit.Parse(args.Text), func() (string, error) { return env.Command(ctx, args.Text) })
	})

func (s *server) command(text string) toolbox.CommandResult {
	s.t.Helper()
	return toolboxtest.Run[toolbox.CommandResult](s.Caller, "command", fmt.Sprintf(`{"text":%q}`, text))
}

func (s *server) saves() int {
	return len(slices.DeleteFunc(s.sim.Commands(), func(command string) bool { return !strings.Contains(command, "save-") }))
}

// loadSpawn has a player load the land around the spawn, and generates the chunks that the tests use.
func (s *server) loadSpawn() {
	s.sim.Join("Kim")
	s.set(blocks{at(0, 0, 0): {ID: stone}, at(16, 0, 0): {ID: stone}})
}

func TestCommandsAreUndoneOneByOne(t *testing.T) {
	each(t, func(t *testing.T, s *server) {
		s.loadSpawn()
		s.sim.Join("Alex")
		s.sim.Do(func(g *minecraft.Game) { g.Player("Alex").Dimension = minecraft.Nether })
		s.set(blocks{at(1, 65, 1): chest("minecraft:diamond"), at(2, 64, 2): {ID: gold}, {Dimension: minecraft.Nether}: {ID: stone}})
		var states []blocks
		for _, command := range []string{
			"fill 4 68 4 0 64 0 stone outline",
			"/setblock 2 65 0 oak_log[axis=x]",
			"fill 0 64 0 5 65 5 dirt keep",
			"fill 0 64 0 4 68 4 glass replace stone",
			"fill 0 64 0 4 68 4 sand replace oak_log[axis=x]",
			"clone 0 64 0 4 68 4 10 64 0",
			"clone 10 64 0 14 68 4 12 65 1 masked move",
			"clone from overworld 0 64 0 4 68 4 to the_nether 0 70 0 replace move",
			"execute in the_nether run fill 0 70 0 3 73 3 gold_block hollow",
			"execute positioned 1 64 1 if entity Kim run fill ~-1 ~ ~ ~2 ~1 ~1.5 stone destroy",
			`setblock 2 64 2 chest{Items:[{id:"minecraft:apple"}]}`,
			"execute as @a run fill 0 64 0 20 64 3 cobblestone",
		} {
			states = append(states, s.blocks())
			if got := s.command(command); !*got.Undoable || got.UndoID == "" {
				t.Fatalf("%s: got %+v", command, got)
			}
		}
		for _, state := range slices.Backward(states) {
			s.undo("")
			s.expect(state)
		}
	})
}

func TestUndoingAFloodLeavesNothingWaterlogged(t *testing.T) {
	each(t, func(_ *testing.T, s *server) {
		s.loadSpawn()
		slab := func(waterlogged string) minecraft.Block {
			return minecraft.Block{ID: "minecraft:oak_slab", State: map[string]string{"type": "top", "waterlogged": waterlogged}}
		}
		s.set(blocks{at(1, 64, 1): slab("false"), at(2, 64, 1): slab("true"), at(3, 64, 1): {ID: "minecraft:water"}})
		before := s.blocks()
		s.command("fill 0 64 0 4 65 4 water")
		s.undo("")
		s.expect(before)
	})
}

func TestAFillLongerThanATemplateIsUndone(t *testing.T) {
	anyKind(t, func(_ *testing.T, s *server) {
		s.sim.Join("Kim")
		for x := -144; x <= 144; x += 16 {
			s.set(blocks{at(x, 64, 0): {ID: gold}})
		}
		before := s.blocks()
		s.command("fill -144 64 0 144 64 1 cobblestone")
		s.undo("")
		s.expect(before)
	})
}

func TestCommandsShareASaveAndSeeEachOthersChanges(t *testing.T) {
	each(t, func(t *testing.T, s *server) {
		s.loadSpawn()
		s.set(blocks{at(2, 65, 2): {ID: gold}})
		s.command("fill 0 64 0 4 68 4 stone outline")
		s.command("clone 0 64 0 4 68 4 20 64 0")
		s.command("fill 0 64 0 4 68 4 oak_log[axis=x] replace gold_block")
		s.command("setblock 0 65 2 air")
		before := s.blocks()
		s.command("fill 0 60 0 9 70 9 lava")
		if s.saves() != 1 {
			t.Errorf("%d saves: %v", s.saves(), s.sim.Commands())
		}
		s.undo("")
		s.expect(before)
	})
}

func TestACommandInNewLandOrOverABuildGetsANewSave(t *testing.T) {
	anyKind(t, func(_ *testing.T, s *server) {
		s.loadSpawn()
		s.addCaptured("hut", stone)
		s.run("place_template", placeHut)
		built := s.blocks()
		s.command("fill 0 64 0 9 64 9 dirt")
		s.undo("")
		s.expect(built)

		s.set(blocks{at(0, 64, 100): {ID: gold}})
		explored := s.blocks()
		s.command("setblock 0 64 100 dirt")
		s.undo("")
		s.expect(explored)
	})
}

func TestChangesThatACrashLostAreNotApplied(t *testing.T) {
	each(t, func(t *testing.T, s *server) {
		s.loadSpawn()
		saved := s.blocks()
		s.command("setblock 0 64 0 gold_block")
		must(t, s.sim.Restart())
		s.sim.Do(func(g *minecraft.Game) { delete(g.Blocks, at(0, 64, 0)) })
		s.sim.Join("Alex") // With Kim again within the same second, the new log would equal the old one.
		s.command("setblock 0 64 0 dirt")
		s.undo("")
		s.expect(saved)
	})
}

func TestACommandWithoutACopyRunsAndStopsAnUndoWithoutAnID(t *testing.T) {
	anyKind(t, func(t *testing.T, s *server) {
		s.loadSpawn()
		s.addCaptured("hut", stone)
		built := s.run("place_template", placeHut)
		withoutCopy := func(command, why string) {
			t.Helper()
			before := len(s.blocks())
			if got := s.command(command); *got.Undoable || got.UndoID != "" || !strings.Contains(got.UndoNote, why) || len(s.blocks()) == before {
				t.Errorf("%s: got %+v", command, got)
			}
			s.Fails("undo_build", `{}`, proto.Conflict, why)
		}
		withoutCopy("fill ~5 ~ ~ ~6 ~ ~ dirt", "not known")
		withoutCopy("execute at Kim run setblock 7 64 0 dirt", "not known")
		withoutCopy("place structure swamp_hut 50 64 50", "not known")
		must(t, s.sim.SetSaving("Kim", false))
		withoutCopy("setblock 8 64 0 dirt", "save-off")
		must(t, s.sim.SetSaving("Kim", true))

		s.undo(built.UndoID)
		if got := s.blocks(); got[at(0, 64, 0)].ID != "" || got[at(8, 64, 0)].ID != "minecraft:dirt" {
			t.Errorf("got %v", got)
		}
	})
}

func TestACommandThatFailsLeavesNothingToUndo(t *testing.T) {
	each(t, func(t *testing.T, s *server) {
		s.loadSpawn()
		s.addCaptured("hut", stone)
		built := s.run("place_template", placeHut)
		if got := s.command("fill 9000 64 0 9001 64 0 dirt"); *got.Undoable || s.saves() != 1 {
			t.Errorf("in land that is not loaded: got %+v after %d saves", got, s.saves())
		}
		for _, command := range []string{
			"fill 8 64 0 9 64 0 air", "setblock 0 64 0 stone", "setblock 0 900 0 stone", "fill 0 0 0 99 99 9 stone", "fill 8 64 0 9 64 0 dirt sideways",
			"fill", "fill ~ ~ ~ ~ ~ ~ stone", "clone 0 64 0 2 65 4 1 64 0", "execute if entity Nobody run setblock 9 64 0 dirt", "execute in a:b run setblock 0 0 0 dirt",
		} {
			if got := s.command(command); *got.Undoable || got.UndoID != "" || !strings.Contains(got.UndoNote, "nothing") {
				t.Errorf("%s: got %+v", command, got)
			}
		}
		if got := s.undo(""); got.UndoID != built.UndoID {
			t.Errorf("undid %+v", got)
		}
	})
}

func TestAChestThatAFailedCommandEmptiedIsRestored(t *testing.T) {
	each(t, func(t *testing.T, s *server) {
		s.loadSpawn()
		s.set(blocks{at(0, 64, 0): chest("minecraft:diamond")})
		before := s.blocks()
		got := s.command("setblock 0 64 0 chest[facing=west]")
		if emptied := s.blocks()[at(0, 64, 0)].Data == nil; *got.Undoable != emptied {
			t.Fatalf("emptied is %t, and got %+v", emptied, got)
		} else if emptied {
			s.undo("")
		}
		s.expect(before)
	})
}

func TestAnUnansweredCommandKeepsItsUndo(t *testing.T) {
	anyKind(t, func(_ *testing.T, s *server) {
		s.loadSpawn()
		before := s.blocks()
		s.RCON = rconFunc(func(ctx context.Context, command string) (string, error) {
			reply, err := s.client.Run(ctx, command)
			if strings.Contains(command, "setblock") {
				return "", proto.Errorf(proto.OutcomeUnknown, "No answer.")
			}
			return reply, err
		})
		s.Fails("command", `{"text":"setblock 0 64 0 dirt"}`, proto.OutcomeUnknown, "undo_id")
		s.undo("")
		s.expect(before)
	})
}

func TestUndoingABuildTakesTheCommandsInsideItAlong(t *testing.T) {
	anyKind(t, func(t *testing.T, s *server) {
		s.loadSpawn()
		empty := s.blocks()
		s.addCaptured("hut", stone)
		built := s.run("place_template", placeHut)
		s.command("setblock 1 64 1 torch")
		path := s.command("fill 1 64 4 1 64 9 gravel")
		s.Fails("undo_build", `{"undo_id":"`+built.UndoID+`"}`, proto.Conflict, path.UndoID)
		s.undo(path.UndoID)
		if got := s.undo(built.UndoID); got.RemainingTotal != 0 {
			t.Errorf("got %+v", got)
		}
		s.expect(empty)
	})
}

func TestOnlyAdminUndoesACommandOverACommandBlock(t *testing.T) {
	anyKind(t, func(t *testing.T, s *server) {
		s.loadSpawn()
		s.set(blocks{at(0, 64, 0): {ID: "minecraft:command_block"}})
		if got := s.command("setblock 0 64 0 dirt"); !strings.Contains(got.UndoNote, "admin") {
			t.Errorf("got %+v", got)
		}
		s.Fails("undo_build", `{}`, proto.Forbidden, "admin")
	})
}

func TestManyCommandsPushOutNoBuild(t *testing.T) {
	t.Parallel()
	s := start(t, minecraft.Config{})
	s.loadSpawn()
	s.addCaptured("hut", stone)
	built := s.run("place_template", placeHut)
	// With -short, most of the commands are copies of the first one's record, because each real one reads the whole log.
	log, ids := undoDir(filepath.Join(s.Paths.Data, "undo")), []string{s.command("setblock 9 -1 9 dirt").UndoID}
	record, err := readState[undoRecord](log.path(ids[0], ".json"))
	must(t, err)
	for testing.Short() && len(ids) < maxCommandUndos-1 {
		id := fmt.Sprint("ucopy", len(ids))
		record.Sequence++
		must(t, errors.Join(writeState(log.path(id, ".json"), record), os.Link(log.templatePath(ids[0], 0), log.templatePath(id, 0))))
		ids = append(ids, id)
	}
	for i := range maxCommandUndos + 3 - len(ids) {
		ids = append(ids, s.command(fmt.Sprintf("setblock 9 %d 9 dirt", i)).UndoID)
	}
	dry := toolboxtest.Run[undoResult](s.Caller, "undo_build", `{"dry_run":true}`)
	if dry.RemainingTotal != maxCommandUndos || len(dry.Remaining) != maxUndos+1 || dry.Remaining[maxUndos].UndoID != built.UndoID {
		t.Errorf("got %+v", dry)
	}
	copies, err := filepath.Glob(filepath.Join(s.Paths.Data, "undo", "*.nbt"))
	if err != nil || len(copies) != maxCommandUndos+1 {
		t.Errorf("%d copies are kept (%v)", len(copies), err)
	}

	// Once the commands that are kept are gone, the dropped ones still stand before the build.
	for _, id := range ids[3:] {
		must(t, os.Remove(filepath.Join(s.Paths.Data, "undo", id+".json")))
	}
	s.Fails("undo_build", `{}`, proto.Conflict, "make room")
	s.undo(built.UndoID)
}
