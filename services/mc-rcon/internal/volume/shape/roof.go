package shape

import (
	"cmp"
	"errors"
	"strings"

	"github.com/waygate/waygate/services/mc-rcon/internal/volume"
	"github.com/waygate/waygate/services/mc-rcon/internal/volume/block"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

// A roof covers the rectangle of some walls. Over the walls it is at their box's lowest y. It
// rises inwards by a block at each step, or by half a block if it is of slabs, and its overhang
// falls outwards in the same way.
type roof struct {
	walls world.Box
	style string
	// lowSide is where a shed roof is lowest. A gable roof is lowest there and opposite.
	lowSide string
	ofSlabs bool
}

// A slope describes one column of a roof.
type slope struct {
	// facing is the side towards which the roof rises, and is empty on a ridge.
	facing string
	// corner is the other side towards which it rises, where two slopes of a hip roof meet.
	corner string
	// slab is the type of slab in a roof of slabs.
	slab string
}

func (p *planner) roof(s Step) (drawing, error) {
	cover, gable := p.mix(s.Block), mix(nil)
	if s.Gable != "" {
		gable = p.mix(s.Gable)
	}
	if s.Axis == "y" {
		p.report(errors.New("the axis of a roof's ridge is x or z"))
	}
	r := newRoof(s)
	r.ofSlabs = len(cover) > 0 && block.EndsWith(cover[0].state.Name, "slab")
	footprint := volume.Grow(r.walls, *cmp.Or(s.Overhang, new(1))).WithHeights(r.walls.Min.Y, r.walls.Min.Y)
	// The roof is lowest and highest at its corners or in its middle.
	box, middle := footprint, world.Pos{X: (r.walls.Min.X + r.walls.Max.X) >> 1, Z: (r.walls.Min.Z + r.walls.Max.Z) >> 1}
	for _, column := range []world.Pos{footprint.Min, footprint.Max, middle} {
		y, _ := r.at(column)
		box.Min.Y, box.Max.Y = min(box.Min.Y, y), max(box.Max.Y, y)
	}

	return drawing{box: box, draw: func(c *canvas) error {
		brushes, paintGable := map[slope]func(world.Pos){}, c.brush(gable)
		for column := range volume.Positions(footprint) {
			y, form := r.at(column)
			if gable != nil && r.isOverWall(column) {
				for ; column.Y < y; column.Y++ {
					paintGable(column)
				}
				if form.slab == "top" { // A top slab would leave a gap above the gable.
					form.slab = "double"
				}
			}
			if brushes[form] == nil {
				brushes[form] = c.brush(cover.with(form.apply))
			}
			column.Y = y
			brushes[form](column)
		}
		return nil
	}}, nil
}

func newRoof(s Step) roof {
	r := roof{walls: s.corners(), style: cmp.Or(s.Style, "gable")}
	from, to, size := s.From.pos(), s.To.pos(), r.walls.Size()
	ridgeAlongZ := s.Axis == "z" || s.Axis == "" && size.Z > size.X
	switch {
	case ridgeAlongZ && from.X <= to.X:
		r.lowSide = "west"
	case ridgeAlongZ:
		r.lowSide = "east"
	case from.Z <= to.Z:
		r.lowSide = "north"
	default:
		r.lowSide = "south"
	}
	return r
}

func (r roof) isOverWall(column world.Pos) bool {
	low, high := column.Sub(r.walls.Min), r.walls.Max.Sub(column)
	return min(low.X, low.Z, high.X, high.Z) == 0
}

// at returns the height and the slope of the roof in a column.
func (r roof) at(column world.Pos) (y int, form slope) {
	low, high := column.Sub(r.walls.Min), r.walls.Max.Sub(column)
	inwards := [4]int{low.Z, high.X, high.Z, low.X} // This is the column's distance from each of block.Sides.
	var steps int
	var nearest []string
	for i, side := range block.Sides {
		slopes := r.style == "hip" || side == r.lowSide || r.style == "gable" && side == block.Turned(r.lowSide, 2)
		if slopes && (nearest == nil || inwards[i] < steps) {
			steps, nearest = inwards[i], []string{side}
		} else if slopes && inwards[i] == steps {
			nearest = append(nearest, side)
		}
	}
	if r.ofSlabs {
		return r.walls.Min.Y + steps>>1, slope{slab: [2]string{"bottom", "top"}[steps&1]}
	}
	switch facing := block.Turned(nearest[0], 2); {
	case len(nearest) == 1:
		form.facing = facing
	case len(nearest) == 2 && nearest[1] != facing:
		form.facing, form.corner = facing, block.Turned(nearest[1], 2)
	}
	return r.walls.Min.Y + steps, form
}

// apply returns a block of the roof as it must be in this column.
func (f slope) apply(state world.State) world.State {
	switch {
	case block.EndsWith(state.Name, "slab") && f.slab != "":
		return block.With(state, "type", f.slab)
	case !block.EndsWith(state.Name, "stairs"):
		return state
	// A ridge of stairs becomes slabs. All the game's own stairs have a matching slab.
	case f.facing == "" && strings.HasPrefix(state.Name, "minecraft:"):
		return world.State{Name: strings.TrimSuffix(state.Name, "stairs") + "slab"}
	case f.corner == block.Turned(f.facing, 1) && f.corner != "":
		state = block.With(state, "shape", "outer_right")
	case f.corner != "":
		state = block.With(state, "shape", "outer_left")
	}
	return block.With(state, "facing", cmp.Or(f.facing, "north"))
}
