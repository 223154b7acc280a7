package block

import (
	"strings"

	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

// IsFluid reports whether a block is water or lava.
func IsFluid(id string) bool {
	return id == "minecraft:water" || id == "minecraft:lava" || id == "minecraft:bubble_column"
}

// HoldsWater reports whether a block is water or stands in it.
func HoldsWater(state world.State) bool {
	return EndsWith(state.Name, "water bubble_column kelp kelp_plant seagrass") || Property(state, "waterlogged") == "true"
}

// IsPassable reports whether a player can walk through a block.
func IsPassable(id string) bool { return table()[id].passable }

// NeedsSupport reports whether a block breaks without the block that it stands on, hangs from or
// is half of.
func NeedsSupport(state world.State) bool {
	if IsPassable(state.Name) {
		return !state.IsAir() && !IsFluid(state.Name)
	}
	return EndsWith(state.Name, "door bed carpet ladder bell repeater comparator cactus bamboo cocoa lily_pad cake scaffolding "+
		"pointed_dripstone amethyst_cluster amethyst_bud sea_pickle chorus_plant chorus_flower dripleaf azalea pitcher_crop piston_head sign") || IsLantern(state.Name)
}

// Falls reports whether a block falls when there is nothing under it.
func Falls(state world.State) bool {
	return EndsWith(state.Name, "sand gravel concrete_powder anvil dragon_egg") && state.Name != "minecraft:soul_sand"
}

// IsLantern reports whether a block is a lantern that can hang, rather than a glowing cube.
func IsLantern(id string) bool {
	return EndsWith(id, "lantern") && !EndsWith(id, "sea_lantern jack_o_lantern")
}

// IsCube reports whether a block fills its whole space, so that fences and panes join it.
func IsCube(state world.State) bool {
	if EndsWith(state.Name, "slab") {
		return Property(state, "type") == "double"
	}
	return !IsPassable(state.Name) && !NeedsSupport(state) && !strings.HasPrefix(world.ShortName(state.Name), "potted_") &&
		!EndsWith(state.Name, "stairs fence gate wall pane bars trapdoor chest chain rod anvil campfire cauldron hopper composter "+
			"lectern grindstone stonecutter brewing_stand enchanting_table flower_pot decorated_pot candle head skull egg "+
			"conduit daylight_detector sensor shrieker farmland dirt_path grass_path end_portal_frame heavy_core shelf statue barrier")
}

// IsContainer reports whether a block can store items.
func IsContainer(id string) bool {
	return EndsWith(id, "chest barrel shulker_box hopper dispenser dropper furnace smoker brewing_stand crafter "+
		"chiseled_bookshelf shelf decorated_pot jukebox lectern") && id != "minecraft:ender_chest"
}

// LooksBuilt reports whether a block is one that players craft or place, rather than one that
// terrain is made of. Villages and other structures look built too. A mod's block counts only if
// its name shows it.
func LooksBuilt(state world.State) bool {
	id := state.Name
	if EndsWith(id, "leaves") {
		return Property(state, "persistent") == "true"
	}
	if EndsWith(id, "moss_carpet smooth_basalt") {
		return false
	}
	return IsContainer(id) || world.HasWord(id, "planks stairs slab fence wall door trapdoor glass wool carpet concrete glazed brick bricks tiles "+
		"polished smooth chiseled cut stripped cobblestone cobbled torch lantern bed sign banner ladder rail bars chain table bookshelf "+
		"anvil lever button plate piston repeater comparator observer lamp wire farmland hay campfire cauldron composter loom "+
		"beacon potted pot purpur prismarine pillar waxed scaffolding tnt note mosaic wood") ||
		EndsWith(id, "iron_block gold_block diamond_block emerald_block lapis_block redstone_block coal_block netherite_block quartz_block copper_block") && !world.HasWord(id, "raw")
}

// EntityID returns the id of the block entity that a block has, if it has one.
func EntityID(id string) string {
	for kind := range strings.FieldsSeq("bed hanging_sign sign banner shulker_box skull campfire command_block shelf") {
		if EndsWith(id, kind) {
			return "minecraft:" + kind
		}
	}
	switch {
	case EndsWith(id, "head"):
		return "minecraft:skull"
	case id == "minecraft:bee_nest":
		return "minecraft:beehive"
	}
	return world.BlockEntityID(id)
}
