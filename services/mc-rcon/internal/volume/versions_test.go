package volume

import (
	"bytes"
	"compress/gzip"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	gomc "github.com/Tnze/go-mc/nbt"
	"github.com/google/go-cmp/cmp"

	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/nbt"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/worldtest"
)

const (
	topSlab = "minecraft:oak_slab[type=top]"
	stone   = "minecraft:stone"
)

type decoded = map[string]any

// stored is a template's file as go-mc reads it.
type stored struct {
	DataVersion int
	Palette     []decoded   `nbt:"palette"`
	Palettes    [][]decoded `nbt:"palettes"`
	Blocks      []struct {
		Data decoded `nbt:"nbt"`
	} `nbt:"blocks"`
	Entities []struct {
		Data decoded `nbt:"nbt"`
	} `nbt:"entities"`
}

func decode(template *Volume) (file stored) {
	must(gomc.NewDecoder(must(gzip.NewReader(bytes.NewReader(must(template.Template()))))).Decode(&file))
	return file
}

// slabAndStone returns the two states as a template of the version must hold them.
func slabAndStone(dataVersion int) []decoded {
	if dataVersion >= 5006 {
		return []decoded{{"id": "minecraft:oak_slab", "properties": decoded{"type": "top"}}, {"id": stone}}
	}
	return []decoded{{"Name": "minecraft:oak_slab", "Properties": decoded{"type": "top"}}, {"Name": stone}}
}

func capture(t *testing.T, dir string, c Capture) (*Volume, bool) {
	t.Helper()
	template, mixed, err := c.From(t.Context(), must(must(world.Open(dir)).Dimension("")))
	if err != nil {
		t.Fatal(err)
	}
	return template, mixed
}

// acrossChunks is one block on each side of the border between two chunks.
var acrossChunks = world.Between(world.Pos{X: 15}, world.Pos{X: 16})

func TestACaptureHasTheKeysOfItsVersion(t *testing.T) {
	worldtest.EachVersion(t, func(t *testing.T, version worldtest.Version) {
		dir := version.New(t, worldtest.Full(0, 0).Block(15, 0, 0, topSlab), worldtest.Full(1, 0).Block(16, 0, 0, stone))
		template, mixed := capture(t, dir, Capture{Box: acrossChunks})
		got := decode(template)
		if diff := cmp.Diff(slabAndStone(version.Data), got.Palette); diff != "" || got.DataVersion != version.Data || mixed {
			t.Errorf("version %d, mixed %t: %s", got.DataVersion, mixed, diff)
		}
	})
}

func TestACaptureOfMixedVersionsHasTheKeysOfOne(t *testing.T) {
	older, newer := worldtest.V1_21_11, worldtest.V26_3
	dir := newer.New(t,
		worldtest.Full(0, 0).Block(15, 0, 0, topSlab).BlockEntity(15, 0, 0, "minecraft:piston", tags{"blockState": older.State(topSlab)}).SavedBy(older),
		worldtest.Full(1, 0).Block(16, 0, 0, stone).BlockEntity(16, 0, 0, "minecraft:piston", tags{"blockState": newer.State(stone)}))
	cart := tags{
		"id": "minecraft:minecart", "Pos": nbt.List(nbt.Double(16.5), nbt.Double(0), nbt.Double(0.5)),
		"Passengers": []tags{{"id": "minecraft:enderman", "carriedBlockState": newer.State(topSlab)}},
	}
	worldtest.Put(t, newer.Folder(dir, "entities"), world.ChunkPos{X: 1}, tags{"DataVersion": newer.Data, "Entities": []tags{cart}}.Compound())

	template, mixed := capture(t, dir, Capture{Box: acrossChunks, Entities: true})
	got, want := decode(template), slabAndStone(older.Data)
	carried := got.Entities[0].Data["Passengers"].([]any)[0].(decoded)["carriedBlockState"]
	diff := cmp.Diff([]any{want, want[0], want[1], want[0]}, []any{got.Palette, got.Blocks[0].Data["blockState"], got.Blocks[1].Data["blockState"], carried})
	if diff != "" || got.DataVersion != older.Data || !mixed {
		t.Errorf("version %d, mixed %t: %s", got.DataVersion, mixed, diff)
	}
}

func TestOldBlocksGetTheirNewNamesInANewerTemplate(t *testing.T) {
	dir := worldtest.V26_3.New(t,
		worldtest.Full(0, 0).Block(15, 0, 0, "minecraft:grass").SavedBy(worldtest.V1_20),
		worldtest.Full(1, 0).Block(16, 0, 0, "minecraft:chest").BlockEntity(16, 0, 0, "minecraft:chest", nil))
	template, _ := capture(t, dir, Capture{Box: acrossChunks})
	got := decode(template)
	if diff := cmp.Diff([]decoded{{"id": "minecraft:short_grass"}, {"id": "minecraft:chest"}}, got.Palette); diff != "" || got.DataVersion != 5023 {
		t.Errorf("version %d: %s", got.DataVersion, diff)
	}
}

