package restore

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/volume"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

// maxCompared caps the box around the differences that one call compares block by block.
const maxCompared = 1 << 23

// coverage says which chunks could not be compared. Results embed it.
type coverage struct {
	// SkippedChunks counts the chunks that are not generated in the snapshot, in the world, or in
	// both.
	SkippedChunks int `json:"skipped_chunks,omitempty"`
	world.Damage
	// vanished counts the skipped chunks that only the snapshot has.
	vanished int
}

func (c coverage) note() string {
	if c.vanished == 0 {
		return ""
	}
	return fmt.Sprintf("Chunks that the snapshot has are gone from the world (%d), and were skipped. Visit them, so that the game generates them, and try again.", c.vanished)
}

// A pair reads the same chunks from a snapshot and from a later state of the world.
type pair struct {
	then, now world.ChunkSource
	// dataVersion is the version whose block names both sides are converted to, so that a block that
	// the game renamed does not count as changed.
	dataVersion int
	coverage
	// newest is the highest data version of the snapshot's chunks so far.
	newest int
}

// pairWith returns a pair of the session's snapshot and some later terrain.
func (s *session) pairWith(ctx context.Context, later world.ChunkSource) *pair {
	return &pair{then: s.then.Chunks(ctx, s.now.ID, world.TerrainFolder), now: later, dataVersion: s.dataVersion}
}

// wholeChunk returns a chunk's box, with every height.
func wholeChunk(pos world.ChunkPos) world.Box { return pos.Box().WithHeights(world.MinY, world.MaxY) }

// versionDeepWorld is the data version of 1.18, which extended the overworld below y 0.
const versionDeepWorld = 2860

// isShallow reports whether a chunk is from before the world was extended downwards, and the
// server from after. The upgrade fills the land below y 0 and replaces the bedrock floor. Neither
// is a change, and restoring them would hollow out the world.
func (p *pair) isShallow(chunk *world.Chunk) bool {
	return chunk.DataVersion < versionDeepWorld && p.dataVersion >= versionDeepWorld
}

// knownPart returns the part of a box for which a chunk has blocks to compare, and false if there is
// none.
func (p *pair) knownPart(box world.Box, chunk *world.Chunk) (world.Box, bool) {
	part := wholeChunk(chunk.Pos).Intersection(box)
	if p.isShallow(chunk) {
		part.Min.Y = max(part.Min.Y, 0)
	}
	return part, part.Min.Y <= part.Max.Y
}

// survey reads a chunk from both sides, and returns the part of a box in which they may differ,
// without decoding single blocks. It adds a chunk that it cannot compare to the coverage.
func (p *pair) survey(ctx context.Context, box world.Box, pos world.ChunkPos) (then, now *world.Chunk, part world.Bounds, err error) {
	then, thenDamaged, thenErr := p.then.Chunk(pos)
	now, nowDamaged, nowErr := p.now.Chunk(pos)
	if err := cmp.Or(thenErr, nowErr, ctx.Err()); err != nil {
		return nil, nil, part, err
	}
	switch damaged := cmp.Or(thenDamaged, nowDamaged); {
	case damaged != nil:
		p.Add(*damaged)
	case !isGenerated(then) || !isGenerated(now):
		if p.SkippedChunks++; isGenerated(then) {
			p.vanished++
		}
	default:
		p.newest, p.dataVersion = max(p.newest, then.DataVersion), max(p.dataVersion, now.DataVersion)
		if within, known := p.knownPart(box, then); known {
			if part, err = differingPart(then, now, within); err != nil {
				p.Add(world.Damaged{ChunkPos: &pos, File: world.TerrainFolder, Problem: err.Error()})
			}
		}
	}
	return then, now, part, nil
}

func isGenerated(chunk *world.Chunk) bool { return chunk != nil && chunk.Finished() }

