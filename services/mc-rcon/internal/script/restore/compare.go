package restore

import (
	"iter"
	"slices"

	"github.com/waygate/waygate/services/mc-rcon/internal/volume"
	"github.com/waygate/waygate/services/mc-rcon/internal/volume/block"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/item"
)

// A verdict says how a block differs from what it was.
type verdict uint8

const (
	unchanged verdict = iota
	// natural is a change that the game makes by itself, such as growth and decay.
	natural
	// changed is any other.
	changed
)

// A comparison is the same box at two times. A position that either leaves unset is unchanged.
type comparison struct {
	then, now *volume.Volume
	verdicts  map[[2]volume.StateID]verdict
	// edited has the blocks whose id is the same, but whose text, patterns or the like have changed.
	edited map[world.Pos]bool
	// saplings are the positions at which a sapling has become a tree.
	saplings []world.Pos
}

func newComparison(then, now *volume.Volume) *comparison {
	c := &comparison{then: then, now: now, verdicts: map[[2]volume.StateID]verdict{}, edited: map[world.Pos]bool{}}
	for old := range then.BlocksWithData() {
		if current, set := now.At(old.Pos); set && current.State.Name == old.State.Name && wasEdited(old, current) {
			c.edited[old.Pos] = true
		}
	}
	if sapling := volume.PerState(then, isSapling); slices.Contains(sapling, true) {
		for p, id := range then.IDs() {
			if sapling[id] && isTrunk(c.stateNow(p)) {
				c.saplings = append(c.saplings, p)
			}
		}
	}
	return c
}

func (c *comparison) stateThen(p world.Pos) world.State { return c.then.States()[c.then.IDAt(p)] }
func (c *comparison) stateNow(p world.Pos) world.State  { return c.now.States()[c.now.IDAt(p)] }

// at returns the verdict on one position.
func (c *comparison) at(p world.Pos) verdict {
	ids := [2]volume.StateID{c.then.IDAt(p), c.now.IDAt(p)}
	if ids[0] == volume.Unset || ids[1] == volume.Unset {
		return unchanged
	}
	v, known := c.verdicts[ids]
	if !known {
		v = judge(c.stateThen(p), c.stateNow(p))
		c.verdicts[ids] = v
	}
	switch {
	case len(c.edited) > 0 && c.edited[p]:
		return changed
	case v == changed && c.grewInPlace(p):
		return natural
	}
	return v
}

// differences yields each position that is not unchanged, from the bottom up.
func (c *comparison) differences() iter.Seq2[world.Pos, verdict] {
	return func(yield func(world.Pos, verdict) bool) {
		for p := range c.then.IDs() {
			if v := c.at(p); v != unchanged && !yield(p, v) {
				return
			}
		}
	}
}

func judge(then, now world.State) verdict {
	switch {
	case block.Same(then, now) || then.IsAir() && now.IsAir():
		return unchanged
	case isNatural(then, now):
		return natural
	}
	return changed
}

// editedFields are the parts of a block entity that only a player changes. Most of the others are timers.
var editedFields = []string{"front_text", "back_text", "Text1", "Text2", "Text3", "Text4", "patterns", "Patterns", "profile", "SkullOwner", "Command"}

// wasEdited reports whether someone has changed a block entity, apart from its items. An upgrade
// of the game rewrites these fields, so between versions only a sign's words are compared.
func wasEdited(then, now volume.Block) bool {
	old, current := then.Data.Compound(), now.Data.Compound()
	if then.DataVersion != now.DataVersion {
		oldFront, oldBack := item.SignLines(old)
		front, back := item.SignLines(current)
		return !slices.Equal(oldFront, front) || !slices.Equal(oldBack, back)
	}
	return slices.ContainsFunc(editedFields, func(name string) bool { return !old.Get(name).Equal(current.Get(name)) })
}
