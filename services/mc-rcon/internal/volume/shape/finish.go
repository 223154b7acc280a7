package shape

import (
	"slices"
	"strconv"

	"github.com/waygate/waygate/services/mc-rcon/internal/volume"
	"github.com/waygate/waygate/services/mc-rcon/internal/volume/block"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

// A pair describes a door, bed or tall plant, which is two blocks that differ in one property.
type pair struct {
	property, first, second string
	step                    world.Pos // step leads from the first block to the second.
}

// pairOf returns the pair of which a block is the first, or nil.
func pairOf(state world.State) *pair {
	switch {
	case block.Property(state, "half") == "lower" && !block.EndsWith(state.Name, "pitcher_crop"): // A young crop has no upper half.
		return &pair{"half", "lower", "upper", block.Offset("up")}
	case block.Property(state, "part") == "foot":
		return &pair{"part", "foot", "head", block.Offset(block.Property(state, "facing"))}
	}
	return nil
}

// completePairs adds the second block of each door, bed and tall plant, without which the game
// would break the first. If a step drew the same block twice, the two become one pair.
func (c *canvas) completePairs() {
	pairs := volume.PerState(c.blocks, pairOf)
	var seconds []volume.Block
	for p, id := range c.blocks.IDs() {
		if pairs[id] == nil {
			continue
		}
		state, half := c.blocks.States()[id], pairs[id]
		// If a step drew a run of the same block, every other one becomes a second half. This block is
		// one if an odd number of its kind come before it.
		before := 0
		for q := p.Sub(half.step); half.step != (world.Pos{}) && c.blocks.IDAt(q) == id; q = q.Sub(half.step) {
			before++
		}
		next := c.blocks.States()[c.blocks.IDAt(p.Add(half.step))]
		if before%2 == 0 && (next.Name != state.Name || block.Property(next, half.property) == half.first) {
			seconds = append(seconds, volume.Block{Pos: p.Add(half.step), State: block.With(state, half.property, half.second)})
		}
	}
	for _, second := range seconds {
		c.blocks.Set(second)
	}
}

// joinGroup returns the group of blocks that join each other, or "" for a block that joins none.
func joinGroup(id string) string {
	switch {
	case block.EndsWith(id, "nether_brick_fence"):
		return id
	case block.EndsWith(id, "fence"):
		return "fence"
	case block.EndsWith(id, "pane bars wall"):
		return "pane"
	}
	return ""
}

// connect joins fences, walls and panes to their neighbours, unless a step gave their sides. The game
// does the same as it places them, so this makes a preview match the build.
func (c *canvas) connect() {
	isLoose := volume.PerState(c.blocks, func(state world.State) bool {
		return joinGroup(state.Name) != "" && block.Property(state, "north") != "" &&
			!slices.ContainsFunc(block.Sides[:], func(side string) bool { return state.Properties.Get(side).Exists() })
	})
	type form struct {
		id    volume.StateID
		sides [4]bool
	}
	type contact struct {
		id, drawn, ground volume.StateID
		side              int
	}
	forms, contacts := map[form]volume.StateID{}, map[contact]bool{}
	for p, id := range c.blocks.IDs() {
		if !isLoose[id] {
			continue
		}
		state, f := c.blocks.States()[id], form{id: id}
		for i, side := range block.Sides {
			q := p.Add(block.Offset(side))
			key := contact{id, c.blocks.IDAt(q), c.Ground.IDAt(q), i}
			if _, known := contacts[key]; !known {
				contacts[key] = joins(state, c.stateAt(q), side)
			}
			f.sides[i] = contacts[key]
		}
		if forms[f] == volume.Unset {
			forms[f] = c.blocks.ID(withSides(state, f.sides))
		}
		c.blocks.SetID(p, forms[f])
	}
}

// joins reports whether a fence, wall or pane connects to its neighbour on a side.
func joins(state, neighbour world.State, side string) bool {
	facing := block.Property(neighbour, "facing")
	switch {
	case block.EndsWith(neighbour.Name, "fence_gate"):
		return block.EndsWith(state.Name, "fence wall") && facing != side && facing != block.Turned(side, 2)
	case block.EndsWith(neighbour.Name, "stairs"):
		return facing == block.Turned(side, 2)
	}
	return joinGroup(neighbour.Name) == joinGroup(state.Name) ||
		block.IsCube(neighbour) && !block.EndsWith(neighbour.Name, "leaves pumpkin melon jack_o_lantern shulker_box")
}

// withSides returns a fence, wall or pane that is joined on some of block.Sides.
func withSides(state world.State, sides [4]bool) world.State {
	isWall := block.EndsWith(state.Name, "wall")
	for i, side := range block.Sides {
		value := strconv.FormatBool(sides[i])
		if isWall {
			value = map[bool]string{false: "none", true: "low"}[sides[i]]
		}
		state = block.With(state, side, value)
	}
	if isStraight := sides[0] == sides[2] && sides[1] == sides[3] && (sides[0] || sides[1]); isWall && isStraight {
		state = block.With(state, "up", "false")
	}
	return state
}