// differingPart returns the sections and block entities within a box that two chunks do not store alike.
func differingPart(then, now *world.Chunk, within world.Box) (part world.Bounds, err error) {
	add := func(low, high int) {
		if layers := within.WithHeights(low, high); layers.Overlaps(within) {
			part.Add(within.Intersection(layers))
		}
	}
	thenSections, thenErr := then.Sections()
	nowSections, nowErr := now.Sections()
	if err := cmp.Or(thenErr, nowErr); err != nil {
		return part, err
	}
	for _, sides := range [][2]world.Sections{{thenSections, nowSections}, {nowSections, thenSections}} {
		for _, section := range sides[0] {
			if !slices.ContainsFunc(sides[1], func(other world.Section) bool { return other.MinY == section.MinY && other.StoredAlike(&section) }) {
				add(section.MinY, section.MinY+15)
			}
		}
	}
	unmatched := map[world.Pos]world.BlockEntity{}
	for _, block := range then.BlockEntities() {
		unmatched[block.Pos] = block
	}
	for _, block := range now.BlockEntities() {
		if old, found := unmatched[block.Pos]; found && old.Data.Value().Equal(block.Data.Value()) {
			delete(unmatched, block.Pos)
		} else {
			unmatched[block.Pos] = block
		}
	}
	for pos := range unmatched {
		add(pos.Y, pos.Y)
	}
	return part, nil
}

// oneChunk is a source of a chunk that has been read already.
type oneChunk struct{ chunk *world.Chunk }

func (o oneChunk) Chunk(world.ChunkPos) (*world.Chunk, *world.Damaged, error) {
	return o.chunk, nil, nil
}

// blocksOf copies a chunk's part of a box. It returns nil if the chunk has no blocks there that can
// be read. Chunks are copied one by one, so that each block entity keeps its own chunk's data version.
func (p *pair) blocksOf(ctx context.Context, chunk *world.Chunk, box world.Box) *volume.Volume {
	within, known := p.knownPart(box, chunk)
	if !known {
		return nil
	}
	part, _, err := volume.Capture{Box: within}.FromChunks(ctx, oneChunk{chunk})
	if err != nil { // The survey reports the chunk as damaged.
		return nil
	}
	if !p.isShallow(chunk) {
		return part
	}
	const floorHeight = 5
	return part.Select(within, func(pos world.Pos, id volume.StateID) bool {
		return pos.Y >= floorHeight || part.States()[id].Name != "minecraft:bedrock"
	})
}

// join returns a box with the blocks of some parts, of which any may be nil.
func (p *pair) join(box world.Box, parts []*volume.Volume) *volume.Volume {
	blocks := volume.New(box, p.dataVersion)
	for _, part := range parts {
		if part != nil {
			blocks.Paste(part)
		}
	}
	return blocks
}

// compare returns how the two sides differ within a box. It reads each chunk once, and copies only
// the heights at which that chunk may differ.
func (p *pair) compare(ctx context.Context, box world.Box) (*comparison, error) {
	var differing world.Bounds
	var thenParts, nowParts []*volume.Volume
	fits := true
	for pos := range box.Chunks() {
		then, now, part, err := p.survey(ctx, box, pos)
		if err != nil {
			return nil, err
		} else if !part.Found {
			continue
		}
		differing.Add(part.Box)
		// Past the limit only the survey goes on, so that the error can say how far the differences spread.
		if fits = volume.CheckCells(differing.Size(), maxCompared) == nil; fits {
			thenParts, nowParts = append(thenParts, p.blocksOf(ctx, then, part.Box)), append(nowParts, p.blocksOf(ctx, now, part.Box))
		}
	}
	if size := differing.Size(); !fits {
		return nil, proto.Errorf(proto.TooLarge, "The differences spread over %d×%d×%d blocks, from y %d to %d, and one call compares %d. Give a smaller box, or y1 and y2.",
			size.X, size.Y, size.Z, differing.Min.Y, differing.Max.Y, maxCompared)
	}
	return newComparison(p.join(differing.Box, thenParts), p.join(differing.Box, nowParts)), ctx.Err()
}
