package block

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

// placedWith names the item for each block that has none of its own name. An empty one means
// that the block needs no item.
var placedWith = map[string]string{
	"redstone_wire": "redstone", "tripwire": "string", "wheat": "wheat_seeds", "carrots": "carrot", "potatoes": "potato",
	"beetroots": "beetroot_seeds", "cocoa": "cocoa_beans", "sweet_berry_bush": "sweet_berries", "bamboo_sapling": "bamboo",
	"pumpkin_stem": "pumpkin_seeds", "attached_pumpkin_stem": "pumpkin_seeds", "melon_stem": "melon_seeds", "attached_melon_stem": "melon_seeds",
	"torchflower_crop": "torchflower_seeds", "pitcher_crop": "pitcher_pod", "cave_vines": "glow_berries", "cave_vines_plant": "glow_berries",
	"kelp_plant": "kelp", "weeping_vines_plant": "weeping_vines", "twisting_vines_plant": "twisting_vines", "tall_seagrass": "seagrass",
	"big_dripleaf_stem": "big_dripleaf", "azalea_bush": "azalea", "flowering_azalea_bush": "flowering_azalea",
	"farmland": "dirt", "dirt_path": "dirt", "grass_path": "dirt", "water_cauldron": "cauldron", "lava_cauldron": "cauldron", "powder_snow_cauldron": "cauldron",
	"water": "water_bucket", "lava": "lava_bucket", "powder_snow": "powder_snow_bucket",
	"air": "", "cave_air": "", "void_air": "", "structure_void": "", "piston_head": "", "moving_piston": "", "fire": "", "soul_fire": "",
	"nether_portal": "", "end_portal": "", "end_gateway": "", "bubble_column": "", "frosted_ice": "",
}

// Items returns the items that a player needs to place a block, with their numbers. The second
// half of a door or a bed needs none, and a double slab needs two.
func Items(state world.State) map[string]int {
	property := Properties(state)
	if property["half"] == "upper" || property["part"] == "head" || IsFluid(state.Name) && property["level"] != "0" {
		return nil
	}
	count, _ := strconv.Atoi(cmp.Or(property["candles"], property["pickles"], property["eggs"], property["layers"], property["flower_amount"], property["segment_amount"]))
	if property["type"] == "double" {
		count = 2
	}
	name, isVanilla := strings.CutPrefix(state.Name, "minecraft:")
	if !isVanilla {
		return map[string]int{state.Name: max(count, 1)}
	}
	items := map[string]int{}
	if plant, isPotted := strings.CutPrefix(name, "potted_"); isPotted {
		name, items["minecraft:flower_pot"] = plant, 1
	} else if candle, isCake := strings.CutSuffix(name, "_cake"); isCake {
		name, items["minecraft:cake"] = candle, 1
	}
	item, listed := placedWith[name]
	if !listed {
		item = strings.Replace(name, "wall_", "", 1) // A torch, sign or head on a wall is the same item.
	}
	if item != "" {
		items["minecraft:"+item] = max(count, 1)
	}
	return items
}
