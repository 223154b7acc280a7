package build

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/waygate/waygate/internal/sim/minecraft"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

const placeHut = `{"template":"hut","x":0,"y":64,"z":0}`

func hut() blocks { return blocks{at(0, 64, 0): {ID: stone}, at(2, 65, 4): {ID: gold}} }

func TestEveryRotationAndMirrorStaysInItsBoxAndIsUndone(t *testing.T) {
	anyKind(t, func(t *testing.T, s *server) {
		s.addCaptured("hut", stone)
		for turn, far := range map[[2]string][2]int{
			{"none", "none"}: {2, 4}, {"clockwise_90", "none"}: {-4, 2}, {"180", "none"}: {-2, -4}, {"counterclockwise_90", "none"}: {4, -2},
			{"none", "left_right"}: {2, -4}, {"none", "front_back"}: {-2, 4}, {"clockwise_90", "left_right"}: {4, 2}, {"counterclockwise_90", "front_back"}: {4, 2},
		} {
			got := s.run("place_template", fmt.Sprintf(`{"template":"hut","x":0,"y":64,"z":0,"rotation":%q,"mirror":%q}`, turn[0], turn[1]))
			s.expect(blocks{at(0, 64, 0): {ID: stone}, at(far[0], 65, far[1]): {ID: gold}})
			if want := world.Between(world.Pos{Y: 64}, world.Pos{X: far[0], Y: 65, Z: far[1]}); *got.Box != want {
				t.Errorf("%v: box %v, want %v", turn, *got.Box, want)
			}
			s.run("undo_build", `{}`)
			s.expect(blocks{})
		}
	})
}

func TestADryRunSendsNothingAndItsCommandCannotSpoilTheBuild(t *testing.T) {
	anyKind(t, func(t *testing.T, s *server) {
		s.addCaptured("hut", stone)
		dry := s.run("place_template", `{"template":"hut","x":0,"y":64,"z":0,"dry_run":true}`)
		if !dry.Undoable || dry.UndoID != "" || dry.Box.Max != (world.Pos{X: 2, Y: 65, Z: 4}) || len(s.sim.Commands()) > 0 {
			t.Fatalf("got %+v after %v", dry, s.sim.Commands())
		}
		// Running the command by hand makes the server cache that its template is missing.
		for _, command := range []string{"forceload add 0 0", dry.Commands[0], "forceload remove 0 0"} {
			_, err := s.client.Run(t.Context(), command)
			must(t, err)
		}
		if built := s.run("place_template", placeHut); built.Commands[0] == dry.Commands[0] || !slices.Contains(s.sim.Commands(), built.Commands[0]) {
			t.Errorf("it reports %v", built.Commands)
		}
		s.expect(hut())
	})
}

func TestAChangedTemplateIsNotServedFromTheCache(t *testing.T) {
	anyKind(t, func(_ *testing.T, s *server) {
		s.addCaptured("hut", "minecraft:dirt")
		s.run("place_template", placeHut)
		s.addCaptured("hut", stone)
		s.run("place_template", placeHut)
		s.expect(hut())
	})
}

func TestGeneratePieceResolvesJigsaws(t *testing.T) {
	each(t, func(t *testing.T, s *server) {
		house := templateFile(t, "minecraft:jigsaw", tags{"final_state": "minecraft:oak_stairs[facing=east,half=top]"})
		s.addJar(map[string][]byte{"village/plains/house_1": house, "village/plains/farm": house, "village/desert/farm": house})

		s.run("generate_piece", `{"piece":"house_1","x":0,"y":64,"z":0}`)
		stairs := minecraft.Block{ID: "minecraft:oak_stairs", State: map[string]string{"facing": "east", "half": "top"}}
		s.expect(blocks{at(0, 64, 0): stairs, at(2, 65, 4): {ID: gold}})

		got := s.run("place_template", `{"template":"village/plains/house_1","x":0,"y":64,"z":0}`)
		if got.Commands[0] != "execute in minecraft:overworld run place template minecraft:village/plains/house_1 0 64 0" || s.blocks()[at(0, 64, 0)].ID != "minecraft:jigsaw" {
			t.Errorf("got %+v", got)
		}
		s.Fails("generate_piece", `{"piece":"farm","x":0,"y":64,"z":0}`, proto.InvalidArguments, "minecraft:village/desert/farm")
		s.Fails("place_template", `{"template":"house","x":0,"y":64,"z":0}`, proto.NotFound, "Similar: minecraft:village/plains/house_1")
	})
}

