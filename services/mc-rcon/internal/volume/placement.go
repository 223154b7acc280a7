package volume

import (
	"slices"

	"github.com/waygate/waygate/services/mc-rcon/internal/volume/block"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

// The rotations and mirrors, as the place command spells them.
const (
	None               = "none"
	Clockwise90        = "clockwise_90"
	Half               = "180"
	Counterclockwise90 = "counterclockwise_90"
	LeftRight          = "left_right"
	FrontBack          = "front_back"
)

// Rotations has the rotation for each number of clockwise quarter turns.
var Rotations = [4]string{None, Clockwise90, Half, Counterclockwise90}

// A Placement mirrors a volume at 0, 0, 0, turns it around that position, and then moves that
// position to Origin. The place command does the same to a template. An empty Rotation or Mirror
// means None.
type Placement struct {
	Origin           world.Pos
	Rotation, Mirror string
}

// Pos returns where a position ends up.
func (p Placement) Pos(pos world.Pos) world.Pos {
	switch p.Mirror {
	case LeftRight:
		pos.Z = -pos.Z
	case FrontBack:
		pos.X = -pos.X
	}
	for range p.turns() {
		pos.X, pos.Z = -pos.Z, pos.X
	}
	return p.Origin.Add(pos)
}

// Box returns where a box ends up.
func (p Placement) Box(box world.Box) world.Box { return world.Between(p.Pos(box.Min), p.Pos(box.Max)) }

// State returns a block state as the placement mirrors and turns it.
func (p Placement) State(state world.State) world.State {
	switch p.Mirror {
	case LeftRight:
		state = block.FlipZ(state)
	case FrontBack:
		state = block.FlipX(state)
	}
	return block.Turn(state, p.turns())
}

// Inverse returns the placement that takes this one back.
func (p Placement) Inverse() Placement {
	back := Placement{Rotation: p.Rotation, Mirror: p.Mirror}
	// A mirror followed by a turn is a reflection, which is its own inverse.
	if p.Mirror != LeftRight && p.Mirror != FrontBack {
		back.Rotation = Rotations[-p.turns()&3]
	}
	back.Origin = world.Pos{}.Sub(back.Pos(p.Origin))
	return back
}

// turns returns the number of clockwise quarter turns.
func (p Placement) turns() int { return max(0, slices.Index(Rotations[:], p.Rotation)) }

// Apply returns a copy of a volume's blocks as they end up. It leaves the entities out.
func (p Placement) Apply(v *Volume) *Volume {
	placed := New(p.Box(v.Box), v.DataVersion)
	ids := PerState(v, func(state world.State) StateID { return placed.ID(p.State(state)) })
	for pos, id := range v.IDs() {
		placed.cells[placed.cell(p.Pos(pos))] = ids[id]
	}
	for cell, data := range v.data {
		placed.data[placed.cell(p.Pos(v.pos(cell)))] = data
	}
	return placed
}
