package build

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/waygate/waygate/internal/sim/minecraft"
	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox/toolboxtest"
)

func chest(item string) minecraft.Block {
	return minecraft.Block{
		ID:    "minecraft:chest",
		State: map[string]string{"facing": "west"},
		Data:  map[string]string{"id": `"minecraft:chest"`, "Items": `[{id:"` + item + `"}]`},
	}
}

func TestUndoRestoresContainersAsTheyWereAMomentBefore(t *testing.T) {
	each(t, func(t *testing.T, s *server) {
		s.addCaptured("hut", stone)
		s.set(blocks{at(0, 64, 0): chest("minecraft:dirt"), at(1, 64, 1): {ID: gold}, at(3, 64, 0): {ID: gold}})
		s.run("capture_structure", `{"name":"just_saved","x1":0,"y1":64,"z1":0,"x2":0,"y2":64,"z2":0}`)
		s.set(blocks{at(0, 64, 0): chest("minecraft:diamond")})
		before := s.blocks()

		built := s.run("place_template", placeHut)
		if got := s.blocks()[at(0, 64, 0)]; got.ID != stone {
			t.Fatalf("built %v", got)
		}
		s.run("undo_build", `{"dry_run":true}`)
		if undone := s.run("undo_build", `{}`); undone.UndoID != built.UndoID {
			t.Errorf("undid %+v", undone)
		}
		s.expect(before)
		s.Fails("undo_build", `{"undo_id":"`+built.UndoID+`"}`, proto.NotFound, "nothing to undo")
	})
}

func TestBuildsInAnotherDimensionAreUndoneThere(t *testing.T) {
	each(t, func(_ *testing.T, s *server) {
		s.addCaptured("hut", stone)
		s.run("place_template", `{"template":"hut","x":-1,"y":64,"z":-1,"dimension":"the_nether"}`)
		s.expect(blocks{{Dimension: minecraft.Nether, X: -1, Y: 64, Z: -1}: {ID: stone}, {Dimension: minecraft.Nether, X: 1, Y: 65, Z: 3}: {ID: gold}})
		s.run("undo_build", `{}`)
		s.expect(blocks{})
	})
}

func TestOverlappingBuildsAreUndoneNewestFirst(t *testing.T) {
	anyKind(t, func(_ *testing.T, s *server) {
		s.addCaptured("hut", stone)
		first := s.run("place_template", placeHut)
		second := s.run("place_template", `{"template":"hut","x":2,"y":65,"z":4}`)
		s.run("place_template", `{"template":"hut","x":50,"y":64,"z":0}`)

		s.Fails("undo_build", `{"undo_id":"`+first.UndoID+`"}`, proto.Conflict, second.UndoID)
		s.Fails("undo_build", `{"undo_id":"../x"}`, proto.NotFound, first.UndoID)
		s.run("undo_build", `{"undo_id":"`+second.UndoID+`"}`)
		s.run("undo_build", `{}`)
		s.expect(hut())
	})
}

func TestConcurrentBuildsTakeTurnsAndOnlyTheLatestAreKept(t *testing.T) {
	anyKind(t, func(t *testing.T, s *server) {
		s.addCaptured("hut", stone)
		var builds sync.WaitGroup
		for range 2 {
			caller := *s.Caller // A caller records what it is told, so each goroutine needs its own.
			builds.Go(func() {
				for range maxUndos/2 + 1 {
					if _, err := caller.Try(t.Context(), "place_template", placeHut); err != nil {
						t.Error(err)
					}
				}
			})
		}
		builds.Wait()
		s.expect(hut())
		files, err := os.ReadDir(filepath.Join(s.Paths.Data, "undo"))
		must(t, err)
		if got := toolboxtest.Run[undoResult](s.Caller, "undo_build", `{"dry_run":true}`); len(got.Remaining) != maxUndos-1 || len(files) != 2*maxUndos {
			t.Errorf("%d others remain, in %d files", len(got.Remaining), len(files))
		}
	})
}

func TestOnlyAdminCanBringBackOrCopyACommandBlock(t *testing.T) {
	anyKind(t, func(t *testing.T, s *server) {
		s.addCaptured("hut", stone)
		before := blocks{at(0, 64, 0): {ID: "minecraft:command_block", Data: map[string]string{"id": `"minecraft:command_block"`, "Command": `"op Alex"`}}}
		s.set(before)
		if got := s.run("capture_structure", `{"name":"copy","x1":0,"y1":64,"z1":0,"x2":0,"y2":64,"z2":0}`); !strings.Contains(got.Note, "admin") {
			t.Errorf("note: %q", got.Note)
		}
		s.Fails("place_template", `{"template":"copy","x":9,"y":64,"z":9}`, proto.Forbidden, "admin")
		s.Fails("place_template", placeHut, proto.Forbidden, "Nothing was changed")
		s.expect(before)

		s.Role = proto.Admin
		s.run("place_template", placeHut)
		s.Role = proto.Write
		s.Fails("undo_build", `{}`, proto.Forbidden, "admin")
		s.Role = proto.Admin
		s.run("undo_build", `{}`)
		s.expect(before)
	})
}

