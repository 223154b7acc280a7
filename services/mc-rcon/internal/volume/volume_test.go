package volume

import (
	"bytes"
	"maps"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/services/mc-rcon/internal/volume/block"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

func TestEachPlacementHasAnInverse(t *testing.T) {
	house := sharedSchematic(t, "sponge-v3.schem")
	for _, rotation := range []string{None, Clockwise90, Half, Counterclockwise90} {
		for _, mirror := range []string{None, LeftRight, FrontBack} {
			at := Placement{world.Pos{X: 5, Y: -7, Z: 100}, rotation, mirror}
			placed := at.Apply(house)
			if back := contents(at.Inverse().Apply(placed)); placed.Box == house.Box || !maps.Equal(back, contents(house)) {
				t.Fatalf("%+v is not taken back: %s", at, cmp.Diff(contents(house), back))
			}
		}
	}
}

func TestEachPieceCanStandWithoutTheLaterOnes(t *testing.T) {
	v := New(world.Box{Max: world.Pos{X: 3, Y: 2, Z: 1}}, 4671)
	for p, text := range map[world.Pos]string{
		{}: "water", {X: 1}: "wall_torch", {X: 2, Y: 2}: "stone", {X: 1, Y: 1}: "sand", {Y: 2}: "air",
		{X: 3}: "oak_door", {X: 3, Y: 1}: "oak_door[half=upper]", {X: 2}: "red_bed[part=head]", {X: 2, Z: 1}: "red_bed",
	} {
		v.Set(Block{Pos: p, State: block.Parse(text)})
	}
	var got []string
	for _, piece := range v.Pieces(1) {
		for name, count := range must(Read(bytes.NewReader(must(piece.Template())))).Counts() {
			got = append(got, world.ShortName(name)+string(rune('0'+count)))
		}
	}
	if want := []string{"sand1", "air1", "stone1", "wall_torch1", "red_bed2", "oak_door2", "water1"}; !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestOlderBlockEntitiesArePlacedAsTheirOwnVersion(t *testing.T) {
	old := must(read(spongeOne()))
	old.Set(Block{State: block.Parse("grass_path")})
	v := New(old.Box, 5023)
	v.Paste(old)
	got := map[string]int{}
	for _, piece := range v.Pieces(100) {
		file := must(Read(bytes.NewReader(must(piece.Template()))))
		for name := range file.Counts() {
			got[name] = file.DataVersion
		}
	}
	if !maps.Equal(got, map[string]int{"minecraft:dirt_path": 5023, "minecraft:chest": 1631}) {
		t.Errorf("got %v", got)
	}
}

// The two worlds hold the same land, and only the older one spells out default properties.
func TestDefaultStatesEqualTheirSpelledOutForms(t *testing.T) {
	land := Capture{Box: world.Between(world.Pos{X: 1056, Y: -30, Z: -1040}, world.Pos{X: 1071, Y: 90, Z: -1025})}
	older, _ := capture(t, testenv.Shared(t, "minecraft/worlds/java-26.1.2"), land)
	newer, _ := capture(t, testenv.Shared(t, "minecraft/worlds/derived-palette-26.3"), land)
	for b := range newer.Differing(older).Blocks() {
		if !b.Data.Exists() {
			t.Fatalf("%s differs at %v", block.Format(b.State), b.Pos)
		}
	}
	newer.Set(Block{Pos: land.Box.Min, State: block.Parse("gold_block")})
	if newer.Differing(older).Counts()["minecraft:gold_block"] != 1 {
		t.Error("a changed block does not differ")
	}
}
