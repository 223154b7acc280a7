package minecraft

import (
	"cmp"
	_ "embed" // blockids.txt is built in.
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
)

// ErrNotLoaded is the game's answer about a block in a chunk that is not loaded.
var ErrNotLoaded = errors.New("That position is not loaded")

var errNoBlockEntity = errors.New("The target block is not a block entity")

// Block is a block with its state. A position without one holds air.
type Block struct {
	// ID includes the namespace, as in "minecraft:stone".
	ID string
	// State holds the block's properties, such as "facing": "north".
	State map[string]string
	// Data holds a block entity's tags as SNBT. It is nil for other blocks.
	Data map[string]string
}

// LoadedBlockPos takes a block's coordinates, and fails if its chunk is not loaded.
func (c *Call) LoadedBlockPos() (BlockPos, error) {
	pos, err := c.BlockPos()
	if err == nil && !c.Game.Loaded(pos.Chunk()) {
		err = ErrNotLoaded
	}
	return pos, err
}

func ifLoaded(c *Call) (bool, error) {
	if !c.Game.AtLeast("1.19.4") {
		return false, ErrSyntax
	}
	pos, err := c.BlockPos()
	return c.Game.Loaded(pos.Chunk()), err
}

func ifBlock(c *Call) (bool, error) {
	pos, posErr := c.buildPos()
	ahead := *c
	matches, err := c.filter()
	if block, _ := ahead.block(); err == nil && !c.Game.hasBlock(block.ID) {
		return false, fmt.Errorf("Unknown block type '%s'...%s<--[HERE]", block.ID, block.ID)
	}
	return matches(c.Game.blockAt(pos)), cmp.Or(err, posErr)
}

func mergeBlock(c *Call) error {
	pos, err := c.LoadedBlockPos()
	if err != nil {
		return err
	}
	data := c.Game.Blocks[pos].Data
	if data == nil {
		return errNoBlockEntity
	}
	tags, opened := strings.CutPrefix(c.Rest(), "{")
	tags, closed := strings.CutSuffix(tags, "}")
	if !opened || !closed {
		return ErrSyntax
	}
	before := maps.Clone(data)
	maps.Insert(data, pairs(tags, ":"))
	if maps.Equal(before, data) {
		return errors.New("Nothing changed. The specified properties already have these values")
	}
	return c.finish("Modified block data of %d, %d, %d", pos.X, pos.Y, pos.Z)
}

// compound returns tags as an SNBT compound, sorted by name.
func compound(tags map[string]string) string {
	var parts []string
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		parts = append(parts, key+": "+tags[key])
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

// blockIDs names the blocks of 1.19 to 26.1, as PrismarineJS's minecraft-data (MIT licence) lists them.
//
//go:embed blockids.txt
var blockIDs string

var vanillaBlocks = sync.OnceValue(func() []string { return strings.Fields(blockIDs) })

// hasBlock reports whether the game knows a block. It does not tell versions apart.
func (g *Game) hasBlock(id string) bool {
	name, isVanilla := strings.CutPrefix(id, "minecraft:")
	return isVanilla && slices.Contains(vanillaBlocks(), name) || slices.Contains(g.ExtraBlocks, id)
}