// The two worlds hold the same blocks, and the older one spells out every property.
func TestARealCaptureOf26_3MatchesTheSameLandIn26_1(t *testing.T) {
	box := world.Between(world.Pos{X: 1056, Z: -1040}, world.Pos{X: 1071, Y: 40, Z: -1025})
	older, _ := capture(t, testenv.Shared(t, "minecraft/worlds/java-26.1.2"), Capture{Box: box})
	newer, _ := capture(t, testenv.Shared(t, "minecraft/worlds/derived-palette-26.3"), Capture{Box: box})
	want := map[world.Pos]world.State{}
	for block := range older.Blocks() {
		want[block.Pos] = block.State
	}
	withProperties := 0
	for block := range newer.Blocks() {
		state := want[block.Pos]
		if block.State.Properties.Exists() {
			withProperties++
		} else {
			state.Properties = nbt.Value{}
		}
		if !cmp.Equal(state, block.State) {
			t.Fatalf("at %v: got %+v, want %+v", block.Pos, block.State, state)
		}
	}
	if newer.Count() != older.Count() || withProperties == 0 || newer.DataVersion != 5023 {
		t.Errorf("%d blocks, %d with properties, version %d", newer.Count(), withProperties, newer.DataVersion)
	}
}

// twoBlocks returns a template of a data version whose block states have the forms of another.
func twoBlocks(dataVersion int, forms worldtest.Version) tags {
	last := forms.State(stone)
	if last.Kind() == nbt.KindString {
		last = tags{"": last}.Compound().Value()
	}
	return tags{
		"DataVersion": dataVersion, "size": ints(2, 1, 1), "palette": nbt.List(forms.State(topSlab), last),
		"blocks": []tags{{"pos": ints(0, 0, 0), "state": 0, "nbt": tags{"blockState": forms.State(stone)}}, {"pos": ints(1, 0, 0), "state": 1}},
	}
}

func TestKeysThatDoNotFitATemplatesVersionAreCorrected(t *testing.T) {
	worldtest.EachVersion(t, func(t *testing.T, forms worldtest.Version) {
		for _, version := range []int{0, 5005, 5006} {
			root, want := twoBlocks(version, forms), slabAndStone(version)
			got := decode(must(read(root)))
			if diff := cmp.Diff([]any{want, want[1]}, []any{got.Palette, got.Blocks[0].Data["blockState"]}); diff != "" || got.DataVersion != version {
				t.Errorf("version %d became %d: %s", version, got.DataVersion, diff)
			}
			root["palettes"] = nbt.List(root["palette"].(nbt.Value), root["palette"].(nbt.Value))
			delete(root, "palette")
			if diff := cmp.Diff([][]decoded{want, want}, decode(must(read(root))).Palettes); diff != "" {
				t.Errorf("version %d: %s", version, diff)
			}
		}
	})
}

func TestALibraryGivesTemplatesThatItsServerCanRead(t *testing.T) {
	captured := t.TempDir()
	if err := os.WriteFile(filepath.Join(captured, "new.nbt"), twoBlocks(5023, worldtest.V26_3).Compound().Encode(), 0o644); err != nil {
		t.Fatal(err)
	}
	worldtest.EachVersion(t, func(t *testing.T, server worldtest.Version) {
		entry, _ := OpenLibrary(Sources{Captured: captured, World: must(world.Open(server.New(t)))}).Find("new", KindTemplate)
		got, want := decode(must(entry.Placeable())), slabAndStone(server.Data)
		diff := cmp.Diff([]any{want, want[1]}, []any{got.Palette, got.Blocks[0].Data["blockState"]})
		if diff != "" || got.DataVersion != min(5023, server.Data) {
			t.Errorf("version %d: %s", got.DataVersion, diff)
		}
	})
}

func TestJigsawsAreResolvedInEachVersion(t *testing.T) {
	worldtest.EachVersion(t, func(t *testing.T, version worldtest.Version) {
		root := twoBlocks(version.Data, version)
		maps.Copy(root, tags{
			"palette": nbt.List(version.State(jigsaw), version.State(stone)),
			"blocks":  []tags{{"pos": ints(0, 0, 0), "state": 0, "nbt": tags{"final_state": topSlab}}, {"pos": ints(1, 0, 0), "state": 1}},
		})
		piece := must(read(root))
		piece.ResolveMarkers()
		if diff := cmp.Diff(slabAndStone(version.Data), decode(piece).Palette); diff != "" {
			t.Error(diff)
		}
	})
}

func TestATemplateOfAnUnknownFormIsRefused(t *testing.T) {
	root := twoBlocks(6000, worldtest.V26_3)
	root["palette"] = []tags{{"block": stone}, {"block": stone}}
	if _, err := read(root); !errors.Is(err, world.ErrNewer) || !strings.Contains(err.Error(), "6000") {
		t.Errorf("got %v", err)
	}
}
