package build

import (
	"bytes"
	"encoding/json"
	"image/png"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/waygate/waygate/internal/sim/minecraft"
	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox/toolboxtest"
	"github.com/waygate/waygate/services/mc-rcon/internal/volume"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/nbt"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/worldtest"
)

func (s *server) addSchematic(file, id string, dataVersion int) {
	v := volume.New(world.Box{}, dataVersion)
	v.Set(volume.Block{State: world.State{Name: id}})
	data, err := v.Sponge()
	must(s.t, err)
	write(s.t, filepath.Join(s.Paths.Structures, file), data)
}

func TestRealSchematicsAreListedPlacedAndInspected(t *testing.T) {
	each(t, func(t *testing.T, s *server) {
		s.Paths.Structures = testenv.Shared(t, "minecraft/schematics")
		if lines, _ := listAll(s.Caller, "demo"); !cmp.Equal(lines, []string{"litematic-v6-demo template captured &{4 3 4} false"}) {
			t.Errorf("listed %v", lines)
		}
		const demo = `"template":"litematic-v6-demo"`
		s.run("place_template", `{`+demo+`,"x":0,"y":64,"z":0}`)
		placed := s.blocks()
		s.undo("")
		got := s.build(`{"x":0,"y":64,"z":0,"steps":[{"type":"template",` + demo + `}]}`)
		if s.expect(placed); len(placed) != 8 || !strings.Contains(got.Note, "entities (1) are left out") {
			t.Errorf("placed %v, and built %+v", placed, got)
		}
	})
}

func TestInspectingNeedsNoWorldAndMatchesTheSharedAnswers(t *testing.T) {
	t.Parallel()
	c := toolboxtest.New(t, "")
	c.Role, c.Paths.Structures = proto.Read, testenv.Shared(t, "minecraft/schematics")
	answer, err := os.ReadFile(filepath.Join(c.Paths.Structures, "sponge-v2-house.schem.expected.json"))
	must(t, err)
	var want struct {
		Counts map[string]int `json:"block_counts"`
	}
	must(t, json.Unmarshal(answer, &want))
	got := toolboxtest.Run[inspectResult](c, "inspect_template", `{"template":"sponge-v2-house"}`)
	if !maps.Equal(got.Counts, want.Counts) || got.Size != (world.Pos{X: 21, Y: 28, Z: 20}) || got.Version != "1.16.4" || got.Format != "schem" {
		t.Errorf("got %+v", got)
	}
	for _, m := range []material{{Item: "minecraft:spruce_stairs", Count: 513, Stacks: "8×64 + 1"}, {Item: "minecraft:oak_door", Count: 4, Stacks: "4"}} {
		if !slices.Contains(got.Materials, m) {
			t.Errorf("the materials lack %+v: %+v", m, got.Materials)
		}
	}
	_, err = png.DecodeConfig(bytes.NewReader(c.PNG))
	must(t, err)
	c.Fails("inspect_template", `{"template":"House"}`, proto.NotFound, "Similar: sponge-v2-house")
}

func TestMaterialsAreComparedWithAnAreaAndAPlayer(t *testing.T) {
	t.Parallel()
	const uuid = "069a79f4-44e9-4726-a5be-fca90e38aaf5"
	stack := func(id string, count int) tags { return tags{"id": id, "count": count} }
	box := tags{"id": "minecraft:shulker_box", "components": tags{"minecraft:container": []tags{{"item": stack(stone, 20)}}}}
	dir := worldtest.New(t, worldtest.Full(0, 0).
		BlockEntity(1, 64, 1, "minecraft:chest", tags{"Items": []tags{stack(stone, 3), box}}).
		BlockEntity(1, 90, 1, "minecraft:chest", tags{"Items": []tags{stack(gold, 9)}}))
	c := toolboxtest.New(t, dir)
	c.Paths.Server, c.Paths.Structures = t.TempDir(), t.TempDir()
	player := tags{"Pos": []tags{{}, {}, {}}, "Inventory": []tags{stack(stone, 100)}, "EnderItems": []tags{stack(gold, 2)}}
	write(t, filepath.Join(dir, "playerdata", uuid+".dat"), player.Compound().Encode())
	write(t, filepath.Join(c.Paths.Server, "usercache.json"), []byte(`[{"name":"Kim","uuid":"`+uuid+`"}]`))
	write(t, filepath.Join(c.Paths.Structures, "hut.nbt"), templateFile(t, stone, nil))

	const area = `"x1":0,"y1":60,"z1":0,"x2":9,"y2":70,"z2":9`
	for args, want := range map[string][4]int{area: {0, 1, 23, 0}, `"player":"kim"`: {2, 0, 100, 0}, area + `,"player":"Kim"`: {2, 0, 123, 0}} {
		m := toolboxtest.Run[inspectResult](c, "inspect_template", `{"template":"hut",`+args+`}`).Materials
		if got := [4]int{*m[0].Have, *m[0].Missing, *m[1].Have, *m[1].Missing}; got != want {
			t.Errorf("%s: had and missed %v of gold and stone, want %v", args, got, want)
		}
	}
	c.Fails("inspect_template", `{"template":"hut","player":"Nobody"}`, proto.NotFound, "Nobody")
	c.Fails("inspect_template", `{"template":"hut","x1":0}`, proto.InvalidArguments, "all of x1")
}

