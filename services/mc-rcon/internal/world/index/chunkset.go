package index

import (
	"iter"
	"math/bits"

	"github.com/waygate/waygate/services/mc-rcon/internal/world"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/region"
)

// A slot is a chunk's number within its region.
type slot uint16

const slotsPerRegion = region.Side * region.Side

func slotOf(pos world.ChunkPos) slot {
	return slot(pos.X&(region.Side-1) + region.Side*(pos.Z&(region.Side-1)))
}

func (s slot) in(r world.RegionPos) world.ChunkPos {
	return world.ChunkPos{X: r.X*region.Side + int(s)%region.Side, Z: r.Z*region.Side + int(s)/region.Side}
}

// A slotSet has a bit for each chunk of a region. It is nil while it is empty.
type slotSet []byte

func (set *slotSet) add(s slot) {
	if *set == nil {
		*set = make(slotSet, slotsPerRegion/8)
	}
	(*set)[s/8] |= 1 << (s % 8)
}

func (set *slotSet) addAll(other slotSet) {
	if *set == nil && other != nil {
		*set = make(slotSet, slotsPerRegion/8)
	}
	for i, b := range other {
		(*set)[i] |= b
	}
}

func (set slotSet) has(s slot) bool { return set != nil && set[s/8]&(1<<(s%8)) != 0 }

// chunks yields those of the set's chunks that touch an area.
func (set slotSet) chunks(r world.RegionPos, area world.Area) iter.Seq[world.ChunkPos] {
	return func(yield func(world.ChunkPos) bool) {
		for i, b := range set {
			for ; b != 0; b &= b - 1 {
				if pos := slot(8*i + bits.TrailingZeros8(b)).in(r); area.Touches(pos.Box()) && !yield(pos) {
					return
				}
			}
		}
	}
}

// Candidates are chunks of one region that may hold what a search looks for.
type Candidates struct {
	Region world.RegionPos
	// MinY and MaxY enclose the heights at which it may be.
	MinY, MaxY int

	slots slotSet
	area  world.Area
}

// Chunks yields the chunks.
func (c Candidates) Chunks() iter.Seq[world.ChunkPos] { return c.slots.chunks(c.Region, c.area) }
