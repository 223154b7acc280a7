package topdown

import (
	"image"
	"math"
)

const (
	// targetPixels is the width that a map aims for. It is about the most that a language model
	// accepts without shrinking the picture.
	targetPixels = 1025

	black RGB = 0x000000
	white RGB = 0xffffff
)

// zoom returns how many pixels wide one cell is.
func (m *Map) zoom() int { return max(1, targetPixels/m.side) }

// PixelsPerBlock returns the scale of the picture.
func (m *Map) PixelsPerBlock() float64 { return float64(m.zoom()) / float64(m.Step) }

// Draw returns the map, north up, in a frame that shows coordinates, scale and north.
func (m *Map) Draw() *image.RGBA {
	zoom := m.zoom()
	key := m.key()
	f := newFrame(m.side*zoom, len(key))
	for row := range m.side {
		for col := range m.side {
			corner := f.inner.Min.Add(image.Pt(col, row).Mul(zoom))
			colour := m.colourAt(col, row).rgba()
			for y := range zoom {
				for x := range zoom {
					f.SetRGBA(corner.X+x, corner.Y+y, colour)
				}
			}
		}
	}
	f.annotate(m)
	f.drawMarks(m)
	f.drawKey(key)
	return f.RGBA
}

func (m *Map) colourAt(col, row int) RGB {
	c := m.cells[row*m.side+col]
	switch {
	case c.kind == unknown:
		const squarePixels = 8
		square := max(1, squarePixels/m.zoom())
		return [2]RGB{0x2b2b30, 0x36363c}[(col/square+row/square)%2]
	case c.biome > 0: // A little shade shows the hills, and keeps the colour close to the key's.
		c.colour = m.biomes[c.biome-1].colour
		if c.depth > 0 || c.kind != ground {
			return c.colour
		}
		return c.colour.Blend(m.shade(c, col, row), 0.3)
	case c.kind == void:
		return 0x0c0a14
	case c.kind == rock:
		return 0x2e1a1a
	case c.isOre: // Neither shade nor water may change a colour that the key names.
		return c.colour
	case c.depth > 0:
		depth := float64(c.depth)
		sea := shallowWater.Blend(deepWater, min(1, depth/36))
		return m.shade(c, col, row).Blend(sea, min(0.9, 0.55+depth/25))
	default:
		return m.shade(c, col, row)
	}
}

// shade returns a cell's colour as if lit from the north-west, so that slopes show.
func (m *Map) shade(c cell, col, row int) RGB {
	rise := 0.0
	for _, neighbour := range []image.Point{{col - 1, row}, {col, row - 1}} {
		if min(neighbour.X, neighbour.Y) < 0 {
			continue
		}
		if n := m.cells[neighbour.Y*m.side+neighbour.X]; n.kind == ground {
			rise += float64(c.y-n.y) / float64(m.Step)
		}
	}
	light := math.Tanh(rise / 3)
	if light > 0 {
		return c.colour.Blend(white, 0.22*light)
	}
	return c.colour.Blend(black, -0.42*light)
}
