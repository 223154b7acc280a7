// Package isometric draws volumes as seen from above one corner. Each block state has a model of
// a few boxes (model.go), painted with the map's colours and a simple pattern (material.go). The
// model is rendered once into a sprite (sprite.go), and the sprites are stamped from back to
// front (scene.go).
package isometric

import (
	"bytes"
	"cmp"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"

	"golang.org/x/image/font"
	"golang.org/x/image/font/basicfont"
	"golang.org/x/image/math/fixed"

	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/volume"
	"github.com/waygate/waygate/services/mc-rcon/internal/volume/block"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

// A Corner is where the viewer is. The empty Corner is Southeast.
type Corner string

// The corners that a volume can be seen from.
const (
	Southeast Corner = "southeast"
	Southwest Corner = "southwest"
	Northwest Corner = "northwest"
	Northeast Corner = "northeast"
)

// corners gives each corner the rotation that brings it to the southeast, and the side that the
// viewer has on the left.
var corners = map[Corner]struct{ rotation, left string }{
	Southeast: {volume.None, "south"},
	Southwest: {volume.Counterclockwise90, "west"},
	Northwest: {volume.Half, "north"},
	Northeast: {volume.Clockwise90, "east"},
}

// A Panel is one view of a volume. Positions that are unset are drawn like air.
type Panel struct {
	// Title is written above the view, before the name of the corner. It may be empty.
	Title  string
	Volume *volume.Volume
	From   Corner
	// Cutaway leaves out the quarter that is nearest to the viewer, except for its lowest layer.
	Cutaway bool
	// Highlight, if set, tints the blocks red for which it returns true.
	Highlight func(world.Pos) bool
}

// BothSides returns views of a volume from two opposite corners, which between them show all
// four walls.
func BothSides(v *volume.Volume) []Panel {
	return []Panel{{Volume: v, From: Southeast}, {Volume: v, From: Northwest}}
}

// These size a picture. It is about as large as a language model accepts without shrinking it. Only a
// volume that would need a scale below minScale makes it larger.
const (
	targetWidth, targetHeight = 1560, 1000
	minScale, maxScale        = 2, 24
	margin                    = 24
	minPanelWidth             = 420 // The labels need this much.
)

// maxPNG is the size past which a picture is drawn again at a smaller scale, so that it fits in a
// message of the hub.
const maxPNG = 600 << 10

var (
	background = color.RGBA{0xe9, 0xee, 0xf3, 0xff}
	ink        = color.RGBA{0x20, 0x28, 0x30, 0xff}
)

// These limit a volume that is drawn. At the smallest scale they keep a panel near 2,000 pixels a
// side.
const maxAcross, maxHeight = 1024, 512

// CheckSize fails if a volume of that size is too large to draw.
func CheckSize(size world.Pos) error {
	if size.X+size.Z > maxAcross || size.Y > maxHeight {
		return proto.Errorf(proto.TooLarge, "A box of %d×%d×%d is too large to draw: x and z together may span %d blocks, and y %d.", size.X, size.Y, size.Z, maxAcross, maxHeight)
	}
	return nil
}

// PNG draws one or more panels side by side, at one scale. Panels of the same box line up.
func PNG(panels ...Panel) ([]byte, error) {
	scenes, size := make([]*scene, len(panels)), world.Pos{X: 1, Y: 1, Z: 1}
	for i, panel := range panels {
		panel.From = cmp.Or(panel.From, Southeast)
		scenes[i] = newScene(panel)
		own := panel.Volume.Size()
		size = world.Pos{X: max(size.X, own.X), Y: max(size.Y, scenes[i].height), Z: max(size.Z, own.Z)}
	}
	across := size.X + size.Z
	scale := min((targetWidth/len(panels)-2*margin)/across, 4*(targetHeight-2*margin)/(2*across+5*size.Y))
	encoder := png.Encoder{CompressionLevel: png.BestSpeed} // Otherwise compressing takes longer than drawing.
	for scale = max(minScale, min(scale, maxScale)); ; scale = scale * 3 / 4 {
		var file bytes.Buffer
		err := encoder.Encode(&file, drawAll(scenes, size, newProjection(scale)))
		if err != nil || file.Len() <= maxPNG || scale <= minScale {
			return file.Bytes(), err
		}
	}
}

// drawAll draws each scene in a panel that has room for a volume of the given size.
func drawAll(scenes []*scene, size world.Pos, view projection) *image.RGBA {
	across := size.X + size.Z
	width, height := max(across*view.half+2*margin, minPanelWidth), across*view.half/2+size.Y*view.rise+2*margin
	picture := image.NewRGBA(image.Rect(0, 0, width*len(scenes), height))
	draw.Draw(picture, picture.Bounds(), image.NewUniform(background), image.Point{}, draw.Src)
	c := &canvas{RGBA: picture, depth: make([]float32, len(picture.Pix)/4)}
	for i, s := range scenes {
		own := s.blocks.Size()
		origin := image.Pt(i*width+width/2+(own.Z-own.X)*view.half/2, margin+size.Y*view.rise)
		s.draw(c, origin, view)
	}
	c.outline(view)
	for i, s := range scenes {
		draw.Draw(picture, image.Rect(i*width-1, 0, i*width, height), image.NewUniform(ink), image.Point{}, draw.Src)
		label(picture, image.Rect(i*width, 0, (i+1)*width, height), s.Panel)
	}
	return picture
}

// label writes a panel's title, and names the two sides that face the viewer.
func label(picture *image.RGBA, area image.Rectangle, panel Panel) {
	const inset = 8
	pen := font.Drawer{Dst: picture, Src: image.NewUniform(ink), Face: basicfont.Face7x13}
	write := func(x, y int, text string) {
		pen.Dot = fixed.P(x, y)
		pen.DrawString(text)
	}
	title := "From the " + string(panel.From)
	if panel.Title != "" {
		title = panel.Title + ", from the " + string(panel.From)
	}
	write(area.Min.X+inset, 2*inset, title)

	box := panel.Volume.Box
	sides := map[string]string{
		"north": fmt.Sprint("north side, z ", box.Min.Z), "south": fmt.Sprint("south side, z ", box.Max.Z),
		"west": fmt.Sprint("west side, x ", box.Min.X), "east": fmt.Sprint("east side, x ", box.Max.X),
	}
	left := corners[panel.From].left
	right := sides[block.Turned(left, -1)]
	write(area.Min.X+inset, area.Max.Y-inset, sides[left])
	write(area.Max.X-inset-pen.MeasureString(right).Ceil(), area.Max.Y-inset, right)
}
