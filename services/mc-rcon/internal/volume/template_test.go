package volume

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"

	gomc "github.com/Tnze/go-mc/nbt"
	"github.com/Tnze/go-mc/save"
	gomcregion "github.com/Tnze/go-mc/save/region"
	"github.com/google/go-cmp/cmp"

	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/nbt"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/worldtest"
)

type tags = worldtest.Tags

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func ints(x, y, z int) nbt.Value { return posTag(world.Pos{X: x, Y: y, Z: z}) }

func TestRealTemplatesMatchTheirAnswers(t *testing.T) {
	type answer struct {
		DataVersion int            `json:"data_version"`
		Size        [3]int         `json:"size"`
		Palette     int            `json:"palette_size"`
		Blocks      int            `json:"block_count"`
		WithData    int            `json:"blocks_with_nbt"`
		Entities    int            `json:"entity_count"`
		Counts      map[string]int `json:"block_counts"`
	}
	paths := must(filepath.Glob(filepath.Join(testenv.Shared(t, "minecraft/structures"), "*.nbt")))
	if len(paths) == 0 {
		t.Fatal("no templates")
	}
	for _, path := range paths {
		var want answer
		if err := json.Unmarshal(must(os.ReadFile(path+".expected.json")), &want); err != nil {
			t.Fatal(err)
		}
		template := must(Read(bytes.NewReader(must(os.ReadFile(path)))))
		size := template.Size()
		got := answer{template.DataVersion, [3]int{size.X, size.Y, size.Z}, len(template.States()) - 1, template.Count(), 0, len(template.Entities), map[string]int{}}
		for block := range template.Blocks() {
			got.Counts[block.State.Name]++
			if block.Data.Exists() {
				got.WithData++
			}
		}
		if diff := cmp.Diff(want, got); diff != "" || template.EmbeddedCommand() != "" {
			t.Errorf("%s carries %q: %s", path, template.EmbeddedCommand(), diff)
		}
	}
}

func TestARealHouseLosesItsJigsawsAndKeepsTheRest(t *testing.T) {
	house := must(Read(bytes.NewReader(must(os.ReadFile(testenv.Shared(t, "minecraft/structures/taiga_armorer_2.nbt"))))))
	finished := must(Read(bytes.NewReader(must(house.Template()))))
	finished.ResolveMarkers()
	finished = must(Read(bytes.NewReader(must(finished.Template()))))
	blocks := map[world.Pos]Block{}
	for block := range finished.Blocks() {
		blocks[block.Pos] = block
	}
	for block := range house.Blocks() {
		got, kept := blocks[block.Pos]
		if final := block.Data.Get("final_state").Text(); final != "" {
			if kept == (final == structureVoid) || kept && !strings.HasPrefix(final, got.State.Name) {
				t.Errorf("the jigsaw for %s became %q", final, got.State.Name)
			}
		} else if !cmp.Equal(block, got) {
			t.Errorf("%+v became %+v", block, got)
		}
	}
	if len(finished.Entities) != 2 {
		t.Errorf("%d entities", len(finished.Entities))
	}
}