func TestNothingIsBuiltWhenTheBoxCannotBeSaved(t *testing.T) {
	anyKind(t, func(t *testing.T, s *server) {
		s.addJar(map[string][]byte{"hut": templateFile(t, stone, nil)})
		generated := filepath.Join(s.Paths.World, "generated")
		write(t, generated, []byte("a file is in the way"))
		s.Fails("place_template", placeHut, proto.NotConfigured, "generated")
		must(t, os.Remove(generated))

		s.sim.Handle("save-all", func(c *minecraft.Call) error { c.Reply("Unable to save the game"); return nil })
		s.Fails("place_template", placeHut, proto.Failed, "Unable to save")
		s.expect(blocks{})

		if got := s.run("place_template", `{"template":"hut","x":0,"y":64,"z":0,"undo":false}`); got.Undoable || !strings.Contains(got.Note, "no undo") {
			t.Errorf("got %+v", got)
		}
		s.expect(hut())
	})
}

func TestAnUnrecognisedReplyIsQuotedAndKeepsTheUndo(t *testing.T) {
	anyKind(t, func(_ *testing.T, s *server) {
		s.addCaptured("hut", stone)
		s.RCON = rconFunc(func(ctx context.Context, command string) (string, error) {
			reply, err := s.client.Run(ctx, command)
			return strings.Replace(reply, "Loaded template", "Vorlage geladen", 1), err
		})
		s.Fails("place_template", placeHut, proto.OutcomeUnknown, "Vorlage geladen")
		s.RCON = s.client
		s.run("undo_build", `{}`)
		s.expect(blocks{})
	})
}

func TestANewerUndoRecordIsRefusedAndKept(t *testing.T) {
	anyKind(t, func(t *testing.T, s *server) {
		s.addCaptured("hut", stone)
		record := filepath.Join(s.Paths.Data, "undo", "ulater.json")
		write(t, record, []byte(`{"version":3,"state":[]}`))
		s.Fails("undo_build", `{}`, proto.Conflict, "newer Waygate")
		s.Fails("place_template", placeHut, proto.Conflict, "newer Waygate")
		_, err := os.Stat(record)
		must(t, err)
	})
}

func (s *server) undo(id string) undoResult {
	s.t.Helper()
	if id == "" {
		return toolboxtest.Run[undoResult](s.Caller, "undo_build", `{}`)
	}
	return toolboxtest.Run[undoResult](s.Caller, "undo_build", `{"undo_id":"`+id+`"}`)
}

func TestAnUndoCanBeUndoneWithWhatWasAddedSinceTheBuild(t *testing.T) {
	anyKind(t, func(t *testing.T, s *server) {
		s.addCaptured("hut", stone)
		s.run("place_template", placeHut)
		s.set(blocks{at(1, 64, 1): chest("minecraft:diamond")})
		livedIn := s.blocks()

		undone := s.undo("")
		s.expect(blocks{})
		s.Fails("undo_build", `{}`, proto.NotFound, undone.RedoID)
		if redone := s.undo(undone.RedoID); !undone.Undoable || redone.RedoID == "" {
			t.Errorf("got %+v and %+v", undone, redone)
		}
		s.expect(livedIn)
		s.undo("")
		s.expect(blocks{})
	})
}

func TestOverlappingUndosAreTakenBackInTurnButNotOverALaterBuild(t *testing.T) {
	anyKind(t, func(_ *testing.T, s *server) {
		s.addCaptured("hut", stone)
		s.run("place_template", placeHut)
		s.run("place_template", `{"template":"hut","x":2,"y":65,"z":4}`)
		both := s.blocks()
		second, first := s.undo(""), s.undo("")

		later := s.run("place_template", `{"template":"hut","x":1,"y":64,"z":0}`)
		s.Fails("undo_build", `{"undo_id":"`+first.RedoID+`"}`, proto.Conflict, later.UndoID)
		s.undo("")
		s.undo(first.RedoID)
		s.undo(second.RedoID)
		s.expect(both)
	})
}

