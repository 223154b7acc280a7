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

// openPair returns a pair of the session's snapshot and the present world, and a function that closes
// it.
func (s *session) openPair(ctx context.Context) (*pair, func()) {
	now := s.now.ChunkReader()
	return &pair{then: s.then.Chunks(ctx, s.now.ID, world.TerrainFolder), now: now, dataVersion: s.dataVersion}, now.Close
}

// wholeChunk returns a chunk's box, with every height.
func wholeChunk(pos world.ChunkPos) world.Box {
	whole := pos.Box()
	whole.Min.Y, whole.Max.Y = minY, maxY
	return whole
}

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
	part := intersection(wholeChunk(chunk.Pos), box)
	if p.isShallow(chunk) {
		part.Min.Y = max(part.Min.Y, 0)
	}
	return part, part.Min.Y <= part.Max.Y
}

// intersection returns the blocks that two overlapping boxes share.
func intersection(a, b world.Box) world.Box {
	return world.Box{Min: a.Nearest(b.Min), Max: a.Nearest(b.Max)}
}

// bounds is the smallest box around what has been added to it.
type bounds struct {
	world.Box
	found bool
}

func (b *bounds) add(box world.Box) {
	if b.found {
		box = b.Box.Union(box)
	}
	b.Box, b.found = box, true
}

func (b *bounds) addPos(p world.Pos) { b.add(world.Box{Min: p, Max: p}) }

// survey finds where in a box the two sides may differ, without decoding single blocks. It
// returns the chunks in which they may, and adds those that it cannot compare to the coverage.
func (p *pair) survey(ctx context.Context, box world.Box) (differing bounds, chunks []world.ChunkPos, err error) {
	for pos := range box.Chunks() {
		then, thenDamaged, thenErr := p.then.Chunk(pos)
		now, nowDamaged, nowErr := p.now.Chunk(pos)
		if err := cmp.Or(thenErr, nowErr, ctx.Err()); err != nil {
			return bounds{}, nil, err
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
			within, known := p.knownPart(box, then)
			if !known {
				continue
			}
			if part, err := differingPart(then, now, within); err != nil {
				p.Add(world.Damaged{ChunkPos: &pos, File: world.TerrainFolder, Problem: err.Error()})
			} else if part.found {
				differing.add(part.Box)
				chunks = append(chunks, pos)
			}
		}
	}
	return differing, chunks, nil
}

func isGenerated(chunk *world.Chunk) bool { return chunk != nil && chunk.Finished() }

// differingPart returns the sections and block entities within a box that two chunks do not store alike.
func differingPart(then, now *world.Chunk, within world.Box) (part bounds, err error) {
	add := func(low, high int) {
		if layers := (world.Box{Min: world.Pos{X: within.Min.X, Y: low, Z: within.Min.Z}, Max: world.Pos{X: within.Max.X, Y: high, Z: within.Max.Z}}); layers.Overlaps(within) {
			part.add(intersection(within, layers))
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

// readBlocks copies some chunks' part of a box, and leaves unset what it cannot read. It copies
// them one by one, so that each block entity keeps the data version of its own chunk.
func (p *pair) readBlocks(ctx context.Context, source world.ChunkSource, box world.Box, chunks []world.ChunkPos) (*volume.Volume, error) {
	blocks := volume.New(box, p.dataVersion)
	for _, pos := range chunks {
		chunk, _, err := source.Chunk(pos)
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		if !isGenerated(chunk) {
			continue
		}
		within, known := p.knownPart(box, chunk)
		if !known {
			continue
		}
		part, _, err := volume.Capture{Box: within}.FromChunks(ctx, oneChunk{chunk})
		if err != nil { // The survey reports the chunk as damaged.
			continue
		}
		if p.isShallow(chunk) {
			part = withoutBedrockFloor(part)
		}
		blocks.Paste(part)
	}
	return blocks, ctx.Err()
}

func withoutBedrockFloor(blocks *volume.Volume) *volume.Volume {
	const floorHeight = 5
	return blocks.Select(blocks.Box, func(p world.Pos, id volume.StateID) bool {
		return p.Y >= floorHeight || blocks.States()[id].Name != "minecraft:bedrock"
	})
}

// compare returns how the two sides differ within a box.
func (p *pair) compare(ctx context.Context, box world.Box) (*comparison, error) {
	differing, chunks, err := p.survey(ctx, box)
	if err != nil {
		return nil, err
	}
	if size := differing.Size(); volume.CheckCells(size, maxCompared) != nil {
		return nil, proto.Errorf(proto.TooLarge, "The differences spread over %d×%d×%d blocks, from y %d to %d, and one call compares %d. Give a smaller box, or y1 and y2.",
			size.X, size.Y, size.Z, differing.Min.Y, differing.Max.Y, maxCompared)
	}
	then, err := p.readBlocks(ctx, p.then, differing.Box, chunks)
	if err != nil {
		return nil, err
	}
	now, err := p.readBlocks(ctx, p.now, differing.Box, chunks)
	if err != nil {
		return nil, err
	}
	return newComparison(then, now), nil
}
