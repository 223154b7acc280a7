package shape

import (
	"maps"
	"slices"
	"strings"

	"github.com/waygate/waygate/services/mc-rcon/internal/volume"
	"github.com/waygate/waygate/services/mc-rcon/internal/volume/block"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

// replace swaps the matching blocks in a box. Where the old and the new block have the same
// properties, as two kinds of stairs do, the new one keeps those that the step leaves out.
func (p *planner) replace(s Step) (drawing, error) {
	blocks := p.mix(s.Block)
	return drawing{box: s.corners(), draw: func(c *canvas) error {
		back := c.at.Inverse()
		brushes := map[[2]volume.StateID]func(world.Pos){}
		for offset := range volume.Positions(s.corners()) {
			at := c.at.Pos(offset)
			if !c.mayReplace(at) {
				continue
			}
			key := [2]volume.StateID{c.blocks.IDAt(at), c.Ground.IDAt(at)}
			if brushes[key] == nil {
				old := back.State(c.stateAt(at))
				brushes[key] = c.brush(blocks.with(func(state world.State) world.State { return inherit(state, old) }))
			}
			brushes[key](offset)
		}
		return nil
	}}, nil
}

// inherit gives a state the properties of another block that has the same ones.
func inherit(state, old world.State) world.State {
	own, others := block.Properties(state), block.Properties(old)
	keys := slices.Sorted(maps.Keys(own))
	if !slices.Equal(keys, slices.Sorted(maps.Keys(others))) {
		return state
	}
	for _, key := range keys {
		if own[key] == others[key] || state.Properties.Get(key).Exists() {
			continue
		}
		// An inherited value must be valid for the new block. Wheat and beetroots, for example, both
		// have an age, but not with the same values.
		inherited := block.With(state, key, others[key])
		if _, err := block.Check(inherited, 0); err == nil {
			state = inherited
		}
	}
	return state
}

// copy repeats a box as it is after the earlier steps, block entities included.
func (p *planner) copy(s Step) (drawing, error) {
	source := s.corners()
	if err := volume.CheckSize(source.Size()); err != nil {
		return drawing{}, err
	}
	return pasting(s, source, func(c *canvas) (*volume.Volume, error) {
		box := c.at.Box(source)
		land, err := c.Read(box)
		if err != nil {
			return nil, err
		}
		copied := volume.New(box, c.DataVersion)
		copied.Paste(land)
		copied.Paste(c.blocks)
		return c.at.Inverse().Apply(copied), nil
	}), nil
}

func (p *planner) template(s Step) (drawing, error) {
	template := p.templates[s.Template]
	if template == nil {
		var err error
		if template, err = p.Template(s.Template); err != nil {
			return drawing{}, err
		}
		p.templates[s.Template] = template
		// A mod's blocks are checked, because the game would place air for one that it lacks.
		for _, name := range slices.Sorted(maps.Keys(template.Counts())) {
			if !strings.HasPrefix(name, "minecraft:") {
				p.checkedMix(name)
			}
		}
	}
	p.plan.Entities += len(template.Entities)
	return pasting(s, template.Box, func(*canvas) (*volume.Volume, error) { return template, nil }), nil
}

// pasting returns the drawing that mirrors and turns the blocks of a box, and puts the lowest
// corner of the result at the step's At.
func pasting(s Step, source world.Box, read func(*canvas) (*volume.Volume, error)) drawing {
	turn := volume.Placement{Rotation: s.Rotation, Mirror: s.Mirror}
	turn.Origin = s.start().Sub(turn.Box(source).Min)
	return drawing{box: turn.Box(source), draw: func(c *canvas) error {
		blocks, err := read(c)
		if err != nil {
			return err
		}
		placed := c.at.Apply(turn.Apply(blocks))
		isAir := volume.PerState(placed, world.State.IsAir)
		c.blocks.Paste(placed.Select(placed.Box, func(p world.Pos, id volume.StateID) bool { return c.mayReplace(p) && (!s.SkipAir || !isAir[id]) }))
		return nil
	}}
}
