package index

import (
	"cmp"
	"context"
	"slices"

	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

// Crowding lists the chunks that hold the most of what costs a server time, fullest first.
type Crowding struct {
	Entities []CrowdedChunk `json:"entities"`
	Hoppers  []CrowdedChunk `json:"hoppers"`
	Spawners []CrowdedChunk `json:"spawners"`
	world.Damage
}

// A CrowdedChunk is a chunk with its number of entities, hoppers or spawners.
type CrowdedChunk struct {
	Dimension string `json:"dimension"`
	// Pos is the position of one of them, of the commonest kind, so that a player can go there.
	world.Pos
	Chunk world.ChunkPos `json:"chunk"`
	Count int            `json:"count"`
	// Commonest is the id that most of them have.
	Commonest string `json:"commonest"`
}

// Crowded returns at most limit chunks of each kind, from all of the world's dimensions.
func (x *Index) Crowded(ctx context.Context, w *world.World, limit int, progress world.Progress) (Crowding, error) {
	crowding := Crowding{Entities: []CrowdedChunk{}, Hoppers: []CrowdedChunk{}, Spawners: []CrowdedChunk{}}
	for _, id := range w.Dimensions() {
		dimension, err := w.Dimension(id)
		if err != nil {
			return Crowding{}, err
		}
		hoppers := &census{dimension: id, limit: limit, top: &crowding.Hoppers}
		spawners := &census{dimension: id, limit: limit, top: &crowding.Spawners}
		entities := &census{dimension: id, limit: limit, top: &crowding.Entities}
		scan := world.Scan{Progress: progress}
		// This search's damage is ignored, because the search for entities below reads the same files.
		_, err = x.BlockEntities(ctx, dimension, BlockEntityQuery{Scan: scan}, func(block Object) {
			switch block.ID {
			case "minecraft:hopper":
				hoppers.add(block)
			case "minecraft:mob_spawner", "minecraft:trial_spawner":
				spawners.add(block)
			}
		})
		if err != nil {
			return Crowding{}, err
		}
		coverage, err := x.Entities(ctx, dimension, scan, entities.add)
		if err != nil {
			return Crowding{}, err
		}
		crowding.Merge(coverage.Damage)
		hoppers.endChunk()
		spawners.endChunk()
		entities.endChunk()
	}
	return crowding, nil
}

// A census ranks chunks by their number of objects. Queries give the objects of a chunk one
// after another, so it holds only one chunk's at a time.
type census struct {
	dimension string
	limit     int
	top       *[]CrowdedChunk

	chunk world.ChunkPos
	// kinds has the current chunk's objects of each id.
	kinds []CrowdedChunk
}

func (c *census) add(object Object) {
	if chunk := object.Pos.Chunk().Region().Chunk(object.Slot); chunk != c.chunk {
		c.endChunk()
		c.chunk = chunk
	}
	at := slices.IndexFunc(c.kinds, func(kind CrowdedChunk) bool { return kind.Commonest == object.ID })
	if at < 0 {
		at, c.kinds = len(c.kinds), append(c.kinds, CrowdedChunk{Dimension: c.dimension, Pos: object.Pos, Chunk: c.chunk, Commonest: object.ID})
	}
	c.kinds[at].Count++
}

// endChunk ranks the current chunk.
func (c *census) endChunk() {
	if len(c.kinds) == 0 {
		return
	}
	chunk := slices.MinFunc(c.kinds, fullestFirst)
	chunk.Count = 0
	for _, kind := range c.kinds {
		chunk.Count += kind.Count
	}
	c.kinds = c.kinds[:0]
	at, _ := slices.BinarySearchFunc(*c.top, chunk, fullestFirst)
	top := slices.Insert(*c.top, at, chunk)
	*c.top = top[:min(len(top), c.limit)]
}

func fullestFirst(a, b CrowdedChunk) int {
	return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Dimension, b.Dimension), a.Pos.Compare(b.Pos))
}
