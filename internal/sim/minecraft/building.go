package minecraft

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

const (
	air           = "minecraft:air"
	maxFillBlocks = 32768
)

var errOutOfWorld = errors.New("That position is out of this world!")

func fill(c *Call) error {
	a, aErr := c.buildPos()
	b, bErr := c.buildPos()
	block, blockErr := c.block()
	wanted, mode, modeErr := c.fillMode()
	if err := cmp.Or(blockErr, modeErr, aErr, bErr); err != nil {
		return err
	}
	area := between(a, b)
	if area.volume() > maxFillBlocks {
		return tooMany(c.Game, "blocks", maxFillBlocks, area.volume())
	}
	count := 0
	for pos := range area.positions {
		inside, placed := !area.onSurface(pos), block
		if !wanted(c.Game.blockAt(pos)) || inside && mode == "outline" {
			continue
		}
		if inside && mode == "hollow" {
			placed = Block{ID: air}
		}
		if c.Game.put(pos, placed, mode) {
			count++
		}
	}
	if count == 0 {
		return errors.New("No blocks were filled")
	}
	return c.finish("Successfully filled %d block(s)", count)
}

// fillMode takes the filter and the mode after fill's block. A mode may follow a filter only
// from 1.21.5.
func (c *Call) fillMode() (wanted func(Block) bool, mode string, err error) {
	wanted = func(Block) bool { return true }
	modes := []string{"", "outline", "hollow", "destroy"}
	recent := c.Game.AtLeast("1.21.5")
	if recent {
		modes = append(modes, "strict")
	}
	switch {
	case c.take("keep"):
		return func(block Block) bool { return block.ID == air }, "", c.End()
	case c.take("replace") && c.More():
		if wanted, err = c.filter(); err != nil || !recent {
			return wanted, "", cmp.Or(err, c.End())
		}
	}
	if mode = c.Rest(); !slices.Contains(modes, mode) {
		err = ErrSyntax
	}
	return wanted, mode, err
}

func setblock(c *Call) error {
	pos, posErr := c.buildPos()
	block, blockErr := c.block()
	mode := c.Rest()
	if !slices.Contains([]string{"", "replace", "keep", "destroy"}, mode) && (mode != "strict" || !c.Game.AtLeast("1.21.5")) {
		return ErrSyntax
	}
	if err := cmp.Or(blockErr, posErr); err != nil {
		return err
	}
	if mode == "keep" && c.Game.blockAt(pos).ID != air || !c.Game.put(pos, block, mode) {
		return errors.New("Could not set the block")
	}
	return c.finish("Changed the block at %d, %d, %d", pos.X, pos.Y, pos.Z)
}

// box is the blocks between two corners of one dimension, both included.
type box struct{ low, high BlockPos }

func between(a, b BlockPos) box {
	return box{BlockPos{a.Dimension, min(a.X, b.X), min(a.Y, b.Y), min(a.Z, b.Z)}, BlockPos{a.Dimension, max(a.X, b.X), max(a.Y, b.Y), max(a.Z, b.Z)}}
}

func (b box) volume() int {
	return (b.high.X - b.low.X + 1) * (b.high.Y - b.low.Y + 1) * (b.high.Z - b.low.Z + 1)
}

func (b box) onSurface(p BlockPos) bool {
	return p.X == b.low.X || p.X == b.high.X || p.Y == b.low.Y || p.Y == b.high.Y || p.Z == b.low.Z || p.Z == b.high.Z
}

func (b box) overlaps(o box) bool {
	return b.low.Dimension == o.low.Dimension && b.low.X <= o.high.X && o.low.X <= b.high.X &&
		b.low.Y <= o.high.Y && o.low.Y <= b.high.Y && b.low.Z <= o.high.Z && o.low.Z <= b.high.Z
}

func (b box) positions(yield func(BlockPos) bool) {
	for pos := b.low; pos.Y <= b.high.Y; pos.Y++ {
		for pos.Z = b.low.Z; pos.Z <= b.high.Z; pos.Z++ {
			for pos.X = b.low.X; pos.X <= b.high.X; pos.X++ {
				if !yield(pos) {
					return
				}
			}
		}
	}
}

// take takes the next argument if it is that word.
func (c *Call) take(word string) bool {
	ahead := *c
	if ahead.Word() != word {
		return false
	}
	*c = ahead
	return true
}

// buildPos takes the coordinates of a block that is loaded and within the world's height.
func (c *Call) buildPos() (BlockPos, error) {
	pos, err := c.LoadedBlockPos()
	if err == nil && !pos.inWorld() {
		err = errOutOfWorld
	}
	return pos, err
}

func (p BlockPos) inWorld() bool {
	if p.Dimension == Overworld {
		return p.Y >= -64 && p.Y < 320
	}
	return p.Y >= 0 && p.Y < 256
}

// block takes an id with an optional state and optional block entity data.
func (c *Call) block() (Block, error) {
	text, tags, hasData := strings.Cut(c.Word(), "{")
	id, states, _ := strings.Cut(strings.TrimSuffix(text, "]"), "[")
	block := Block{ID: namespaced(id)}
	if hasData {
		block.Data = map[string]string{"id": strconv.Quote(block.ID)}
		maps.Insert(block.Data, pairs(strings.TrimSuffix(tags, "}"), ":"))
	}
	if states != "" {
		block.State = maps.Collect(pairs(states, "="))
	}
	if id == "" || !resourceID.MatchString(block.ID) {
		return block, ErrSyntax
	}
	return block, nil
}

// filter takes a block, and returns a test for blocks that have its id and the properties that
// it names.
func (c *Call) filter() (func(Block) bool, error) {
	want, err := c.block()
	if want.Data != nil {
		err = ErrSyntax // Matching a block entity's data is not simulated.
	}
	return func(block Block) bool {
		for key, value := range want.State {
			if block.State[key] != value {
				return false
			}
		}
		return block.ID == want.ID
	}, err
}

func (g *Game) blockAt(pos BlockPos) Block {
	block := g.Blocks[pos]
	block.ID = cmp.Or(block.ID, air)
	return block
}

// put places a block for fill or setblock, and reports whether the game counts that as a
// change. From 1.21.5 a container that is placed over one of its own kind keeps the contents.
// Before that it is emptied, even though the command then fails.
func (g *Game) put(pos BlockPos, block Block, mode string) bool {
	destroyed := mode == "destroy" && g.set(pos, Block{ID: air})
	block.Data = maps.Clone(block.Data)
	if before := g.blockAt(pos); before.ID == block.ID && block.Data == nil && g.AtLeast("1.21.5") {
		block.Data = before.Data
	}
	return g.set(pos, block) || destroyed
}

// set stores a block, and reports whether its kind or state changed.
func (g *Game) set(pos BlockPos, block Block) bool {
	before, existed := g.Blocks[pos]
	if block.ID == air {
		delete(g.Blocks, pos)
		return existed
	}
	g.Blocks[pos] = block
	return before.ID != block.ID || !maps.Equal(before.State, block.State)
}

// tooMany returns the game's error for an area that is past a limit.
func tooMany(g *Game, what string, limit, count int) error {
	return fmt.Errorf("Too many %s in the specified area (maximum %d, %s %d)", what, limit, g.changedIn("26.1", "specified", "but specified"), count)
}
