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
// progress may be nil.
func (x *Index) Crowded(ctx context.Context, w *world.World, limit int, progress func(done, total int, message string)) (Crowding, error) {
	crowding := Crowding{Entities: []CrowdedChunk{}, Hoppers: []CrowdedChunk{}, Spawners: []CrowdedChunk{}}
	for _, id := range w.Dimensions() {
		dimension, err := w.Dimension(id)
		if err != nil {
			return Crowding{}, err
		}
		hoppers, spawners, entities := census{}, census{}, census{}
		scan := world.Scan{Progress: progress}
		damage, err := dimension.BlockEntities(ctx, scan, func(block world.BlockEntity) {
			switch block.ID {
			case "minecraft:hopper":
				hoppers.add(id, block.ID, block.Pos)
			case "minecraft:mob_spawner", "minecraft:trial_spawner":
				spawners.add(id, block.ID, block.Pos)
			}
		})
		if err != nil {
			return Crowding{}, err
		}
		crowding.Merge(damage)
		if damage, err = dimension.Entities(ctx, scan, func(e world.Entity) { entities.add(id, e.ID, e.Pos) }); err != nil {
			return Crowding{}, err
		}
		crowding.Merge(damage)
		crowding.Entities = entities.top(crowding.Entities, limit)
		crowding.Hoppers = hoppers.top(crowding.Hoppers, limit)
		crowding.Spawners = spawners.top(crowding.Spawners, limit)
	}
	return crowding, nil
}

type census map[world.ChunkPos]CrowdedChunk

func (c census) add(dimension, id string, pos world.Pos) {
	c[pos.Chunk()] = CrowdedChunk{dimension, pos, pos.Chunk(), c[pos.Chunk()].Count + 1, id}
}

func (c census) top(list []CrowdedChunk, limit int) []CrowdedChunk {
	for _, chunk := range c {
		list = append(list, chunk)
	}
	slices.SortFunc(list, func(a, b CrowdedChunk) int { return cmp.Or(b.Count-a.Count, a.Pos.Compare(b.Pos)) })
	return list[:min(len(list), limit)]
}