func TestAnUndoWithoutAnIDStopsAtABuildThatHasNone(t *testing.T) {
	anyKind(t, func(_ *testing.T, s *server) {
		s.addCaptured("hut", stone)
		for script, args := range map[string]string{
			"place_template":     `{"template":"hut","x":90,"y":64,"z":0,"undo":false}`,
			"generate_structure": `{"structure":"swamp_hut","x":200,"z":0}`,
		} {
			built := s.run("place_template", placeHut)
			s.run(script, args)
			standing := s.blocks()
			s.Fails("undo_build", `{}`, proto.Conflict, built.UndoID)
			s.expect(standing)
			s.undo(built.UndoID)
		}
	})
}

func TestWhileSavingIsOffBuildsAndUndosNeedUndoFalse(t *testing.T) {
	each(t, func(t *testing.T, s *server) {
		s.addCaptured("hut", stone)
		s.run("place_template", placeHut)
		must(t, s.sim.SetSaving(minecraft.Console, false))
		sent := s.saves()

		const elsewhere = `{"template":"hut","x":50,"y":64,"z":0`
		if dry := s.run("place_template", elsewhere+`,"dry_run":true}`); dry.Undoable || !strings.Contains(dry.Note, "save-off") {
			t.Errorf("the dry run gave %+v", dry)
		}
		s.Fails("place_template", elsewhere+`}`, proto.Conflict, "undo=false")
		s.Fails("undo_build", `{}`, proto.Conflict, "save-off")
		s.expect(hut())
		if captured := toolboxtest.Run[captureResult](s.Caller, "capture_structure", `{"name":"a","x1":0,"y1":64,"z1":0,"x2":0,"y2":64,"z2":0}`); captured.Files.Saved {
			t.Errorf("got %+v", captured)
		}

		if got := s.run("undo_build", `{"undo":false}`); got.Undoable {
			t.Errorf("got %+v", got)
		}
		s.run("place_template", `{"template":"hut","x":0,"y":64,"z":0,"undo":false}`)
		s.expect(hut())
		if s.saves() != sent {
			t.Errorf("sent %v", s.sim.Commands())
		}
	})
}

func TestNoUndoIsMadeFromACopyOfTheWorld(t *testing.T) {
	each(t, func(t *testing.T, s *server) {
		s.addJar(map[string][]byte{"hut": templateFile(t, stone, nil)})
		s.loadSpawn()
		copied := testenv.TempDir(t)
		must(t, os.CopyFS(copied, os.DirFS(s.Paths.World)))
		s.Paths.World = copied

		s.Fails("place_template", placeHut, proto.NotConfigured, "a copy")
		if got := s.command("setblock 0 64 0 stone"); *got.Undoable || !strings.Contains(got.UndoNote, "a copy") {
			t.Errorf("got %+v", got)
		}
		s.Fails("undo_build", `{}`, proto.NotFound, "nothing to undo")
	})
}

func TestCaptureAndUndoKeepBlockStates(t *testing.T) {
	each(t, func(_ *testing.T, s *server) {
		stairs := minecraft.Block{ID: "minecraft:dark_oak_stairs", State: map[string]string{"facing": "east", "half": "top"}}
		s.set(blocks{at(0, 64, 0): stairs, at(1, 64, 0): chest("minecraft:diamond"), at(2, 64, 0): {ID: stone}, at(20, 64, 0): {ID: gold}, at(21, 64, 0): stairs})
		before := s.blocks()
		s.run("capture_structure", `{"name":"row","x1":0,"y1":64,"z1":0,"x2":2,"y2":64,"z2":0}`)
		s.run("place_template", `{"template":"row","x":20,"y":64,"z":0}`)
		placed := maps.Clone(before)
		for x := range 3 {
			placed[at(20+x, 64, 0)] = before[at(x, 64, 0)]
		}
		s.expect(placed)
		s.undo("")
		s.expect(before)
	})
}

func TestUndoRecordsOfEarlierReleasesWorkBesideNewOnes(t *testing.T) {
	each(t, func(t *testing.T, s *server) {
		s.loadSpawn()
		for _, release := range []string{"v1", "v2"} {
			dir := filepath.Join(s.Paths.Data, "undo")
			must(t, os.RemoveAll(dir))
			must(t, os.CopyFS(dir, os.DirFS(filepath.Join(testenv.Root(t), "e2e/testdata/formats", release, "data/mc/default/undo"))))
			paths, err := filepath.Glob(filepath.Join(dir, "*.json"))
			must(t, err)
			record, err := os.ReadFile(paths[0])
			must(t, err)
			write(t, paths[0], regexp.MustCompile(`"world":"[^"]*"`).ReplaceAllLiteral(record, fmt.Appendf(nil, `"world":%q`, s.Paths.World)))

			want := s.blocks()
			want[at(5, 64, 0)] = minecraft.Block{ID: stone}
			s.set(blocks{at(5, 64, 0): {ID: gold}})
			s.command("setblock 9 64 0 dirt")
			s.undo("")
			s.undo("")
			s.expect(want)
		}
	})
}
