package world

import (
	"github.com/waygate/waygate/services/mc-rcon/internal/world/nbt"
)

// A Structure is one that the game has laid out, such as a village.
type Structure struct {
	// ID is as StructureID gives it.
	ID string
	// Box encloses all its pieces.
	Box Box
}

// structureAliases maps former ids, and the names that players use, to the current ids.
var structureAliases = map[string]string{
	"endcity": "end_city", "nether_fortress": "fortress", "ocean_monument": "monument", "woodland_mansion": "mansion",
	"desert_temple": "desert_pyramid", "jungle_temple": "jungle_pyramid", "witch_hut": "swamp_hut", "trial_chamber": "trial_chambers",
}

// StructureID returns the current id of a structure, given any of its ids.
func StructureID(id string) string { return CurrentID(id, structureAliases) }

// Structures returns the structures that start in the chunk. In an unfinished chunk they are
// only planned.
func (c *Chunk) Structures() []Structure {
	var found []Structure
	for _, start := range c.tags.Get("structures", "Structures").Compound().Get("starts", "Starts").Compound() {
		tags := start.Value.Compound()
		var bounds Bounds
		for piece := range tags.Get("Children").Items() {
			addBoundingBox(&bounds, piece.Get("BB"))
		}
		if !bounds.Found {
			addBoundingBox(&bounds, tags.Get("BB")) // Only old starts have a box of their own.
		}
		if bounds.Found && tags.Get("id").Text() != "INVALID" {
			found = append(found, Structure{StructureID(start.Name), bounds.Box})
		}
	}
	return found
}

// addBoundingBox adds a box that is stored as six ints. It ignores any other tag.
func addBoundingBox(bounds *Bounds, six nbt.Value) {
	at := func(i int) int { return int(six.Index(i).Int()) }
	if six.Len() == 6 {
		bounds.Add(Between(Pos{at(0), at(1), at(2)}, Pos{at(3), at(4), at(5)}))
	}
}
