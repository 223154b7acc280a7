package isometric

import (
	"image"

	"github.com/waygate/waygate/services/mc-rcon/internal/volume"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

// These say how bright a face is, depending on what is above the space in front of it. Dark rooms make
// a gap in a wall stand out.
const (
	inTheOpen = 1.0
	underEave = 0.94
	inRecess  = 0.82
	indoors   = 0.52
)

const highlight rgb = 0xff2020

// A scene is a panel's volume, turned so that the viewer is in the southeast.
type scene struct {
	Panel
	blocks  *volume.Volume // It starts at 0, 0, 0.
	toWorld volume.Placement
	models  []model // models is indexed by StateID.
	// roof has the height of the highest block that casts shade in each column, x changing fastest.
	roof []int
	// height is the number of layers up to the highest that has anything to draw.
	height int
}

func newScene(panel Panel) *scene {
	turn := volume.Placement{Rotation: corners[panel.From].rotation}
	turn.Origin = world.Pos{}.Sub(turn.Box(panel.Volume.Box).Min)
	s := &scene{Panel: panel, blocks: turn.Apply(panel.Volume), toWorld: turn.Inverse()}
	s.models = volume.PerState(s.blocks, modelOf)
	size := s.blocks.Size()
	if panel.Cutaway {
		for p := range volume.Positions(world.Box{Min: world.Pos{X: (size.X + 1) / 2, Y: 1, Z: (size.Z + 1) / 2}, Max: s.blocks.Box.Max}) {
			s.blocks.SetID(p, volume.Unset)
		}
	}
	s.roof = make([]int, size.X*size.Z)
	for p, id := range s.blocks.IDs() {
		if m := &s.models[id]; m.shades {
			s.roof[p.Z*size.X+p.X], s.height = p.Y, p.Y+1
		} else if m.parts != nil || m.medium == inWater {
			s.height = p.Y + 1
		}
	}
	return s
}

// light returns how bright the faces are that look into a position.
func (s *scene) light(p world.Pos) float32 {
	last := s.blocks.Box.Max
	isOpen := func(x, z int) bool {
		return x < 0 || z < 0 || x > last.X || z > last.Z || p.Y >= s.roof[z*(last.X+1)+x]
	}
	switch {
	case isOpen(p.X, p.Z):
		return inTheOpen
	case isOpen(p.X+1, p.Z) || isOpen(p.X, p.Z+1):
		return underEave
	case isOpen(p.X+2, p.Z) || isOpen(p.X, p.Z+2) || s.Cutaway: // A cutaway is for looking inside.
		return inRecess
	}
	return indoors
}

// towards has the step from a block to the neighbour in front of each face.
var towards = [faces]world.Pos{top: {Y: 1}, left: {Z: 1}, right: {X: 1}}

// draw stamps every block that can be seen. origin is the pixel of the position 0, 0, 0.
func (s *scene) draw(c *canvas, origin image.Point, view projection) {
	sprites := make([]sprite, len(s.models))
	// The surface is lowered by whole pixels, so that neighbouring blocks of it leave no seam.
	surface, deep := view.render(waterParts(16-16*float32(view.rise/8)/float32(view.rise))), view.render(waterParts(16))
	for p, id := range s.blocks.IDs() {
		m := &s.models[id]
		if m.parts == nil && m.medium != inWater {
			continue
		}
		var front [faces]*model
		for face, step := range towards {
			front[face] = &s.models[s.blocks.IDAt(p.Add(step))]
		}
		if front[top].opaque && front[left].opaque && front[right].opaque {
			continue
		}
		at := stamp{pixel: origin.Add(view.pixel(p)), depth: float32(1 + p.X + p.Y + p.Z), inner: s.light(p)}
		at.highlighted = s.Highlight != nil && s.Highlight(s.toWorld.Pos(p))
		for face, step := range towards {
			// Nothing is drawn between two blocks of glass, or of water.
			if !front[face].opaque && (m.medium != inGlass || front[face].medium != inGlass) {
				at.outer[face] = s.light(p.Add(step))
			}
		}
		if sprites[id] == nil {
			sprites[id] = view.render(m.parts)
		}
		c.stamp(sprites[id], at)
		if m.medium != inWater {
			continue
		}
		for face := range towards {
			if front[face].medium == inWater {
				at.outer[face] = 0
			}
		}
		if front[top].medium != inWater {
			c.stamp(surface, at)
		} else if at.outer != [faces]float32{} {
			c.stamp(deep, at)
		}
	}
}

// A canvas is a picture that knows how near to the viewer each pixel is. Zero is the background.
type canvas struct {
	*image.RGBA
	depth []float32
}

// A stamp says where and how brightly to draw a sprite.
type stamp struct {
	pixel image.Point
	depth float32
	// outer is the light on the block's own three faces, and zero for one that is hidden. inner is
	// the light on everything within the block.
	outer       [faces]float32
	inner       float32
	highlighted bool
}

func (c *canvas) stamp(dots sprite, at stamp) {
	for _, d := range dots {
		light := at.inner
		if d.isOuter {
			light = at.outer[d.face]
		}
		if light == 0 {
			continue
		}
		colour := d.colour
		if at.highlighted {
			colour = colour.mix(highlight, 0.55)
		}
		i := c.PixOffset(at.pixel.X+int(d.x), at.pixel.Y+int(d.y))
		for channel, value := range colour.channels() {
			c.Pix[i+channel] = uint8(value*light*d.alpha + float32(c.Pix[i+channel])*(1-d.alpha))
		}
		if d.alpha > 0.5 {
			c.depth[i/4] = at.depth + d.depth
		}
	}
}

// outline darkens each pixel that lies well behind its neighbour. Without that, a roof and the
// ground behind it look like one surface.
func (c *canvas) outline(view projection) {
	const minHalf = 4 // At a smaller scale the lines would cover the blocks.
	if view.half < minHalf {
		return
	}
	width, gap := c.Rect.Dx(), 0.6+4/float32(view.half)
	for i := width; i < len(c.depth)-width; i++ {
		if nearest := max(c.depth[i-1], c.depth[i+1], c.depth[i-width], c.depth[i+width]); nearest-c.depth[i] > gap {
			for channel := range 3 {
				c.Pix[4*i+channel] = uint8(float32(c.Pix[4*i+channel]) * 0.55)
			}
		}
	}
}
