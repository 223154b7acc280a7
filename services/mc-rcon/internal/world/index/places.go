package index

import (
	"context"
	"slices"

	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

// Places is the biomes and structures in an area's finished chunks.
type Places struct {
	Coverage
	// Biomes has the chunks of each biome, with one entry for each region that has any.
	Biomes map[string][]Candidates
}

// structureReach is above the farthest that a structure's middle lies from its start. The game
// builds a structure's pieces only within eight chunks of that.
const structureReach = 208

// Places finds the area's biomes, and calls visit for each structure that may lie in the area and
// starts in a finished chunk.
func (x *Index) Places(ctx context.Context, dimension *world.Dimension, scan world.Scan, visit func(world.Structure)) (found Places, err error) {
	found.Biomes = map[string][]Candidates{}
	wider := world.Scan{Area: scan.Area.Widened(structureReach), Progress: scan.Progress}
	w := &walk[places]{view: placesView, scan: wider, needsBlocks: true, visit: func(p part[places]) error {
		for _, structure := range p.Data.Structures {
			visit(structure)
		}
		for biome, slots := range p.Data.Biomes {
			regions := found.Biomes[biome]
			if last := len(regions) - 1; last >= 0 && regions[last].Region == p.region {
				regions[last].slots.addAll(slots)
			} else if slots.touches(p.region, scan.Area) {
				found.Biomes[biome] = append(regions, Candidates{Region: p.region, slots: slices.Clone(slots), area: scan.Area})
			}
		}
		return nil
	}}
	found.Coverage, err = w.run(ctx, x, dimension, world.TerrainFolder)
	return found, err
}
