package topdown

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"math"
	"slices"
	"strings"

	"github.com/waygate/waygate/internal/decimal"
)

// maxBiomesListed caps the key, since mods add hundreds of biomes.
const maxBiomesListed = 40

// A Biome is an entry in the key of a map of biomes.
type Biome struct {
	ID     string `json:"biome"`
	Colour string `json:"colour"` // Colour is written like #8db360.
	// Percent is its share of the land that the map shows.
	Percent float64 `json:"percent"`

	colour RGB
	cells  int
}

// A biomeWord gives a colour to the biomes whose ids hold a word.
type biomeWord struct {
	word   string
	colour RGB
}

// biomeFamilies gives related biomes related colours. The first word that a biome's id holds counts.
var biomeFamilies = []biomeWord{
	{"frozen_ocean", 0x8f9fe0}, {"deep_dark", 0x14343c}, {"warm_ocean", 0x1f9fd0}, {"deep_", 0x16307c}, {"ocean", 0x2f58c8},
	{"frozen", 0xb5d8f5}, {"river", 0x4f9bff}, {"snowy", 0xf0f4f8}, {"ice", 0xa8e4e4}, {"beach", 0xf3e39a}, {"shore", 0xa2a28a},
	{"desert", 0xf0a83c}, {"badlands", 0xd0582a}, {"savanna", 0xbdb04f}, {"jungle", 0x2fc22a}, {"swamp", 0x5d7046},
	{"cherry", 0xf5a6cf}, {"pale", 0x9aa39a}, {"mushroom", 0xc455d8}, {"crimson", 0xb3182c}, {"warped", 0x1fa899},
	{"windswept", 0x77857c}, {"dark_forest", 0x33501a}, {"birch", 0x6fb583}, {"flower", 0xb4d84a}, {"forest", 0x1f8a35},
	{"taiga", 0x2c7566}, {"grove", 0xa9c9bb}, {"meadow", 0x77d6a0}, {"plains", 0x92c05c}, {"peaks", 0xc4c4d0}, {"mountain", 0x8a8a8a},
	{"lush", 0x74d61f}, {"dripstone", 0x96704a}, {"soul", 0x5e4634}, {"basalt", 0x59545e}, {"nether", 0x8f3535}, {"end", 0xd9d58c},
}

// biomeColour returns the colour of a biome's family, or for a biome of no family one made from its id.
func biomeColour(id string) RGB {
	for _, family := range biomeFamilies {
		if strings.Contains(id, family.word) {
			return family.colour
		}
	}
	return RGB(crc32.ChecksumIEEE([]byte(id))) & white
}

// biomeNumber returns what a cell holds for a biome: its place in the map's list plus one, or 0 for none.
func (m *Map) biomeNumber(id string) uint16 {
	at := slices.IndexFunc(m.biomes, func(b Biome) bool { return b.ID == id })
	if at < 0 {
		if id == "" || len(m.biomes) == math.MaxUint16 {
			return 0
		}
		at, m.biomes = len(m.biomes), append(m.biomes, Biome{ID: id})
	}
	m.biomes[at].cells++
	return uint16(at + 1)
}

// colourBiomes gives each biome a colour. The commonest of a family gets the family's own, and
// the others get lighter and darker shades of it.
func (m *Map) colourBiomes() {
	commonest := make([]*Biome, len(m.biomes))
	land := 0
	for i := range m.biomes {
		commonest[i] = &m.biomes[i]
		land += m.biomes[i].cells
	}
	slices.SortFunc(commonest, func(a, b *Biome) int { return commonestFirst(*a, *b) })
	members := map[RGB]int{}
	for _, biome := range commonest {
		family := biomeColour(biome.ID)
		n := members[family]
		members[family]++
		biome.colour = family.Blend([2]RGB{white, black}[n%2], 1-math.Pow(0.72, float64((n+1)/2)))
		biome.Colour = fmt.Sprintf("#%06x", uint32(biome.colour))
		biome.Percent = decimal.Round(100*float64(biome.cells)/float64(land), 1)
	}
}

func commonestFirst(a, b Biome) int { return cmp.Or(b.cells-a.cells, cmp.Compare(a.ID, b.ID)) }

// Biomes returns the key to a map of biomes, commonest first, and how many more the map shows.
func (m *Map) Biomes() (key []Biome, more int) {
	key = slices.SortedFunc(slices.Values(m.biomes), commonestFirst)
	return key[:min(len(key), maxBiomesListed)], max(0, len(key)-maxBiomesListed)
}
