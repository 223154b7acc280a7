package minecraft

import (
	_ "embed" // blockids.txt is built in.
	"slices"
	"strings"
)

// blockIDs names the blocks of 1.19 to 26.1, as PrismarineJS's minecraft-data (MIT licence) lists them.
//
//go:embed blockids.txt
var blockIDs string

// hasBlock reports whether the game knows a block. It does not tell versions apart.
func (g *Game) hasBlock(id string) bool {
	for name := range strings.FieldsSeq(blockIDs) {
		if vanilla, ok := strings.CutPrefix(id, "minecraft:"); ok && name == vanilla {
			return true
		}
	}
	return slices.Contains(g.ExtraBlocks, id)
}
