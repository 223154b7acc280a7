package build

import (
	"github.com/waygate/waygate/services/mc-rcon/internal/volume"
	"github.com/waygate/waygate/services/mc-rcon/internal/volume/block"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

// drainFirst makes the job remove the water that it replaces before it places anything. The game
// waterlogs a stair or a chest that it places into water, which would leave the box flooded.
// current is what the box holds, and the job's blocks must be at their place in the world.
func (j *job) drainFirst(current *volume.Volume) error {
	isWet, staysWet := volume.PerState(current, block.HoldsWater), volume.PerState(j.blocks, block.HoldsWater)
	soaks := volume.PerState(j.blocks, func(state world.State) bool { return block.Property(state, "waterlogged") == "false" })
	drain := volume.New(j.blocks.Box, j.blocks.DataVersion)
	air, needed := drain.ID(world.Air), false
	for p, id := range j.blocks.IDs() {
		if isWet[current.IDAt(p)] && !staysWet[id] {
			drain.SetID(p, air)
			needed = needed || soaks[id]
		}
	}
	if !needed {
		return nil
	}
	pieces, err := piecesOf(drain)
	for i := range pieces {
		pieces[i].blocks = 0 // Progress counts the build's own blocks.
	}
	j.pieces = append(pieces, j.pieces...)
	return err
}
