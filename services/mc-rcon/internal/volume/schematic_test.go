package volume

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	gomc "github.com/Tnze/go-mc/nbt"
	"github.com/google/go-cmp/cmp"

	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/services/mc-rcon/internal/volume/block"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/nbt"
)

func sharedSchematic(t *testing.T, name string) *Volume {
	return must(Read(bytes.NewReader(must(os.ReadFile(testenv.Shared(t, "minecraft/schematics/"+name))))))
}

// contents maps each position to its full state, with the id of its block entity.
func contents(v *Volume) map[world.Pos]string {
	all, names := map[world.Pos]string{}, PerState(v, block.Canonical)
	for b := range v.Blocks() {
		all[b.Pos] = strings.TrimSpace(names[v.IDAt(b.Pos)] + " " + b.Data.Get("id").Text())
	}
	return all
}

func TestRealSchematicsMatchTheirAnswers(t *testing.T) {
	type region struct {
		Size          [3]int `json:"size"`
		Palette       int    `json:"palette_size"`
		BlockEntities int    `json:"block_entity_count"`
		Entities      int    `json:"entity_count"`
	}
	paths := must(filepath.Glob(filepath.Join(testenv.Shared(t, "minecraft/schematics"), "*.expected.json")))
	if len(paths) < 5 {
		t.Fatalf("found %v", paths)
	}
	for _, path := range paths {
		var want struct {
			region
			DataVersion int            `json:"data_version"`
			Regions     []region       `json:"regions"`
			Counts      map[string]int `json:"block_counts"`
		}
		if err := json.Unmarshal(must(os.ReadFile(path)), &want); err != nil {
			t.Fatal(err)
		}
		if want.Regions != nil {
			want.region = want.Regions[0]
			for i, side := range want.Size {
				want.Size[i] = max(side, -side)
			}
		}
		v := sharedSchematic(t, strings.TrimSuffix(filepath.Base(path), ".expected.json"))
		withData := slices.Collect(v.BlocksWithData())
		got := region{[3]int{v.Size().X, v.Size().Y, v.Size().Z}, len(v.States()) - 1, len(withData), len(v.Entities)}
		if diff := cmp.Diff([]any{want.region, want.DataVersion, want.Counts}, []any{got, v.DataVersion, v.Counts()}); diff != "" {
			t.Errorf("%s: %s", path, diff)
		}
		// Counts would not show blocks in the wrong order, but block entities would then sit on other blocks.
		for _, b := range withData {
			if id := b.Data.Get("id").Text(); id != block.EntityID(b.State.Name) {
				t.Errorf("%s: %s has the block entity %q", path, b.State.Name, id)
			}
		}
	}
	if !maps.Equal(contents(sharedSchematic(t, "sponge-v2-cottage.schem")), contents(sharedSchematic(t, "sponge-v3.schem"))) {
		t.Error("the cottage differs between versions 2 and 3")
	}
}

// go-mc reads the written files here, so that Waygate's writers are not checked only by its readers.
func TestVolumesRoundTripThroughEachWrittenFormat(t *testing.T) {
	for _, name := range []string{"sponge-v2-house.schem", "litematic-v6-demo.litematic"} {
		v := sharedSchematic(t, name)
		for format, readBack := range map[string]func(*testing.T, []byte) (map[world.Pos]string, int){FormatTemplate: goMCTemplate, FormatSponge: goMCSponge} {
			file := must(v.Template())
			if format == FormatSponge {
				file = must(v.Sponge())
			}
			if got, entities := readBack(t, file); !maps.Equal(got, contents(v)) || entities != len(v.Entities) {
				t.Errorf("%s as %s has %d entities for go-mc: %s", name, format, entities, cmp.Diff(contents(v), got))
			}
			again := must(Read(bytes.NewReader(file)))
			if !maps.Equal(contents(again), contents(v)) || !cmp.Equal(details(again), details(v)) || again.DataVersion != v.DataVersion {
				t.Errorf("%s as %s: %s", name, format, cmp.Diff(details(v), details(again)))
			}
		}
	}
}

