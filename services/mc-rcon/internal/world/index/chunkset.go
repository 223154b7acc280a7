package index

import (
	"iter"
	"math/bits"

	"github.com/waygate/waygate/services/mc-rcon/internal/world"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/region"
)

// A slotSet has a bit for each chunk of a region. It is nil while it is empty.
type slotSet []byte

func (set *slotSet) add(s world.Slot) {
	if *set == nil {
		*set = make(slotSet, region.Slots/8)
	}
	(*set)[s/8] |= 1 << (s % 8)
}

func (set *slotSet) addAll(other slotSet) {
	if *set == nil && other != nil {
		*set = make(slotSet, region.Slots/8)
	}
	for i, b := range other {
		(*set)[i] |= b
	}
}

func (set slotSet) has(s world.Slot) bool { return set != nil && set[s/8]&(1<<(s%8)) != 0 }

// chunks yields those of the set's chunks that touch an area.
func (set slotSet) chunks(r world.RegionPos, area world.Area) iter.Seq[world.ChunkPos] {
	return func(yield func(world.ChunkPos) bool) {
		for i, b := range set {
			for ; b != 0; b &= b - 1 {
				if pos := r.Chunk(world.Slot(8*i + bits.TrailingZeros8(b))); area.Touches(pos.Box()) && !yield(pos) {
					return
				}
			}
		}
	}
}

// touches reports whether any of the set's chunks touches an area.
func (set slotSet) touches(r world.RegionPos, area world.Area) bool {
	for range set.chunks(r, area) {
		return true
	}
	return false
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
