package search

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

// The index says which chunks hold a block or a biome, and not where in them. To fill a page, a
// search reads those chunks nearest first, and skips the ones that cannot improve it.

// sortByDistance sorts things by how near to the page's centre their boxes come.
func sortByDistance[T, E any](p *page[T], things []E, boxOf func(E) world.Box) []E {
	slices.SortStableFunc(things, func(a, b E) int {
		return cmp.Compare(p.distance(boxOf(a).Nearest(p.center)), p.distance(boxOf(b).Nearest(p.center)))
	})
	return things
}

// A candidateReader reads the chunks that the index has pointed to.
type candidateReader struct {
	*world.ChunkReader
	damage *world.Damage
}

// read returns a chunk and its blocks, which are nil before 1.13. The chunk is nil if it has been
// deleted or damaged since the index saw it.
func (r candidateReader) read(ctx context.Context, pos world.ChunkPos) (*world.Chunk, world.Sections, error) {
	chunk, err := r.damage.ReadChunk(r, pos)
	if err := cmp.Or(err, ctx.Err()); err != nil || chunk == nil {
		return nil, nil, err
	}
	sections, err := chunk.AllSections()
	if err != nil && !errors.Is(err, world.ErrNumericBlocks) {
		r.damage.Add(world.DamagedChunk(world.TerrainFolder, pos, err))
		chunk = nil
	}
	return chunk, sections, nil
}
