package minecraft

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
)

const (
	maxForceChunks = 256
	worldBorder    = 30_000_000
)

// chunk takes a block's x and z.
func (c *Call) chunk() (ChunkPos, error) {
	x, xErr := strconv.ParseInt(c.Word(), 10, 32)
	z, zErr := strconv.ParseInt(c.Word(), 10, 32)
	if xErr != nil || zErr != nil {
		return ChunkPos{}, ErrSyntax
	}
	if min(x, z) < -worldBorder || max(x, z) >= worldBorder {
		return ChunkPos{}, errOutOfWorld
	}
	return BlockPos{c.Dimension, int(x), 0, int(z)}.Chunk(), nil
}

// force marks or unmarks a chunk or a rectangle of chunks. It returns the game's words for
// those that changed, or "".
func force(c *Call, marked bool) (changed string, err error) {
	from, err := c.chunk()
	to := from
	if err == nil && c.More() {
		to, err = c.chunk()
	}
	if err != nil || c.More() {
		return "", cmp.Or(err, ErrSyntax)
	}
	from, to = ChunkPos{c.Dimension, min(from.X, to.X), min(from.Z, to.Z)}, ChunkPos{c.Dimension, max(from.X, to.X), max(from.Z, to.Z)}
	if count := (to.X - from.X + 1) * (to.Z - from.Z + 1); count > maxForceChunks {
		return "", tooMany(c.Game, "chunks", maxForceChunks, count)
	}
	count := 0
	for _, chunk := range chunksBetween(from, to) {
		if c.Game.Forced[chunk] == marked {
			continue
		}
		if c.Game.Forced[chunk] = marked; !marked {
			delete(c.Game.Forced, chunk)
		}
		count++
		changed = fmt.Sprintf("chunk [%d, %d] in %s", chunk.X, chunk.Z, c.Dimension)
	}
	if count > 1 {
		changed = fmt.Sprintf("%d chunks in %s from [%d, %d] to [%d, %d]", count, c.Dimension, from.X, from.Z, to.X, to.Z)
	}
	return changed, nil
}

// forceload returns the command that marks or unmarks chunks. It replies with done, or with
// unchanged if no chunk changed.
func forceload(marked bool, done, unchanged string) Handler {
	return func(c *Call) error {
		changed, err := force(c, marked)
		if changed == "" {
			return cmp.Or(err, errors.New(unchanged))
		}
		return c.finish(done, changed)
	}
}

func forceloadQuery(c *Call) error {
	chunk, err := c.chunk()
	if err != nil {
		return err
	}
	verdict := "is not marked"
	if c.Game.Forced[chunk] {
		verdict = "is marked"
	}
	return c.finish("Chunk at [%d, %d] in %s %s for force loading", chunk.X, chunk.Z, c.Dimension, verdict)
}

func (g *Game) allLoaded(a, b BlockPos) bool {
	return !slices.ContainsFunc(chunksBetween(a.Chunk(), b.Chunk()), func(chunk ChunkPos) bool { return !g.Loaded(chunk) })
}

func chunksBetween(from, to ChunkPos) []ChunkPos {
	var chunks []ChunkPos
	for x := from.X; x <= to.X; x++ {
		for z := from.Z; z <= to.Z; z++ {
			chunks = append(chunks, ChunkPos{from.Dimension, x, z})
		}
	}
	return chunks
}