// go-mc reads both the region and the captured file here, so none of Waygate's code checks itself.
func TestACaptureMatchesTheWorldBlockForBlock(t *testing.T) {
	dir := testenv.Shared(t, "minecraft/worlds/java-1.18.1-village")
	box := world.Between(world.Pos{X: 305, Y: -50, Z: -751}, world.Pos{X: 319, Y: 80, Z: -737})
	template, _, err := Capture{Box: box, Entities: true}.From(t.Context(), must(must(world.Open(dir)).Dimension("")))
	if err != nil {
		t.Fatal(err)
	}
	type state struct {
		Name       string
		Properties map[string]string
	}
	var got struct {
		DataVersion int
		Size        []int32 `nbt:"size"`
		Palette     []state `nbt:"palette"`
		Blocks      []struct {
			Pos   []int32        `nbt:"pos"`
			State int32          `nbt:"state"`
			Data  map[string]any `nbt:"nbt"`
		} `nbt:"blocks"`
		Entities []struct {
			Pos  []float64      `nbt:"pos"`
			Data map[string]any `nbt:"nbt"`
		} `nbt:"entities"`
	}
	must(gomc.NewDecoder(must(gzip.NewReader(bytes.NewReader(must(template.Template()))))).Decode(&got))

	file := must(gomcregion.Load(readOnly{bytes.NewReader(must(os.ReadFile(filepath.Join(dir, "region", "r.0.-2.mca"))))}))
	var chunk save.Chunk
	if err := chunk.Load(must(file.ReadSector(19, -47&31))); err != nil {
		t.Fatal(err)
	}
	data := map[world.Pos]map[string]any{}
	for _, raw := range chunk.BlockEntities {
		var fields map[string]any
		if err := raw.Unmarshal(&fields); err != nil {
			t.Fatal(err)
		}
		data[world.Pos{X: int(fields["x"].(int32)), Y: int(fields["y"].(int32)), Z: int(fields["z"].(int32))}] = fields
		for _, name := range []string{"x", "y", "z", "keepPacked"} {
			delete(fields, name)
		}
	}

	seen := map[world.Pos]bool{}
	for _, block := range got.Blocks {
		pos := box.Min.Add(world.Pos{X: int(block.Pos[0]), Y: int(block.Pos[1]), Z: int(block.Pos[2])})
		seen[pos] = box.Contains(pos)
		original := stateAt(chunk, pos)
		want := state{Name: original.Name}
		if original.Properties.Data != nil {
			_ = original.Properties.Unmarshal(&want.Properties)
		}
		if !reflect.DeepEqual(want, got.Palette[block.State]) || !reflect.DeepEqual(data[pos], block.Data) {
			t.Fatalf("at %v: got %v %v, want %v %v", pos, got.Palette[block.State], block.Data, want, data[pos])
		}
	}
	if len(seen) != 15*131*15 || len(data) != 6 || got.DataVersion != 2865 || !cmp.Equal(got.Size, []int32{15, 131, 15}) || len(got.Entities) == 0 {
		t.Errorf("%d blocks, version %d, size %v, %d entities", len(seen), got.DataVersion, got.Size, len(got.Entities))
	}
	for _, entity := range got.Entities {
		if entity.Pos[0] != entity.Data["Pos"].([]any)[0].(float64)-305 || entity.Data["UUID"] != nil {
			t.Errorf("entity: %v", entity)
		}
	}
}

type readOnly struct{ *bytes.Reader }

func (readOnly) Write([]byte) (int, error) { return 0, os.ErrPermission }

func stateAt(chunk save.Chunk, pos world.Pos) save.BlockState {
	states := chunk.Sections[pos.Y>>4-int(chunk.Sections[0].Y)].BlockStates
	if len(states.Palette) == 1 {
		return states.Palette[0]
	}
	perLong := (4096 + len(states.Data) - 1) / len(states.Data)
	i, width := (pos.Y&15)*256+(pos.Z&15)*16+pos.X&15, 64/perLong
	return states.Palette[states.Data[i/perLong]>>(i%perLong*width)&(1<<width-1)]
}

func oneBlock(data tags) tags {
	return tags{
		"size":    ints(1, 1, 1),
		"palette": []tags{{"Name": "minecraft:stone"}},
		"blocks":  []tags{{"pos": ints(0, 0, 0), "state": 0, "nbt": data}},
	}
}

func read(root tags) (*Volume, error) { return Read(bytes.NewReader(root.Compound().Encode())) }

