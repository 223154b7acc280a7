package topdown

import (
	"slices"
	"strings"
)

// An Ore is a mineral on a map, in all its blocks: the ore in any rock, and the raw block of a vein.
type Ore struct {
	Name   string `json:"ore"`
	Colour string `json:"colour"`
	// Blocks counts those that the map shows.
	Blocks int `json:"blocks"`
}

// minerals gives each mineral a colour that stands out from stone, deepslate, netherrack and
// lava, and from the others. The last entry is for every ore that a mod adds.
var minerals = [...]struct {
	name, colourName string
	colour           RGB
}{
	{"diamond", "cyan", 0x30f5ee},
	{"emerald", "green", 0x17e04b},
	{"lapis", "blue", 0x1230ff},
	{"redstone", "red", 0xff0f1e},
	{"gold", "yellow", 0xffec1f},
	{"iron", "peach", 0xffbf9b},
	{"copper", "teal", 0x0f9e84},
	{"coal", "black", 0x000000},
	{"quartz", "white", 0xffffff},
	{"ancient_debris", "magenta", 0xff2bd6},
	{"other", "violet", 0x9b3dff},
}

// oreStyle returns the style of a block, named without its namespace, if it is an ore.
func oreStyle(name string) (style, bool) {
	name = strings.Replace(name, "gilded_blackstone", "gold_ore", 1)
	words := strings.Split(name, "_")
	isRawBlock := words[0] == "raw" && words[len(words)-1] == "block"
	if !slices.Contains(words, "ore") && !isRawBlock && name != "ancient_debris" {
		return style{}, false
	}
	i := 0
	for i < len(minerals)-1 && minerals[i].name != name && !slices.Contains(words, minerals[i].name) {
		i++
	}
	return style{ore, minerals[i].colour}, true
}

// Ores returns the ores that the map shows, as a key to their colours.
func (m *Map) Ores() []Ore {
	counts := map[RGB]int{}
	for _, c := range m.cells {
		if c.isOre {
			counts[c.colour]++
		}
	}
	var ores []Ore
	for _, mineral := range minerals {
		if count := counts[mineral.colour]; count > 0 {
			ores = append(ores, Ore{mineral.name, mineral.colourName, count})
		}
	}
	return ores
}
