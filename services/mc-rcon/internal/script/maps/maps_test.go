package maps

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"path/filepath"
	"testing"

	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox/toolboxtest"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/topdown"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/worldtest"
)

// mapCorner is where the map begins inside its frame.
var mapCorner = image.Pt(100, 28)

type drawn struct {
	mapResult
	picture image.Image
}

func render(t *testing.T, dir, args string) drawn {
	t.Helper()
	c := toolboxtest.New(t, dir)
	result := toolboxtest.Run[mapResult](c, "render_map", args)
	picture, err := png.Decode(bytes.NewReader(c.PNG))
	if err != nil {
		t.Fatal(err)
	}
	return drawn{result, picture}
}

func (d drawn) at(x, z int) color.RGBA {
	pixel := mapCorner.Add(image.Pt(int(float64(x-d.MinX)*d.PixelsPerBlock), int(float64(z-d.MinZ)*d.PixelsPerBlock)))
	return color.RGBAModel.Convert(d.picture.At(pixel.X, pixel.Y)).(color.RGBA)
}

func (d drawn) hue(x, z int) string {
	c := d.at(x, z)
	switch r, g, b := int(c.R), int(c.G), int(c.B); {
	case r > max(g, b)+30:
		return "red"
	case g > max(r, b)+30:
		return "green"
	case b > max(r, g)+30:
		return "blue"
	default:
		return "grey"
	}
}

func flat(chunk *worldtest.Chunk, y int, name string) *worldtest.Chunk {
	for i := range 256 {
		chunk.Block(chunk.Pos.X*16+i%16, y, chunk.Pos.Z*16+i/16, "minecraft:"+name)
	}
	return chunk
}

func TestNorthIsUpAndHillsCastShade(t *testing.T) {
	meadow := flat(worldtest.Full(0, 0), 64, "grass_block").Block(8, 70, 8, "minecraft:grass_block").Block(2, 65, 2, "minecraft:torch")
	dir := worldtest.New(t, meadow,
		flat(flat(worldtest.Full(0, -1), 62, "water"), 55, "sand"),
		flat(worldtest.Full(1, 0), 64, "red_wool"),
		flat(worldtest.Unfinished(-1, 0), 64, "grass_block"))
	worldtest.PutDamaged(t, filepath.Join(dir, "region"), world.ChunkPos{Z: 1})

	near := render(t, dir, `{"x":2,"z":2,"radius":24}`)
	for radius, d := range map[int]drawn{24: near, 700: render(t, dir, `{"x":2,"z":2,"radius":700}`)} {
		if got := fmt.Sprintln(d.hue(14, 14), d.hue(14, -14), d.hue(24, 14), d.hue(-14, 14)); got != "green blue red grey\n" {
			t.Errorf("radius %d: the meadow, north, east and west are %s", radius, got)
		}
		if *d.Center != (topdown.Top{Y: 64, Block: "minecraft:grass_block"}) || d.ChunksDrawn != 3 || d.DamagedTotal != 1 {
			t.Errorf("radius %d: %+v, centre %+v", radius, d.mapResult, d.Center)
		}
	}
	if lit, level, shaded := near.at(8, 8).G, near.at(12, 12).G, near.at(9, 8).G; lit <= level || level <= shaded {
		t.Errorf("lit %d, level %d, shaded %d", lit, level, shaded)
	}
}

func TestRoofsCanBeSeenUnder(t *testing.T) {
	chunk := flat(flat(flat(worldtest.Full(0, 0), 127, "bedrock"), 112, "netherrack"), 31, "lava")
	for y := 113; y < 127; y++ {
		flat(chunk, y, "netherrack")
	}
	dir := worldtest.New(t, chunk)
	worldtest.Put(t, filepath.Join(dir, "DIM-1", "region"), chunk.Pos, chunk.NBT())
	for args, y := range map[string]int{`"dimension":"the_nether"`: 31, `"dimension":"overworld"`: 127, `"max_y":100`: 31, `"max_y":120`: 120} {
		if got := toolboxtest.Run[mapResult](toolboxtest.New(t, dir), "render_map", `{"x":8,"z":8,"radius":8,`+args+`}`).Center; got.Y != y {
			t.Errorf("%s: the centre is %+v", args, got)
		}
	}
}

func TestTheLargestMapStaysSmall(t *testing.T) {
	d := render(t, worldtest.New(t), `{"x":-30000000,"z":30000000,"radius":2048}`)
	if size := d.picture.Bounds().Size(); size.X > 1200 || size.Y > 1200 || d.Note == "" || d.Center != nil {
		t.Errorf("size %v: %+v", size, d.mapResult)
	}
}

func TestRealWorlds(t *testing.T) {
	coast := render(t, testenv.Shared(t, "minecraft/worlds/java-1.19.4"), `{"x":96,"z":96,"radius":96}`)
	if coast.hue(90, 25) != "blue" || coast.hue(115, 60) != "green" || coast.Center.Biome != "minecraft:birch_forest" || coast.ChunksDrawn != 144 {
		t.Errorf("got %+v", coast.mapResult)
	}
	old := toolboxtest.New(t, testenv.Shared(t, "minecraft/worlds/java-1.8.9"))
	old.Fails("render_map", `{"x":-256,"z":256,"radius":256}`, proto.Failed, "1.13")
}