// details returns every tag of the block entities, and where the entities are.
func details(v *Volume) (all []any) {
	for b := range v.BlocksWithData() {
		var tags decoded
		if err := gomc.Unmarshal(b.Data.Compound().Encode(), &tags); err != nil {
			panic(err)
		}
		all = append(all, tags)
	}
	for _, entity := range v.Entities {
		all = append(all, entity.Exact, entity.Data.Get("id").Text())
	}
	return all
}

func goMCDecode(file []byte, into any) (root string) {
	return must(gomc.NewDecoder(must(gzip.NewReader(bytes.NewReader(file)))).Decode(into))
}

func goMCTemplate(_ *testing.T, data []byte) (map[world.Pos]string, int) {
	var file struct {
		Palette []struct {
			Name       string
			Properties map[string]string
		} `nbt:"palette"`
		Blocks []struct {
			Pos   []int32 `nbt:"pos"`
			State int32   `nbt:"state"`
			Data  struct {
				ID string `nbt:"id"`
			} `nbt:"nbt"`
		} `nbt:"blocks"`
		Entities []decoded `nbt:"entities"`
	}
	goMCDecode(data, &file)
	var names []string
	for _, entry := range file.Palette {
		state := world.State{Name: entry.Name}
		for key, value := range entry.Properties {
			state = block.With(state, key, value)
		}
		names = append(names, block.Canonical(state))
	}
	all := map[world.Pos]string{}
	for _, b := range file.Blocks {
		all[world.Pos{X: int(b.Pos[0]), Y: int(b.Pos[1]), Z: int(b.Pos[2])}] = strings.TrimSpace(names[b.State] + " " + b.Data.ID)
	}
	return all, len(file.Entities)
}

func goMCSponge(t *testing.T, data []byte) (map[world.Pos]string, int) {
	var file struct {
		Version, PaletteMax   int32
		Width, Height, Length int16
		Palette               map[string]int32
		BlockData             []byte
		BlockEntities         []struct {
			ID  string `nbt:"Id"`
			Pos []int32
		}
		Entities []decoded
	}
	if root := goMCDecode(data, &file); root != "Schematic" || file.Version != 2 || int(file.PaletteMax) != len(file.Palette) {
		t.Errorf("the root %q has version %d and PaletteMax %d", root, file.Version, file.PaletteMax)
	}
	names, all := map[uint64]string{}, map[world.Pos]string{}
	for name, index := range file.Palette {
		names[uint64(index)] = block.Canonical(block.Parse(name))
	}
	width, length := int(file.Width), int(file.Length)
	for i, rest := 0, bytes.NewReader(file.BlockData); rest.Len() > 0; i++ {
		all[world.Pos{X: i % width, Y: i / width / length, Z: i / width % length}] = names[must(binary.ReadUvarint(rest))]
	}
	for _, b := range file.BlockEntities {
		all[world.Pos{X: int(b.Pos[0]), Y: int(b.Pos[1]), Z: int(b.Pos[2])}] += " " + b.ID
	}
	return all, len(file.Entities)
}

// spongeOne is a chest beside stone, with a gap in its palette.
func spongeOne() tags {
	return tags{
		"Version": 1, "Width": nbt.Short(2), "Height": nbt.Short(1), "Length": nbt.Short(1),
		"Palette": tags{stone: 300, "minecraft:chest[facing=east]": 0}, "BlockData": nbt.ByteArray([]byte{0xac, 0x02, 0}),
		"TileEntities": []tags{{"Id": "minecraft:chest", "Pos": nbt.IntArray(1, 0, 0), "ContentVersion": 1, "Lock": "key"}},
	}
}