func TestGenerateStructureLoadsAsFarAsItMustAndWarnsOfNoUndo(t *testing.T) {
	anyKind(t, func(t *testing.T, s *server) {
		dry := s.run("generate_structure", `{"structure":"village_plains","x":-100,"z":7,"dry_run":true}`)
		if dry.Undoable || dry.Box != nil || !strings.Contains(dry.Note, "no undo") {
			t.Errorf("got %+v", dry)
		}
		if got := s.run("generate_structure", `{"structure":"village_plains","x":-100,"z":7}`); !slices.Equal(got.Commands, dry.Commands) {
			t.Errorf("ran %v, not %v", got.Commands, dry.Commands)
		}
		s.Fails("generate_structure", `{"structure":"castle","x":0,"z":0}`, proto.NotFound, "list_structures")
		s.Fails("undo_build", `{}`, proto.NotFound, "nothing to undo")
		s.expect(blocks{at(-100, 63, 7): {ID: "minecraft:bell"}})
	})
}

func TestGenerateMonumentPrefersACapturedOne(t *testing.T) {
	anyKind(t, func(t *testing.T, s *server) {
		own := s.run("generate_monument", `{"x":0,"z":0}`)
		s.addCaptured("ocean_monument", stone)
		captured := s.run("generate_monument", `{"x":100,"z":100}`)
		if own.Undoable || own.Name != "minecraft:monument" || captured.UndoID == "" {
			t.Errorf("got %+v and %+v", own, captured)
		}
		s.expect(blocks{at(0, 39, 0): {ID: "minecraft:prismarine"}, at(99, 39, 98): {ID: stone}, at(101, 40, 102): {ID: gold}})
	})
}

func TestWhatMayCarryCommandsNeedsAdmin(t *testing.T) {
	each(t, func(t *testing.T, s *server) {
		trap := templateFile(t, "minecraft:command_block", tags{"Command": "op Alex"})
		s.addJar(map[string][]byte{"igloo/top": templateFile(t, stone, nil), "igloo/middle": templateFile(t, stone, nil)})
		s.sim.AddTemplate("somemod:tower", trap)
		write(t, filepath.Join(s.Paths.Structures, "trap.nbt"), trap)
		write(t, s.generated("minecraft", "igloo/top.nbt"), trap)
		write(t, filepath.Join(s.Paths.World, "datapacks/pack.zip"), zipped(t, map[string][]byte{"data/minecraft/structure/igloo/middle.nbt": trap}))

		for _, name := range []string{"trap", "igloo/top", "igloo/middle", "somemod:tower", "waygate:0123abcd"} {
			s.Fails("place_template", fmt.Sprintf(`{"template":%q,"x":0,"y":64,"z":0}`, name), proto.Forbidden, "admin")
			s.Fails("generate_piece", fmt.Sprintf(`{"piece":%q,"x":0,"y":64,"z":0}`, name), proto.Forbidden, "admin")
		}
		s.Fails("generate_structure", `{"structure":"somemod:tower","x":0,"z":0}`, proto.Forbidden, "admin")
		if sent := s.sim.Commands(); len(sent) > 0 {
			t.Errorf("sent %v", sent)
		}

		s.Role = proto.Admin
		if got := s.run("place_template", `{"template":"trap","x":0,"y":64,"z":0}`); strings.Contains(got.Commands[0], stagedID(trap)) {
			t.Errorf("anyone could work out the id in %v", got.Commands)
		}
		if got := s.run("place_template", `{"template":"somemod:tower","x":50,"y":64,"z":0}`); got.Undoable || s.blocks()[at(50, 64, 0)].Data["Command"] == "" {
			t.Errorf("got %+v", got)
		}
		s.Role = proto.Read
		s.Fails("generate_monument", `{"x":0,"z":0}`, proto.Forbidden, "write")
	})
}

