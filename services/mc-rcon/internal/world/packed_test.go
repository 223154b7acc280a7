package world

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/waygate/waygate/services/mc-rcon/internal/world/nbt"
)

// Random bits include indexes outside the palette, as a damaged chunk may.
func TestEveryWayOfUnpackingAgrees(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, choices := range []int{1, 2, 11, 16, 17, 32, 33, 300, 4096} {
		for _, split := range []bool{false, true} {
			longs := make([]uint64, blocksPerSection)
			for i := range longs {
				longs[i] = random.Uint64()
			}
			section := Section{Palette: make([]State, choices), blocks: newPacked(nbt.LongArray(longs), choices, minBlockBits, split)}
			want := make([]int, choices)
			for pos, index := range section.Blocks(ChunkPos{X: -1, Z: 2}) {
				if want[index]++; index != section.Index(pos) || pos.Chunk() != (ChunkPos{X: -1, Z: 2}) {
					t.Fatalf("%d choices, split %t: %v has %d and %d", choices, split, pos, index, section.Index(pos))
				}
			}
			if got := section.Counts([]int{7}); !slices.Equal(got, want) {
				t.Errorf("%d choices, split %t: counted %v, want %v", choices, split, got, want)
			}
		}
	}
}
