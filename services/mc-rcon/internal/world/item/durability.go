package item

import (
	"slices"
	"strings"

	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

// The game stores only an item's wear, so these tables give how many uses each kind lasts.
var (
	toolDurability = map[string]int{"wooden": 59, "stone": 131, "copper": 190, "iron": 250, "golden": 32, "diamond": 1561, "netherite": 2031}
	// A piece of armour lasts its material's factor times its own.
	armourMaterials = map[string]int{"leather": 5, "golden": 7, "copper": 11, "chainmail": 15, "iron": 15, "turtle": 25, "diamond": 33, "netherite": 37}
	armourPieces    = map[string]int{"helmet": 11, "chestplate": 16, "leggings": 15, "boots": 13}

	otherDurability = map[string]int{
		"bow": 384, "brush": 64, "carrot_on_a_stick": 25, "crossbow": 465, "elytra": 432, "fishing_rod": 64, "flint_and_steel": 64,
		"mace": 500, "shears": 238, "shield": 336, "trident": 250, "warped_fungus_on_a_stick": 100, "wolf_armor": 64,
	}
)

// durability returns how many uses an item of the game's own lasts, or 0 if it does not wear.
func durability(id string) int {
	name := strings.TrimPrefix(id, "minecraft:")
	switch material, kind, _ := strings.Cut(name, "_"); kind {
	case "sword", "pickaxe", "axe", "shovel", "hoe", "spear":
		return toolDurability[material]
	case "helmet", "chestplate", "leggings", "boots":
		return armourMaterials[material] * armourPieces[kind]
	}
	return otherDurability[name]
}

// StackSize returns how many of an item fit in one slot. It knows the items that place blocks, and
// those that the game's traders take.
func StackSize(id string) int {
	name := world.ShortName(id)
	kind := name[strings.LastIndex(name, "_")+1:]
	switch {
	case slices.Contains([]string{"bucket", "egg", "ender_pearl", "snowball", "written_book"}, name), kind == "sign", kind == "banner":
		return 16
	case slices.Contains([]string{"bed", "boat", "bucket", "cake", "potion"}, kind), name == "writable_book", strings.HasSuffix(name, "shulker_box"), durability(id) > 0:
		return 1
	}
	return 64
}
