package isometric

import (
	"image"
	"image/color"
	"testing"

	"github.com/waygate/waygate/services/mc-rcon/internal/volume"
	"github.com/waygate/waygate/services/mc-rcon/internal/volume/block"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

func render(panel Panel) *image.RGBA {
	return drawAll([]*scene{newScene(panel)}, panel.Volume.Size(), newProjection(12))
}

// count returns how many pixels pass a test that may compare them with another picture's.
func count(a, b *image.RGBA, test func(a, b color.RGBA) bool) (n int) {
	for y := range a.Rect.Dy() {
		for x := range a.Rect.Dx() {
			if test(a.RGBAAt(x, y), b.RGBAAt(x, y)) {
				n++
			}
		}
	}
	return n
}

func differs(a, b color.RGBA) bool { return a != b }
func isRed(c, _ color.RGBA) bool   { return int(c.R) > int(c.G)+40 && int(c.R) > int(c.B)+40 }

// row returns blocks in a row from west to east.
func row(texts ...string) *volume.Volume {
	v := volume.New(world.Box{Max: world.Pos{X: len(texts) - 1}}, 0)
	for x, text := range texts {
		v.Set(volume.Block{Pos: world.Pos{X: x}, State: block.Parse(text)})
	}
	return v
}

func TestEachShapeLooksLikeNoOther(t *testing.T) {
	texts := []string{
		"air", "oak_planks", "oak_slab", "oak_slab[type=top]", "oak_stairs", "oak_stairs[facing=east]", "oak_stairs[half=top,facing=west]",
		"oak_stairs[shape=outer_left]", "oak_fence", "oak_fence[east=true]", "oak_fence_gate", "oak_door", "oak_door[half=upper]",
		"oak_door[open=true]", "oak_trapdoor", "glass", "glass_pane[east=true,west=true]", "water", "oak_slab[waterlogged=true]", "torch",
	}
	seen := map[string]string{}
	for _, text := range texts {
		pixels := string(render(Panel{Volume: row(text), From: Southeast}).Pix)
		if other, taken := seen[pixels]; taken {
			t.Errorf("%s looks like %s", text, other)
		}
		seen[pixels] = text
	}
}

func TestGlassAndWaterShowWhatIsBehindThem(t *testing.T) {
	behind := func(front string) int {
		return count(render(Panel{Volume: row("red_wool", front), From: Southeast}), render(Panel{Volume: row("lime_wool", front), From: Southeast}), differs)
	}
	for _, front := range []string{"glass", "water"} {
		if got, hidden := behind(front), behind("stone"); got < hidden*5/4 {
			t.Errorf("%d pixels show with %s in front, and %d with stone", got, front, hidden)
		}
	}
}

// hut is a closed box of sandstone, with red wool on the floor in its middle.
func hut() *volume.Volume {
	v := volume.New(world.Box{Min: world.Pos{X: 10, Y: 60, Z: -8}, Max: world.Pos{X: 16, Y: 64, Z: -2}}, 0)
	for p := range volume.Positions(v.Box) {
		if !volume.Grow(v.Box, -1).Contains(p) {
			v.Set(volume.Block{Pos: p, State: block.Parse("sandstone")})
		}
	}
	v.Set(volume.Block{Pos: world.Pos{X: 13, Y: 61, Z: -5}, State: block.Parse("red_wool")})
	return v
}

func TestAMissingWallIsADarkGapFromTheCornersThatFaceIt(t *testing.T) {
	broken := hut()
	for p := range volume.Positions(world.Between(world.Pos{X: 16, Y: 61, Z: -7}, world.Pos{X: 16, Y: 63, Z: -3})) {
		broken.SetID(p, volume.Unset)
	}
	muchDarker := func(now, before color.RGBA) bool { return int(now.G) < int(before.G)*4/5 }
	for from, facesEast := range map[Corner]bool{Southeast: true, Northeast: true, Southwest: false, Northwest: false} {
		const wallPixels = 15 * 12 * 15
		if dark := count(render(Panel{Volume: broken, From: from}), render(Panel{Volume: hut(), From: from}), muchDarker); facesEast != (dark > wallPixels/4) {
			t.Errorf("from the %s, %d of the wall's %d pixels are dark", from, dark, wallPixels)
		}
	}
}

func TestACutawayShowsTheInsideAndAHighlightItsBlocks(t *testing.T) {
	reds := func(panel Panel) int {
		panel.Volume = hut()
		picture := render(panel)
		return count(picture, picture, isRed)
	}
	roofCorner := func(p world.Pos) bool { return p == world.Pos{X: 10, Y: 64, Z: -2} }
	if closed, highlighted := reds(Panel{From: Southwest}), reds(Panel{From: Southwest, Highlight: roofCorner}); closed != 0 || highlighted < 400 {
		t.Errorf("%d red pixels, and %d with the nearest corner highlighted", closed, highlighted)
	}
	for from := range corners {
		if reds(Panel{From: from, Cutaway: true}) == 0 {
			t.Errorf("the cutaway from the %s hides the middle", from)
		}
	}
}
