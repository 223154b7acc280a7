package minecraft

import (
	"cmp"
	"errors"
	"maps"
	"slices"
)

func clone(c *Call) error {
	here := c.Dimension
	fromErr := c.enter("from", here)
	a, aErr := c.buildPos()
	b, bErr := c.buildPos()
	toErr := c.enter("to", here)
	corner, cornerErr := c.buildPos()
	_ = c.Game.AtLeast("1.21.5") && c.take("strict")

	wanted, masked := func(Block) bool { return true }, true
	var filterErr error
	switch {
	case c.take("masked"):
		wanted = func(block Block) bool { return block.ID != air }
	case c.take("filtered"):
		wanted, filterErr = c.filter()
	default:
		masked = c.take("replace")
	}
	mode := "normal"
	if masked {
		mode = cmp.Or(c.Word(), mode)
	}
	if c.More() || !slices.Contains([]string{"normal", "force", "move"}, mode) {
		return ErrSyntax
	}
	if err := cmp.Or(filterErr, fromErr, toErr, aErr, bErr, cornerErr); err != nil {
		return err
	}

	from := between(a, b)
	moved := func(p BlockPos) BlockPos {
		return BlockPos{corner.Dimension, p.X - from.low.X + corner.X, p.Y - from.low.Y + corner.Y, p.Z - from.low.Z + corner.Z}
	}
	switch to := (box{corner, moved(from.high)}); {
	case mode == "normal" && from.overlaps(to):
		return errors.New("The source and destination areas cannot overlap")
	case from.volume() > maxFillBlocks:
		return tooMany(c.Game, "blocks", maxFillBlocks, from.volume())
	case !c.Game.allLoaded(from.low, from.high) || !c.Game.allLoaded(to.low, to.high):
		return ErrNotLoaded
	}
	copies := map[BlockPos]Block{}
	for pos := range from.positions {
		if block := c.Game.blockAt(pos); wanted(block) {
			block.Data = maps.Clone(block.Data)
			copies[moved(pos)] = block
			if mode == "move" {
				delete(c.Game.Blocks, pos)
			}
		}
	}
	if len(copies) == 0 {
		return errors.New("No blocks were cloned")
	}
	for pos, block := range copies {
		if pos.inWorld() {
			c.Game.set(pos, block)
		}
	}
	return c.finish("Successfully cloned %d block(s)", len(copies))
}

// enter takes clone's optional word "from" or "to" with its dimension, which then applies to later
// positions. If the word is absent, the argument otherwise is the dimension.
func (c *Call) enter(word, otherwise string) error {
	c.Dimension = otherwise
	if c.Game.AtLeast("1.19.4") && c.take(word) {
		return c.setDimension()
	}
	return nil
}
