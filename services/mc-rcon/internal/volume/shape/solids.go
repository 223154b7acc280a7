package shape

import (
	"cmp"
	"math"
	"slices"

	"github.com/waygate/waygate/services/mc-rcon/internal/volume"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

// solid returns the drawing of the positions in a box for which contains is true. If the step is
// hollow, only those that touch the outside get its block. contains is also asked about positions
// just past the box, and leaves a side open by including them.
func (p *planner) solid(s Step, box world.Box, contains func(world.Pos) bool) drawing {
	isHollow := s.Hollow || s.Inside != ""
	shell, inside := p.mix(s.Block), mix(nil)
	if isHollow && s.Inside != "keep" {
		inside = p.mix(cmp.Or(s.Inside, "air"))
	}
	onSurface := func(at world.Pos) bool {
		return slices.ContainsFunc(volume.Neighbours[:], func(step world.Pos) bool { return !contains(at.Add(step)) })
	}
	return drawing{box: box, draw: func(c *canvas) error {
		paintShell, paintInside := c.brush(shell), c.brush(inside)
		for at := range volume.Positions(box) {
			switch {
			case !contains(at):
			case isHollow && !onSurface(at):
				paintInside(at)
			default:
				paintShell(at)
			}
		}
		return nil
	}}
}

func (p *planner) single(s Step) (drawing, error) {
	s.From, s.To = s.At, s.At
	return p.box(s)
}

func (p *planner) box(s Step) (drawing, error) {
	return p.solid(s, s.corners(), s.corners().Contains), nil
}

// walls draws the four upright sides of a box. It leaves the inside alone unless told otherwise.
func (p *planner) walls(s Step) (drawing, error) {
	s.Inside = cmp.Or(s.Inside, "keep")
	return p.solid(s, s.corners(), world.Under(s.corners()).Contains), nil
}

// roundness returns how many blocks a round shape extends from its centre, and a test for the
// offsets within it. Half a block is added to the radius, or each side would end in a lone block.
func roundness(radius float64) (reach int, within func(world.Pos) bool) {
	limit := (radius + 0.5) * (radius + 0.5)
	return int(math.Ceil(radius+0.5)) - 1, func(offset world.Pos) bool { return float64(offset.DistanceSquared3D(world.Pos{})) < limit }
}

// sphere draws a sphere around At, or for a dome its upper half, which is open below.
func (p *planner) sphere(s Step) (drawing, error) {
	centre := s.start()
	reach, within := roundness(s.Radius)
	box := volume.Grow(world.Box{Min: centre, Max: centre}, reach)
	if s.Type == "dome" {
		box.Min.Y = centre.Y
	}
	return p.solid(s, box, func(at world.Pos) bool { return within(at.Sub(centre)) }), nil
}

// cylinder draws from the middle of one end at At, upwards or along the axis. A hollow one is a
// tube with open ends.
func (p *planner) cylinder(s Step) (drawing, error) {
	centre := s.start()
	along := func(p *world.Pos) *int {
		switch s.Axis {
		case "x":
			return &p.X
		case "z":
			return &p.Z
		}
		return &p.Y
	}
	reach, within := roundness(s.Radius)
	box := volume.Grow(world.Box{Min: centre, Max: centre}, reach)
	*along(&box.Min), *along(&box.Max) = *along(&centre), *along(&centre)+s.Height-1
	return p.solid(s, box, func(at world.Pos) bool {
		offset := at.Sub(centre)
		*along(&offset) = 0
		return within(offset)
	}), nil
}

// line draws one block for each step along its longest axis.
func (p *planner) line(s Step) (drawing, error) {
	blocks, from, span := p.mix(s.Block), s.From.pos(), s.To.pos().Sub(s.From.pos())
	size := s.corners().Size()
	steps := max(size.X, size.Y, size.Z) - 1
	return drawing{box: s.corners(), draw: func(c *canvas) error {
		paint := c.brush(blocks)
		for i := range steps + 1 {
			part := func(whole int) int { return int(math.Round(float64(whole*i) / float64(max(steps, 1)))) }
			paint(from.Add(world.Pos{X: part(span.X), Y: part(span.Y), Z: part(span.Z)}))
		}
		return nil
	}}, nil
}
