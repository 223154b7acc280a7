package topdown

import (
	"image/color"
	"strings"

	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

// RGB is a colour written as 0xRRGGBB.
type RGB uint32

func (c RGB) rgba() color.RGBA { return color.RGBA{uint8(c >> 16), uint8(c >> 8), uint8(c), 255} }

// Blend moves a share of the way, from 0 to 1, towards another colour.
func (c RGB) Blend(towards RGB, share float64) RGB {
	var mixed RGB
	for shift := 0; shift <= 16; shift += 8 {
		from, to := float64(c>>shift&0xff), float64(towards>>shift&0xff)
		mixed |= RGB(from+(to-from)*share) << shift
	}
	return mixed
}

// surface says how a kind of block is drawn.
type surface uint8

const (
	plain     surface = iota
	invisible         // This is air, and what is too small to matter on a map.
	water
	tinted // The biome tints it, as it does grass and most leaves.
	ore
)

type style struct {
	surface surface
	colour  RGB
}

const (
	shallowWater RGB = 0x4a86e0
	deepWater    RGB = 0x1b3480
	unknownBlock RGB = 0x9a8f86
)

// blockStyles gives a block the style of the first row that has one of the words in its name.
// That way stairs, slabs, and blocks from mods or later versions look like their material.
// Special cases must come before the general words that they contain.
var blockStyles = []struct {
	words string
	style
}{
	{"grass_block", style{tinted, 0x7fb454}},
	{"grass_path dirt_path", style{plain, 0xb89b5a}},
	{"mangrove_roots", style{plain, 0x5a452b}},
	{"coral", style{plain, 0xc9579b}},
	{"command", style{plain, 0xb5886c}},
	{"air barrier structure_void torch button lever ladder tripwire sign banner grass fern bush sapling vine vines " +
		"lichen roots sprouts litter cobweb potted chain rod vein dandelion poppy orchid allium bluet tulip daisy " +
		"cornflower valley lilac peony sunflower wildflowers petals", style{surface: invisible}},
	{"water bubble_column kelp seagrass", style{water, shallowWater}},
	{"lava fire campfire", style{plain, 0xf0701a}},
	{"magma", style{plain, 0x9a4018}},
	{"spruce_leaves", style{plain, 0x39603f}},
	{"birch_leaves", style{plain, 0x5f8842}},
	{"cherry_leaves", style{plain, 0xeeb2cf}},
	{"pale_oak_leaves pale_moss", style{plain, 0x8a9684}},
	{"leaves", style{tinted, 0x3a7a26}},
	{"lily_pad cactus azalea dripleaf moss melon cane", style{plain, 0x4f8a30}},
	{"wheat hay sponge", style{plain, 0xcdb23c}},
	{"carrots potatoes beetroots pumpkin_stem melon_stem", style{plain, 0x5ca835}},
	{"pumpkin jack_o_lantern honey honeycomb resin shroomlight", style{plain, 0xdb8420}},
	{"snow quartz calcite bone iron", style{plain, 0xf2f4f4}},
	{"ice", style{plain, 0x9dbdf5}},
	{"glass", style{plain, 0xc6e2e8}},
	{"red_sand red_sandstone", style{plain, 0xbe6a26}},
	{"soul_sand soul_soil", style{plain, 0x544032}},
	{"sand sandstone", style{plain, 0xdfd3a2}},
	{"end_stone", style{plain, 0xdcdea2}},
	{"farmland podzol", style{plain, 0x62421f}},
	{"mud_brick mud_bricks packed_mud dirt dripstone granite brown_mushroom", style{plain, 0x96704f}},
	{"mycelium", style{plain, 0x73646c}},
	{"clay", style{plain, 0xa0a6b4}},
	{"terracotta", style{plain, 0x985e44}},
	{"netherrack", style{plain, 0x7a3030}},
	{"nether_brick nether_bricks", style{plain, 0x381a1f}},
	{"crimson nether_wart red_mushroom redstone tnt", style{plain, 0xa42424}},
	{"warped", style{plain, 0x24857e}},
	{"glowstone gold bell froglight", style{plain, 0xf4d257}},
	{"obsidian blackstone coal sculk", style{plain, 0x221e2a}},
	{"deepslate basalt bedrock mud netherite anvil", style{plain, 0x4b4b50}},
	{"prismarine oxidized weathered sea_lantern diamond beacon", style{plain, 0x62b3a4}},
	{"copper", style{plain, 0xbf6c4e}},
	{"purpur chorus amethyst portal", style{plain, 0xa178ae}},
	{"emerald slime", style{plain, 0x4fcb66}},
	{"lapis", style{plain, 0x24488f}},
	{"diorite mushroom pale_oak", style{plain, 0xcfcbc6}},
	{"mossy", style{plain, 0x707c62}},
	{"stone cobblestone andesite gravel tuff furnace smoker dispenser dropper observer piston hopper rail", style{plain, 0x858585}},
	{"brick bricks", style{plain, 0x9a5d4c}},
	{"dark_oak", style{plain, 0x4a3018}},
	{"spruce", style{plain, 0x735633}},
	{"birch", style{plain, 0xc9b87e}},
	{"acacia", style{plain, 0xac5d33}},
	{"mangrove", style{plain, 0x773631}},
	{"cherry", style{plain, 0xe2b3ad}},
	{"bamboo", style{plain, 0x8fa83c}},
	{"oak jungle planks log wood chest barrel table bookshelf composter lectern beehive nest", style{plain, 0xa8864f}},
}

var dyes = map[string]RGB{
	"white": 0xe9ecec, "orange": 0xf07613, "magenta": 0xbd44b3, "light_blue": 0x3aafd9,
	"yellow": 0xf8c527, "lime": 0x70b919, "pink": 0xed8dac, "gray": 0x3e4447,
	"light_gray": 0x8e8e86, "cyan": 0x158991, "purple": 0x792aac, "blue": 0x35399d,
	"brown": 0x724728, "green": 0x546d1b, "red": 0xa12722, "black": 0x141519,
}

var dyedKinds = []string{"wool", "carpet", "concrete", "concrete_powder", "bed", "stained_glass", "stained_glass_pane", "shulker_box", "glazed_terracotta"}

// styleOf returns the style of a block, given its id.
func styleOf(id string) style {
	name := world.ShortName(id)
	if name == "light" {
		return style{surface: invisible}
	}
	if look, isOre := oreStyle(name); isOre {
		return look
	}
	for _, kind := range dyedKinds {
		if dye, ok := dyes[strings.TrimSuffix(name, "_"+kind)]; ok {
			return style{plain, dye}
		}
	}
	if dye, ok := dyes[strings.TrimSuffix(name, "_terracotta")]; ok {
		return style{plain, dye.Blend(0x8a5a44, 0.55)}
	}
	for _, look := range blockStyles {
		if world.HasWord(id, look.words) {
			return look.style
		}
	}
	return style{plain, unknownBlock}
}

// tints pull plants towards the colour that they have in a family of biomes.
var tints = []biomeWord{
	{"swamp", 0x4a5226}, {"jungle", 0x35b01c}, {"dark_forest", 0x2c5518},
	{"savanna", 0xc4ac42}, {"desert", 0xc4ac42}, {"badlands", 0xa08448},
	{"taiga", 0x6a9a7c}, {"snowy", 0x7aa596}, {"frozen", 0x7aa596}, {"windswept", 0x7aa08a},
}

// in returns the block's colour in a biome.
func (s style) in(biome string) RGB {
	if s.surface == tinted {
		for _, tint := range tints {
			if strings.Contains(biome, tint.word) {
				return s.colour.Blend(tint.colour, 0.5)
			}
		}
	}
	return s.colour
}

// Colour returns the colour that maps give a block, so that other pictures can match them.
// known is false for a block that maps leave out or do not recognise. isOre is set if the colour
// is that of a mineral, and not of the rock around it.
func Colour(id string) (colour color.RGBA, known, isOre bool) {
	look := styleOf(id)
	if look.surface == invisible {
		return unknownBlock.rgba(), false, false
	}
	return look.colour.rgba(), look.colour != unknownBlock, look.surface == ore
}
