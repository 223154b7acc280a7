package build

import (
	"fmt"
	"strings"

	"github.com/waygate/waygate/services/mc-rcon/internal/volume"
	"github.com/waygate/waygate/services/mc-rcon/internal/volume/block"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

// describeFit returns a note about the signs that a build is too low or too high for its ground,
// which a picture may hide, or "".
func describeFit(changes, ground *volume.Volume) string {
	doorFacing := volume.PerState(changes, func(state world.State) string {
		if block.EndsWith(state.Name, "door") {
			return block.Property(state, "facing")
		}
		return ""
	})
	needsFloor := volume.PerState(changes, func(state world.State) bool { return block.Falls(state) || block.IsFluid(state.Name) })
	isCube, isAir := volume.PerState(ground, block.IsCube), volume.PerState(ground, world.State.IsAir)
	// untouched returns the ground's block at a position that the build leaves alone.
	untouched := func(p world.Pos) volume.StateID {
		if changes.IDAt(p) != volume.Unset {
			return volume.Unset
		}
		return ground.IDAt(p)
	}
	var blocked, floating string
	for p, id := range changes.IDs() {
		if facing := doorFacing[id]; blocked == "" && facing != "" && (isCube[untouched(p.Add(block.Offset(facing)))] || isCube[untouched(p.Sub(block.Offset(facing)))]) {
			blocked = fmt.Sprintf("What is there blocks the door at %d %d %d. Build higher, or clear the land with a box of air first.", p.X, p.Y, p.Z)
		}
		if floating == "" && needsFloor[id] && isAir[untouched(p.Add(block.Offset("down")))] {
			floating = fmt.Sprintf("The %s at %d %d %d has air under it, and will fall.", world.ShortName(changes.States()[id].Name), p.X, p.Y, p.Z)
		}
	}
	return strings.TrimSpace(blocked + " " + floating)
}
