package index

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/waygate/waygate/services/mc-rcon/internal/world"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/region"
)

// keptCounts is how many queries' partial counts are stored for each region.
const keptCounts = 8

// A BlockQuery selects blocks in finished chunks.
type BlockQuery struct {
	world.Scan
	// Matches reports whether blocks of a name are wanted. Key must be the same only for
	// queries whose Matches agree.
	Matches func(name string) bool
	Key     string
	// MinY and MaxY are the lowest and the highest height wanted.
	MinY, MaxY int
}

// Blocks is the outcome of a BlockQuery.
type Blocks struct {
	Coverage
	Total int
	// Candidates has every chunk that holds any of the blocks.
	Candidates []Candidates
	// Names has every name of a block in the regions that touch the area.
	Names map[string]bool
}

// In yields the blocks of a chunk that the query selects, with their names.
func (q BlockQuery) In(chunk world.ChunkPos, sections world.Sections) iter.Seq2[world.Pos, string] {
	return func(yield func(world.Pos, string) bool) {
		covered := q.Area.Covers(chunk.Box())
		for i := range sections {
			section := &sections[i]
			if section.MinY > q.MaxY || section.MinY+15 < q.MinY {
				continue
			}
			wanted := make([]bool, len(section.Palette))
			for entry, state := range section.Palette {
				wanted[entry] = q.Matches(state.Name)
			}
			if !slices.Contains(wanted, true) {
				continue
			}
			for pos, entry := range section.Blocks(chunk) {
				if wanted[entry] && pos.Y >= q.MinY && pos.Y <= q.MaxY && (covered || q.Area.Contains(pos)) && !yield(pos, section.Palette[entry].Name) {
					return
				}
			}
		}
	}
}

// Blocks counts the blocks that a query selects, and finds the chunks that hold them.
//
// Summaries have counts and no positions. So a chunk is read from its file if the edge of the
// area or of the heights may run between its blocks, and the count is stored for the next time.
func (x *Index) Blocks(ctx context.Context, dimension *world.Dimension, q BlockQuery) (_ Blocks, err error) {
	c := &blockCounter{BlockQuery: q, found: Blocks{Names: map[string]bool{}}, hash: xxhash.Sum64(fmt.Appendf(nil, "%q %v %d %d", q.Key, q.Area, q.MinY, q.MaxY))}
	c.walk = &walk[[]blockTotal]{view: blocksView, scan: q.Scan, needsBlocks: true, alsoLoad: c.countKey}
	c.walk.visit = func(p part[[]blockTotal]) error { return c.visit(ctx, p) }
	c.found.Coverage, err = c.walk.run(ctx, x, dimension, world.TerrainFolder)
	return c.found, err
}

// blockCounter is the state of one BlockQuery.
type blockCounter struct {
	BlockQuery
	hash  uint64
	walk  *walk[[]blockTotal]
	found Blocks
}

// A partialCount is a query's count in a region of which it selects only a part.
type partialCount struct {
	State fileState
	Query uint64
	Count int
	Slots slotSet
}

func (c *blockCounter) countKey(pos world.RegionPos) string {
	return pos.File(fmt.Sprint("count-", c.hash%keptCounts))
}

// overlaps reports whether the query wants any of the blocks, as far as their name and heights show.
func (c *blockCounter) overlaps(blocks blockCount) bool {
	return blocks.MinY <= c.MaxY && blocks.MaxY >= c.MinY && c.Matches(blocks.Name)
}

// covers reports whether the query is sure to select all the blocks, which lie on the map within box.
func (c *blockCounter) covers(blocks blockCount, box world.Box) bool {
	return blocks.MinY >= c.MinY && blocks.MaxY <= c.MaxY && c.Area.Covers(box)
}

func (c *blockCounter) visit(ctx context.Context, p part[[]blockTotal]) error {
	var blocks blockCount
	var slots slotSet
	for _, total := range p.Data {
		c.found.Names[total.Blocks.Name] = true
		if c.overlaps(total.Blocks) {
			blocks.add(total.Blocks)
			slots.addAll(total.Slots)
		}
	}
	if blocks.Count > 0 && !c.covers(blocks, p.region.Box()) {
		partial, err := c.countPart(ctx, p, slots)
		if err != nil {
			return err
		}
		blocks.Count, slots = partial.Count, partial.Slots
	}
	if blocks.Count > 0 {
		c.found.Total += blocks.Count
		c.found.Candidates = append(c.found.Candidates, Candidates{p.region, max(blocks.MinY, c.MinY), min(blocks.MaxY, c.MaxY), slots, c.Area})
	}
	return nil
}

// countPart counts the selected blocks in some chunks of a region.
func (c *blockCounter) countPart(ctx context.Context, p part[[]blockTotal], slots slotSet) (partialCount, error) {
	folder := c.walk.folder
	var stored partialCount
	if folder.codec.decode(p.also, &stored) && stored.Query == c.hash && stored.State.matches(p.State) {
		return stored, nil
	}
	var known [region.Slots]*chunkSummary
	for _, chunk := range c.summariesOf(p) {
		known[chunk.Slot] = chunk
	}
	partial := partialCount{State: p.State, Query: c.hash}
	damaged := c.walk.coverage.Damage.DamagedTotal
	for pos := range slots.chunks(p.region, c.Area) {
		count, err := c.countChunk(pos, known[pos.Slot()])
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return partial, err
		}
		if count > 0 {
			partial.Count += count
			partial.Slots.add(pos.Slot())
		}
	}
	if folder.index != nil && p.State.Settled && c.walk.coverage.Damage.DamagedTotal == damaged {
		folder.unsaved[c.countKey(p.region)] = folder.codec.encode(partial)
	}
	return partial, nil
}

// summariesOf returns the summaries of a part's chunks, or nil if they are not at hand.
func (c *blockCounter) summariesOf(p part[[]blockTotal]) []*chunkSummary {
	if p.summary != nil {
		return p.summary.chunks
	}
	if chunks, state := c.walk.folder.storedChunks(p.region); state.matches(p.State) {
		return chunks
	}
	return nil
}

// countChunk counts the selected blocks in a chunk, from its summary if that is enough. summary may be nil.
func (c *blockCounter) countChunk(pos world.ChunkPos, summary *chunkSummary) (int, error) {
	if summary != nil {
		var blocks blockCount
		for _, kind := range summary.blocks {
			if c.overlaps(kind) {
				blocks.add(kind)
			}
		}
		if blocks.Count == 0 || c.covers(blocks, pos.Box()) {
			return blocks.Count, nil
		}
	}
	chunk, err := c.walk.coverage.Damage.ReadChunk(c.walk.reader, pos)
	if chunk == nil {
		return 0, err
	}
	sections, err := chunk.AllSections()
	if err != nil {
		c.walk.coverage.Damage.Add(world.DamagedChunk(world.TerrainFolder, pos, err))
	}
	count := 0
	for range c.In(pos, sections) {
		count++
	}
	return count, nil
}
