package search

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox/toolboxtest"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/worldtest"
)

func inspect(c *toolboxtest.Caller, box world.Box, cursor string) areaResult {
	return toolboxtest.Run[areaResult](c, "inspect_area", fmt.Sprintf(`{"x1":%d,"y1":%d,"z1":%d,"x2":%d,"y2":%d,"z2":%d,"cursor":%q}`,
		box.Max.X, box.Max.Y, box.Max.Z, box.Min.X, box.Min.Y, box.Min.Z, cursor))
}

func TestInspectAreaShowsWhatStandsInABox(t *testing.T) {
	t.Parallel()
	worldtest.EachVersion(t, func(t *testing.T, version worldtest.Version) {
		sword := withComponents("iron_sword", tags{"minecraft:damage": 50, "minecraft:enchantments": tags{"minecraft:sharpness": 5}})
		dir := version.New(t, worldtest.Full(0, 0).
			Block(0, 15, 0, "minecraft:stone").Block(1, 15, 0, "minecraft:stone").Block(0, 15, 1, "minecraft:sand").Block(2, 15, 0, "minecraft:dirt").
			Block(1, 15, 1, "minecraft:chest[facing=north,type=left]").
			BlockEntity(1, 15, 1, "minecraft:chest", tags{"Items": []tags{stackOf("diamond", 64), sword, stackOf("diamond", 6)}}))
		worldtest.PutEntities(t, version.Folder(dir, "entities"), world.ChunkPos{},
			tags{"id": "minecraft:cow", "Pos": position(0.5, 16, 0.5)}, tags{"id": "minecraft:cow", "Pos": position(0.5, 17, 0.5)})

		got := inspect(toolboxtest.New(t, dir), world.Box{Min: world.Pos{X: -1, Y: 15}, Max: world.Pos{X: 1, Y: 16, Z: 1}}, "")
		for _, part := range [][2]string{
			{asJSON(got.areaBlocks), `{"counts":{"minecraft:air":4,"minecraft:chest":1,"minecraft:sand":1,"minecraft:stone":2},"uncounted":4,` +
				`"legend":{".":"minecraft:air","?":"unknown","S":"minecraft:sand","c":"minecraft:chest","s":"minecraft:stone"},` +
				`"layers":[{"y":15,"rows":["?ss","?Sc"]},{"y":16,"rows":["?..","?.."]}]}`},
			{asJSON(got.Containers), `[{"id":"minecraft:chest","x":1,"y":15,"z":1,"items":[{"id":"minecraft:diamond","count":70,"name":"Diamond"},` +
				`{"id":"minecraft:iron_sword","count":1,"name":"Iron Sword","enchantments":["Sharpness V"],"durability":"200/250","damage":50}],"other_half":{"x":2,"y":15,"z":1}}]`},
			{asJSON(got.Entities), `[{"id":"minecraft:cow","x":0,"y":16,"z":0}]`},
		} {
			if part[0] != part[1] {
				t.Errorf("got %s\nwant %s", part[0], part[1])
			}
		}
		if !strings.Contains(got.Note, "not generated") || !strings.Contains(got.Note, "other_half is outside the box: 1") {
			t.Errorf("the note is %q", got.Note)
		}
	})
}

func TestAStorageRoomComesInPagesThatFit(t *testing.T) {
	t.Parallel()
	kinds := make([]tags, 27)
	for i := range kinds {
		kinds[i] = tags{"slot": i, "item": stackOf(fmt.Sprint("thing_", i), 64)}
	}
	chunk := worldtest.Full(0, 0)
	for y := range 12 {
		boxes := make([]tags, 5+22*(y/11)) // The last chest is too full to be shown whole.
		for i := range boxes {
			boxes[i] = withComponents("shulker_box", tags{"minecraft:container": kinds, "minecraft:custom_name": fmt.Sprint("Box ", i)})
		}
		chunk.BlockEntity(0, y, 0, "minecraft:chest", tags{"Items": boxes})
	}
	dir := worldtest.New(t, chunk)
	worldtest.PutDamaged(t, filepath.Join(dir, "region"), world.ChunkPos{X: 1})
	c := toolboxtest.New(t, dir)

	var all []areaContainer
	for cursor := ""; len(all) == 0 || cursor != ""; {
		page := inspect(c, world.Box{Max: world.Pos{X: 31, Y: 99, Z: 15}}, cursor)
		if size := len(asJSON(page)); size > wire.MaxResultBytes || page.ContainersTotal != 12 || page.DamagedTotal != 1 || page.Layers != nil || (page.Counts != nil) != (cursor == "") {
			t.Fatalf("%d bytes: %.500s", size, asJSON(page))
		}
		all, cursor = append(all, page.Containers...), page.NextCursor
	}
	if len(all) != 12 || len(all[0].Items[0].Contents) != 27 || len(all[11].Items) != 27 || !all[11].Items[0].ContentsOmitted {
		t.Errorf("%d containers, the last %.300s", len(all), asJSON(all[len(all)-1]))
	}
	c.Fails("inspect_area", `{"x1":0,"y1":0,"z1":0,"x2":512,"y2":0,"z2":0}`, proto.TooLarge, "512")
}
