package world

import (
	"fmt"

	"github.com/waygate/waygate/internal/lists"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/nbt"
)

// Biomes are the biomes of one chunk.
type Biomes struct {
	sections Sections
	numbers  nbt.Value // Up to 1.17 a chunk stores its biomes as numbers.
}

// Biomes returns the chunk's biomes, given its sections. Those may be nil before 1.18.
func (c *Chunk) Biomes(sections Sections) Biomes { return Biomes{sections, c.tags.Get("Biomes")} }

// At returns the biome at an absolute position within the chunk, or "" if none is stored.
func (b Biomes) At(p Pos) string {
	const columns, cellsPerLayer = 16 * 16, 4 * 4
	switch count := b.numbers.Len(); {
	case count == columns: // Up to 1.14 each column has one biome.
		return b.numbered(p.Z&15<<4 | p.X&15)
	case count >= cellsPerLayer:
		layer := min(max(p.Y>>2, 0), count/cellsPerLayer-1)
		return b.numbered(layer<<4 | p.Z&15>>2<<2 | p.X&15>>2)
	}
	for i := range b.sections {
		if section := &b.sections[i]; section.MinY == p.Y&^15 {
			return section.Biome(p)
		}
	}
	return ""
}

// Names returns the biomes that the chunk has, each once.
func (b Biomes) Names() []string {
	var names []string
	add := func(name string) {
		if name != "" {
			names = lists.AppendOnce(names, name)
		}
	}
	for i := range b.numbers.Len() {
		if i == 0 || !b.numbers.Index(i).Equal(b.numbers.Index(i-1)) {
			add(b.numbered(i))
		}
	}
	for i := range b.sections {
		for _, name := range b.sections[i].names {
			add(name)
		}
	}
	return names
}

// numbered returns the name of the biome in one cell of an old chunk. A mod's biome is known
// only by its number.
func (b Biomes) numbered(cell int) string {
	number := b.numbers.Index(cell).Int()
	if b.numbers.Kind() == nbt.KindByteArray {
		number &= 0xff
	}
	switch {
	case number < 0:
		return ""
	case number < int64(len(numberedBiomes)) && numberedBiomes[number] != "":
		return "minecraft:" + numberedBiomes[number]
	default:
		return fmt.Sprint("unknown:", number)
	}
}

// numberedBiomes gives the biomes of 1.17 and earlier their names in 1.17. The numbers are from
// PrismarineJS's minecraft-data.
var numberedBiomes = [...]string{
	0: "ocean", "plains", "desert", "mountains", "forest", "taiga", "swamp", "river", "nether_wastes", "the_end",
	10: "frozen_ocean", "frozen_river", "snowy_tundra", "snowy_mountains", "mushroom_fields", "mushroom_field_shore", "beach",
	17: "desert_hills", "wooded_hills", "taiga_hills", "mountain_edge", "jungle", "jungle_hills", "jungle_edge", "deep_ocean",
	25: "stone_shore", "snowy_beach", "birch_forest", "birch_forest_hills", "dark_forest", "snowy_taiga", "snowy_taiga_hills",
	32: "giant_tree_taiga", "giant_tree_taiga_hills", "wooded_mountains", "savanna", "savanna_plateau", "badlands",
	38: "wooded_badlands_plateau", "badlands_plateau", "small_end_islands", "end_midlands", "end_highlands", "end_barrens",
	44: "warm_ocean", "lukewarm_ocean", "cold_ocean", "deep_warm_ocean", "deep_lukewarm_ocean", "deep_cold_ocean", "deep_frozen_ocean",

	127: "the_void", 129: "sunflower_plains", "desert_lakes", "gravelly_mountains", "flower_forest", "taiga_mountains", "swamp_hills",
	140: "ice_spikes", 149: "modified_jungle", 151: "modified_jungle_edge",
	155: "tall_birch_forest", "tall_birch_hills", "dark_forest_hills", "snowy_taiga_mountains",
	160: "giant_spruce_taiga", "giant_spruce_taiga_hills", "modified_gravelly_mountains", "shattered_savanna", "shattered_savanna_plateau",
	165: "eroded_badlands", "modified_wooded_badlands_plateau", "modified_badlands_plateau", "bamboo_jungle", "bamboo_jungle_hills",
	170: "soul_sand_valley", "crimson_forest", "warped_forest", "basalt_deltas", "dripstone_caves", "lush_caves",
}

// renamedBiomes gives the names that 1.18 gave to older biomes.
var renamedBiomes = map[string]string{
	"mountains":               "windswept_hills",
	"wooded_mountains":        "windswept_forest",
	"gravelly_mountains":      "windswept_gravelly_hills",
	"shattered_savanna":       "windswept_savanna",
	"snowy_tundra":            "snowy_plains",
	"jungle_edge":             "sparse_jungle",
	"stone_shore":             "stony_shore",
	"tall_birch_forest":       "old_growth_birch_forest",
	"giant_tree_taiga":        "old_growth_pine_taiga",
	"giant_spruce_taiga":      "old_growth_spruce_taiga",
	"wooded_badlands_plateau": "wooded_badlands",
}

// BiomeID returns the current id of a biome, given any of its ids.
func BiomeID(id string) string { return CurrentID(id, renamedBiomes) }
