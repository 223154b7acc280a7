package world

import (
	"strings"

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
func StructureID(id string) string {
	id = Namespaced(id)
	if current, ok := structureAliases[strings.TrimPrefix(id, "minecraft:")]; ok {
		return "minecraft:" + current
	}
	return id
}

// Structures returns the structures that start in the chunk. In an unfinished chunk they are
// only planned.
func (c *Chunk) Structures() []Structure {
	var found []Structure
	for _, start := range c.tags.Get("structures", "Structures").Compound().Get("starts", "Starts").Compound() {
		tags := start.Value.Compound()
		if tags.Get("id").Text() == "INVALID" {
			continue
		}
		box, known := boundingBox(tags.Get("BB")) // Only old starts have a box of their own.
		hasPieces := false
		for child := range tags.Get("Children").Items() {
			piece, ok := boundingBox(child.Get("BB"))
			if !ok {
				continue
			}
			if !hasPieces {
				box, hasPieces = piece, true
			}
			box = box.Union(piece)
		}
		if known || hasPieces {
			found = append(found, Structure{StructureID(start.Name), box})
		}
	}
	return found
}

func boundingBox(six nbt.Value) (Box, bool) {
	at := func(i int) int { return int(six.Index(i).Int()) }
	return Between(Pos{at(0), at(1), at(2)}, Pos{at(3), at(4), at(5)}), six.Len() == 6
}