func TestSpongeVersionOne(t *testing.T) {
	v := must(read(spongeOne()))
	want := map[world.Pos]string{{}: stone, {X: 1}: "minecraft:chest[facing=east,type=single,waterlogged=false] minecraft:chest"}
	if diff := cmp.Diff([]any{want, []any{decoded{"id": "minecraft:chest", "Lock": "key"}}, 1631}, []any{contents(v), details(v), v.DataVersion}); diff != "" {
		t.Error(diff)
	}
}

func TestWorldEditsAbsoluteEntityPositionsAreMadeRelative(t *testing.T) {
	root := spongeOne()
	pig := func(x, y, z float64) tags {
		return tags{"Id": "minecraft:pig", "Pos": nbt.List(nbt.Double(x), nbt.Double(y), nbt.Double(z))}
	}
	maps.Copy(root, tags{"Version": 2, "Offset": nbt.IntArray(100, 64, -9), "Entities": []tags{pig(101.5, 64, -8.5), pig(1.5, 0, 0.5)}})
	got := must(read(root)).Entities
	if want := [3]float64{1.5, 0, 0.5}; len(got) != 2 || got[0].Exact != want || got[1].Exact != want {
		t.Errorf("got %+v", got)
	}
}

// twoRegions has stone at x 0, and a chest without an id and air at x 3 and 4, in a region of negative size.
func twoRegions() tags {
	region := func(x, width int, name string, blockEntities ...tags) tags {
		return tags{
			"Position": tags{"x": x, "y": 5, "z": 0}, "Size": tags{"x": width, "y": 1, "z": -1}, "TileEntities": blockEntities,
			"BlockStatePalette": []tags{{"Name": "minecraft:air"}, {"Name": name}}, "BlockStates": nbt.LongArray([]uint64{1}),
		}
	}
	return tags{"Version": 7, "MinecraftDataVersion": 3955, "Regions": tags{
		"a": region(-2, 1, stone), "b": region(2, -2, "minecraft:barrel", tags{"x": 0, "y": 0, "z": 0, "Lock": "key"}),
	}}
}

func TestLitematicRegionsAreJoinedAndLeaveTheGapAlone(t *testing.T) {
	want := map[world.Pos]string{{}: stone, {X: 3}: "minecraft:barrel[facing=north,open=false] minecraft:barrel", {X: 4}: "minecraft:air"}
	if diff := cmp.Diff(want, contents(must(read(twoRegions())))); diff != "" {
		t.Error(diff)
	}
}

func TestBadSchematicsAreRefused(t *testing.T) {
	with := func(root, change tags) tags {
		maps.Copy(root, change)
		return root
	}
	region := func(change tags) tags {
		return with(twoRegions(), tags{"Regions": tags{"a": with(twoRegions()["Regions"].(tags)["a"].(tags), change)}})
	}
	for want, root := range map[string]tags{
		"Sponge schematic of version 4":     with(spongeOne(), tags{"Version": 4}),
		"too little block data":             with(spongeOne(), tags{"Width": nbt.Short(3)}),
		"state 7, which is not":             with(spongeOne(), tags{"BlockData": nbt.ByteArray([]byte{7, 7})}),
		"65535×65535×1 is past the limit":   with(spongeOne(), tags{"Width": nbt.Short(-1), "Height": nbt.Short(-1)}),
		"more than 65536 entities":          with(spongeOne(), tags{"Entities": make([]tags, maxEntities+1)}),
		"\"a\", it has more than 65536":     region(tags{"Entities": make([]tags, maxEntities+1)}),
		"MCEdit":                            with(spongeOne(), tags{"Blocks": nbt.ByteArray([]byte{1, 1})}),
		"Litematica schematic of version 4": with(twoRegions(), tags{"Version": 4}),
		"state 3, which is not":             region(tags{"BlockStates": nbt.LongArray([]uint64{3})}),
		"\"a\", it has too little":          region(tags{"Size": tags{"x": 40, "y": 1, "z": 1}}),
		"is past the limit of 16777216":     region(tags{"Size": tags{"x": 1 << 30, "y": 1 << 30, "z": -1 << 30}}),
	} {
		if _, err := read(root); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
