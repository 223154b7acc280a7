package volume

import (
	"github.com/waygate/waygate/services/mc-rcon/internal/volume/block"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

const (
	jigsaw         = "minecraft:jigsaw"
	structureBlock = "minecraft:structure_block"
	structureVoid  = "minecraft:structure_void"
)

// ResolveMarkers changes a template as world generation does: each jigsaw becomes the block that it
// stands for, and structure blocks are removed. It reports whether there were any. If so, structure
// voids are unset too.
func (v *Volume) ResolveMarkers() bool {
	if counts := v.Counts(); counts[jigsaw]+counts[structureBlock] == 0 {
		return false
	}
	for marker := range v.Blocks() {
		if marker.State.Name == jigsaw {
			v.Set(Block{Pos: marker.Pos, State: block.Parse(marker.Data.Get("final_state").Text())})
		}
	}
	v.unsetAll(structureBlock)
	v.unsetAll(structureVoid)
	return true
}

// unsetAll unsets every position that holds a kind of block.
func (v *Volume) unsetAll(name string) {
	matches := PerState(v, func(state world.State) bool { return state.Name == name })
	for p, id := range v.IDs() {
		if matches[id] {
			v.SetID(p, Unset)
		}
	}
}