func TestNamesCannotAlterACommandOrLeaveAFolder(t *testing.T) {
	anyKind(t, func(t *testing.T, s *server) {
		s.Role = proto.Admin
		for _, name := range []string{"", "a 0 0 0", "a\\nop Alex", "../hut", "a:../../hut", "a:b:c", "@a"} {
			s.Fails("place_template", `{"template":"`+name+`","x":0,"y":0,"z":0}`, proto.InvalidArguments, "not the name")
			s.Fails("generate_structure", `{"structure":"`+name+`","x":0,"z":0}`, proto.InvalidArguments, "not the name")
			s.Fails("capture_structure", `{"name":"`+name+`","x1":0,"y1":0,"z1":0,"x2":0,"y2":0,"z2":0}`, proto.InvalidArguments, "name")
		}
		s.Fails("generate_monument", `{"x":0,"z":0,"dimension":"overworld run op Alex"}`, proto.InvalidArguments, "dimension")
		s.Fails("place_template", `{"template":"a","x":0,"y":0,"z":0,"rotation":"90"}`, proto.InvalidArguments, "clockwise_90")
		if sent := s.sim.Commands(); len(sent) > 0 {
			t.Errorf("sent %v", sent)
		}
	})
}

func TestRefusalsAreExplainedAndLeaveNothingBehind(t *testing.T) {
	each(t, func(_ *testing.T, s *server) {
		s.addCaptured("hut", stone)
		s.Fails("place_template", `{"template":"hut","x":0,"y":900,"z":0}`, proto.Failed, "out of this world")
		s.Fails("place_template", `{"template":"hut","x":0,"y":9,"z":0,"dimension":"a:b"}`, proto.NotFound, "Unknown dimension")
		s.Fails("undo_build", `{}`, proto.NotFound, "nothing to undo")
		s.expect(blocks{})

		s.RCON = nil
		s.Fails("place_template", placeHut, proto.NotConfigured, "RCON")
	})
}

func TestAServerWithoutThePlaceCommandBuildsAndUndoesNothing(t *testing.T) {
	s := start(t, minecraft.Config{Version: "1.18.2"})
	s.Fails("generate_monument", `{"x":0,"z":0}`, proto.Failed, "1.19")
	s.expect(blocks{})
	s.sim.Join("Kim")
	if got := s.command("setblock 0 64 0 stone"); *got.Undoable || !strings.Contains(got.UndoNote, "1.19") {
		t.Errorf("got %+v", got)
	}
}

func TestADryRunOfWhatDoesNotExistFails(t *testing.T) {
	each(t, func(t *testing.T, s *server) {
		s.Role = proto.Admin
		refused := func() {
			for _, name := range []string{"nonesuch", "somemod:nonesuch"} {
				for script, key := range map[string]string{"place_template": "template", "generate_piece": "piece", "generate_structure": "structure"} {
					s.Fails(script, fmt.Sprintf(`{%q:%q,"x":0,"y":64,"z":0,"dry_run":true}`, key, name), proto.NotFound, "list_structures")
				}
			}
		}
		refused()

		// Only the server knows this structure, and asking for it builds nothing, even where land is loaded.
		s.sim.Join("Kim")
		if got := s.run("generate_structure", `{"structure":"swamp_hut","x":0,"z":0,"dry_run":true}`); !got.DryRun {
			t.Errorf("got %+v", got)
		}
		s.expect(blocks{})

		s.addJar(nil)
		refused()
	})
}
