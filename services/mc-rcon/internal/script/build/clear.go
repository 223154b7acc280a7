package build

import (
	"fmt"

	"github.com/waygate/waygate/services/mc-rcon/internal/volume"
	"github.com/waygate/waygate/services/mc-rcon/internal/volume/block"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/item"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/nbt"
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
	return j.placeFirst(drain)
}

// emptyFirst makes the job empty the containers that it replaces. The game would drop their items,
// and the undo would then bring the same items back a second time. It must be called only for a
// job that has an undo, and after drainFirst. current is what the box holds.
func (j *job) emptyFirst(current *volume.Volume, out *result) error {
	emptied, back := volume.New(j.blocks.Box, current.DataVersion), j.at.Inverse()
	removed := 0
	for old := range current.BlocksWithData() {
		pos := j.blocks.Box.Min.Add(back.Pos(old.Pos))
		next, replaced := j.blocks.At(pos)
		if !replaced || !item.IsStocked(old.Data.Compound()) {
			continue
		}
		if next.State.Name != old.State.Name || !next.Data.Exists() {
			removed++
		}
		// The game itself empties a container when the new block has data. It does not when the new
		// block has none, or when drainFirst replaces the container with air, so those are emptied
		// here.
		if !next.Data.Exists() || block.HoldsWater(old.State) {
			emptied.Set(volume.Block{Pos: pos, State: old.State, Data: nbt.Compound{{Name: "id", Value: old.Data.Get("id")}}.Value()})
		}
	}
	if removed > 0 {
		out.AddNote(fmt.Sprintf("Containers that held items (%d) were replaced along with those items. Taking this change back returns them.", removed))
	}
	return j.placeFirst(emptied)
}

// placeFirst puts blocks, which have the job's box, before all of the job's pieces.
func (j *job) placeFirst(blocks *volume.Volume) error {
	pieces, err := piecesOf(blocks)
	for i := range pieces {
		pieces[i].blocks = 0 // Progress counts only the build's own blocks.
	}
	j.pieces = append(pieces, j.pieces...)
	return err
}