func TestCommandCarriersAreFoundWhereverTheyAre(t *testing.T) {
	for name, data := range map[string]tags{
		"an item in a box in a chest": {"Items": []tags{{"components": tags{"minecraft:container": []tags{{"item": tags{"id": "minecraft:chain_command_block"}}}}}}},
		"a spawner":                   {"SpawnData": tags{"entity": tags{"Passengers": []tags{{"id": "command_block_minecart"}}}}},
		"an old minecart":             {"EntityId": "MinecartCommandBlock"},
		"a mod's block":               {"command": "op Alex"},
		"a sign":                      {"front_text": tags{"messages": []tags{{"click_event": tags{"action": "run_command"}}}}},
		"escaped JSON":                {"Text1": `{"clickEvent":{"action":"run\u005fcomm\u0061nd"}}`},
		"a jigsaw":                    {"final_state": "minecraft:command_block"},
		"a loading structure block":   {"mode": "LOAD", "name": "trap"},
	} {
		if must(read(oneBlock(data))).EmbeddedCommand() == "" {
			t.Errorf("missed %s", name)
		}
	}
	for name, data := range map[string]tags{
		"a zombie spawner": {"SpawnData": tags{"entity": tags{"id": "minecraft:zombie"}}},
		"a data marker":    {"mode": "DATA", "metadata": "chest"},
		"a plain sign":     {"Text1": `{"text":"At your command"}`},
	} {
		if what := must(read(oneBlock(data))).EmbeddedCommand(); what != "" {
			t.Errorf("%s is taken for %s", name, what)
		}
	}
	shipwreck := oneBlock(tags{})
	delete(shipwreck, "palette")
	variant := func(name string) nbt.Value { return nbt.List(world.State{Name: name}.Tag(0)) }
	shipwreck["palettes"] = nbt.List(variant("minecraft:stone"), variant("minecraft:command_block"))
	if must(read(shipwreck)).EmbeddedCommand() == "" {
		t.Error("missed a second palette")
	}
}

func TestBadTemplatesAreRefused(t *testing.T) {
	for want, change := range map[string]tags{
		"not a structure template": {"size": 3},
		"empty":                    {"size": ints(0, 1, 1)},
		"outside its own size":     {"blocks": []tags{{"pos": ints(0, 0, 1), "state": 0}}},
		"not in its palette":       {"blocks": []tags{{"pos": ints(0, 0, 0), "state": 1}}},
	} {
		root := oneBlock(tags{})
		maps.Copy(root, change)
		if _, err := read(root); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestATemplatePastTheLimitIsRefusedWithoutBeingHeld(t *testing.T) {
	zeros := make([]byte, nbt.MaxSize+1)
	files := fstest.MapFS{"packed.nbt": {Data: worldtest.Gzip(zeros)}, "plain.nbt": {Data: zeros}}
	for name := range files {
		var err error
		allocated := worldtest.Allocated(func() { _, err = Entry{files: files, path: name}.Read() })
		if !errors.Is(err, nbt.ErrTooLarge) || allocated > nbt.MaxSize/16 {
			t.Errorf("%s: %v, with %d bytes allocated", name, err, allocated)
		}
	}
}

func TestABundledJarPastTheLimitIsRefusedByItsSize(t *testing.T) {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	must(archive.CreateRaw(&zip.FileHeader{Name: "META-INF/versions/1/server.jar", UncompressedSize64: maxBundledJar + 1}))
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	bundler := must(zip.NewReader(bytes.NewReader(file.Bytes()), int64(file.Len())))
	if _, err := unbundle(bundler); err == nil || !strings.Contains(err.Error(), "larger than 256 MiB") {
		t.Errorf("got %v", err)
	}
}

func FuzzRead(f *testing.F) {
	jigsawPiece := oneBlock(tags{"final_state": "oak_stairs[facing=east]", "Text1": `\u005f`})
	jigsawPiece["palette"] = []tags{{"Name": jigsaw}}
	f.Add(jigsawPiece.Compound().Encode())
	f.Add(spongeOne().Compound().Encode())
	f.Add(twoRegions().Compound().Encode())
	f.Fuzz(func(t *testing.T, file []byte) {
		template, err := Read(bytes.NewReader(file))
		if err != nil {
			return
		}
		template.EmbeddedCommand()
		template.ResolveMarkers()
		count := 0
		for _, piece := range template.Pieces(2) {
			count += piece.Count()
		}
		if count != template.Count() {
			t.Errorf("the pieces have %d of %d blocks", count, template.Count())
		}
	})
}