func TestSchematicsThatAreTooNewOrCarryCommandsAreRefused(t *testing.T) {
	t.Parallel()
	s := start(t, minecraft.Config{Version: "1.20.1"})
	s.addSchematic("new.schem", stone, 4671)
	s.addSchematic("Trap.SCHEM", "minecraft:command_block", 3465)
	s.addSchematic("modded.schem", "somemod:pipe", 3465)
	const versions = "1.21.11 (data version 4671), which is newer than the server's 1.20.1"
	for script, args := range map[string]string{"place_template": `"template":"NAME"}`, "build": `"steps":[{"type":"template","template":"NAME"}]}`} {
		s.Fails(script, `{"x":0,"y":64,"z":0,`+strings.Replace(args, "NAME", "new", 1), proto.Conflict, versions)
		s.Fails(script, `{"x":0,"y":64,"z":0,`+strings.Replace(args, "NAME", "Trap", 1), proto.Forbidden, "a command block")
	}
	s.Fails("build", `{"x":0,"y":64,"z":0,"steps":[{"type":"template","template":"modded"}]}`, proto.InvalidArguments, "somemod:pipe")
	if got := toolboxtest.Run[inspectResult](s.Caller, "inspect_template", `{"template":"new.schem"}`); !strings.Contains(got.Note, versions) {
		t.Errorf("got %+v", got)
	}
	s.expect(blocks{})

	s.addCaptured("new", gold)
	if lines, _ := listAll(s.Caller, "new"); len(lines) != 2 || !strings.HasPrefix(lines[0], "new template captured &{3 2 5}") || !strings.HasPrefix(lines[1], "new.schem ") {
		t.Errorf("two files of one name are listed as %v", lines)
	}
}

func TestACaptureIsSavedAsASchematicAndBuiltElsewhere(t *testing.T) {
	each(t, func(t *testing.T, s *server) {
		full := chest("minecraft:diamond")
		full.State = map[string]string{"facing": "west", "type": "single", "waterlogged": "false"}
		s.set(blocks{at(0, 64, 0): full, at(2, 64, 0): {ID: gold}, at(21, 64, 0): {ID: stone}})
		const box = `"x1":0,"y1":64,"z1":0,"x2":2,"y2":64,"z2":0,"skip_air":true}`
		if got := toolboxtest.Run[captureResult](s.Caller, "capture_structure", `{"name":"row","format":"schem",`+box); filepath.Base(got.Path) != "row.schem" {
			t.Errorf("got %+v", got)
		}
		s.Fails("capture_structure", `{"name":"row.schem",`+box, proto.Conflict, "overwrite")
		s.Fails("capture_structure", `{"name":"row","overwrite":true,`+box, proto.Conflict, "another format")
		want := s.blocks()
		want[at(20, 64, 0)], want[at(22, 64, 0)] = full, want[at(2, 64, 0)]
		s.run("place_template", `{"template":"row","x":20,"y":64,"z":0}`)
		s.expect(want)
	})
}

func TestASchematicThatIsMostlyAirMayBeLargerInABuild(t *testing.T) {
	t.Parallel()
	c := toolboxtest.New(t, worldtest.New(t))
	c.Paths.Structures = t.TempDir()
	tower := volume.New(world.Box{Max: world.Pos{X: 100, Y: 100, Z: 100}}, 3465)
	tower.Set(volume.Block{State: world.State{Name: stone}})
	file, err := tower.Template()
	must(t, err)
	write(t, filepath.Join(c.Paths.Structures, "tower.nbt"), file)
	c.Fails("place_template", `{"template":"tower","x":0,"y":64,"z":0}`, proto.TooLarge, "template step")
	if got := toolboxtest.Run[buildResult](c, "build", `{"x":0,"y":64,"z":0,"dry_run":true,"steps":[{"type":"template","template":"tower"}]}`); got.Changed != 1 {
		t.Errorf("got %+v", got)
	}
}

func TestASchematicThatCannotBeUsedSaysWhy(t *testing.T) {
	t.Parallel()
	s := start(t, minecraft.Config{})
	whole := templateFile(t, stone, nil)
	write(t, filepath.Join(s.Paths.Structures, "Castle.SCHEM"), whole)
	write(t, filepath.Join(s.Paths.Structures, "half.schem"), whole[:len(whole)/2])
	write(t, filepath.Join(s.Paths.Structures, "old.schematic"), tags{"Blocks": nbt.ByteArray([]byte{1})}.Compound().Encode())
	for name, want := range map[string]string{"castle": "Similar: Castle", "half": "cut short", "old": "save it as .schem"} {
		if _, err := s.Try(t.Context(), "place_template", `{"template":"`+name+`","x":0,"y":64,"z":0,"dry_run":true}`); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
