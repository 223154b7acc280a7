package topdown

import (
	"fmt"
	"image"
	"image/draw"
	"strconv"

	"golang.org/x/image/font"
	"golang.org/x/image/font/inconsolata"
	"golang.org/x/image/math/fixed"

	"github.com/waygate/waygate/internal/decimal"
)

// Measures of the frame, in pixels.
const (
	marginLeft   = 100 // This fits the label "z -30000000".
	marginTop    = 28
	marginRight  = 44
	marginBottom = 40
	letterWidth  = 8
	tickLength   = 6

	paper RGB = 0xf4f1ea
	ink   RGB = 0x1c1c1c
)

// A frame is a picture with room for labels around the map, so that they hide none of it.
type frame struct {
	*image.RGBA
	inner image.Rectangle
}

// newFrame makes room for a map of a width in pixels, and for its key.
func newFrame(side, keyEntries int) frame {
	inner := image.Rect(0, 0, side, side).Add(image.Pt(marginLeft, marginTop))
	f := frame{image.NewRGBA(image.Rect(0, 0, inner.Max.X+marginRight, inner.Max.Y+marginBottom+keyHeight(keyEntries, side))), inner}
	f.fill(f.Bounds(), paper)
	return f
}

// annotate draws the coordinates, the scale, the north arrow and the centre mark.
func (f frame) annotate(m *Map) {
	spacing := roundSpacing(m.Box.Size().X)
	for x := m.Box.Min.X; x <= m.Box.Max.X; x++ {
		if at, label := f.pixelOf(m, x, 0).X, "x "+strconv.Itoa(x); x%spacing == 0 {
			f.fill(image.Rect(at, marginTop-tickLength, at+1, marginTop), ink)
			f.write(at-len(label)*letterWidth/2, marginTop-tickLength-4, label)
		}
	}
	for z := m.Box.Min.Z; z <= m.Box.Max.Z; z++ {
		if at, label := f.pixelOf(m, 0, z).Y, "z "+strconv.Itoa(z); z%spacing == 0 {
			f.fill(image.Rect(marginLeft-tickLength, at, marginLeft, at+1), ink)
			f.write(marginLeft-tickLength-2-len(label)*letterWidth, at+5, label)
		}
	}

	bar := image.Rect(0, 0, spacing*m.zoom()/m.Step, 6).Add(image.Pt(marginLeft, f.inner.Max.Y+16))
	f.fill(bar, ink)
	f.write(bar.Max.X+letterWidth, bar.Max.Y+2, fmt.Sprintf("%d blocks     + is x %d, z %d", spacing, m.view.X, m.view.Z))

	f.northArrow(image.Pt(f.inner.Max.X+marginRight/2, marginTop+24))
	f.cross(f.pixelOf(m, m.view.X, m.view.Z))
}

// pixelOf returns where the middle of a column of blocks is in the picture.
func (f frame) pixelOf(m *Map, x, z int) image.Point {
	offset := func(blocks int) int { return blocks*m.zoom()/m.Step + m.zoom()/2 }
	return f.inner.Min.Add(image.Pt(offset(x-m.Box.Min.X), offset(z-m.Box.Min.Z)))
}

// roundSpacing returns a round number of blocks that gives at most eight ticks.
func roundSpacing(blocks int) int { return int(decimal.Step(max(1, float64(blocks)/8))) }

func (f frame) northArrow(tip image.Point) {
	const head = 16
	f.write(tip.X-letterWidth/2, tip.Y-6, "N")
	for row := range head {
		f.fill(image.Rect(-row/2, row, row/2+1, row+1).Add(tip), ink)
	}
	f.fill(image.Rect(-1, head, 2, 3*head).Add(tip), ink)
}

// cross marks the centre. It is open in the middle, so that the block there still shows.
func (f frame) cross(center image.Point) {
	var arms []image.Rectangle
	for _, from := range []int{-12, 6} {
		arms = append(arms, image.Rect(from, -1, from+7, 2).Add(center), image.Rect(-1, from, 2, from+7).Add(center))
	}
	for _, arm := range arms {
		f.fill(arm.Inset(-1), white)
	}
	for _, arm := range arms {
		f.fill(arm, 0xe01818)
	}
}

func (f frame) write(x, baseline int, text string) {
	pen := font.Drawer{Dst: f.RGBA, Src: image.NewUniform(ink.rgba()), Face: inconsolata.Bold8x16, Dot: fixed.P(x, baseline)}
	pen.DrawString(text)
}

func (f frame) fill(area image.Rectangle, colour RGB) {
	draw.Draw(f.RGBA, area, image.NewUniform(colour.rgba()), image.Point{}, draw.Src)
}
