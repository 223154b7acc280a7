package item

import (
	"slices"
	"strings"

	"github.com/waygate/waygate/services/mc-rcon/internal/world"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/nbt"
)

// An Enchantment has today's namespaced id, whatever version stored it.
type Enchantment struct {
	ID    string
	Level int
}

// numberedEnchantments gives the ids of 1.12 and earlier. The numbers are from PrismarineJS's minecraft-data.
var numberedEnchantments = map[int64]string{
	0: "protection", 1: "fire_protection", 2: "feather_falling", 3: "blast_protection", 4: "projectile_protection",
	5: "respiration", 6: "aqua_affinity", 7: "thorns", 8: "depth_strider", 9: "frost_walker", 10: "binding_curse",
	16: "sharpness", 17: "smite", 18: "bane_of_arthropods", 19: "knockback", 20: "fire_aspect", 21: "looting", 22: "sweeping_edge",
	32: "efficiency", 33: "silk_touch", 34: "unbreaking", 35: "fortune", 48: "power", 49: "punch", 50: "flame", 51: "infinity",
	61: "luck_of_the_sea", 62: "lure", 70: "mending", 71: "vanishing_curse",
}

// enchantmentAliases has one former id, and the two names that the game shows in another word order.
var enchantmentAliases = map[string]string{
	"sweeping":           "sweeping_edge",
	"curse_of_binding":   "binding_curse",
	"curse_of_vanishing": "vanishing_curse",
}

// enchantmentID returns today's id of an enchantment, given any of its ids.
func enchantmentID(id string) string { return world.CurrentID(id, enchantmentAliases) }

// enchantmentList reads the form up to 1.20.4. It leaves out a number that only a mod knows.
func enchantmentList(list nbt.Value) []Enchantment {
	var found []Enchantment
	for entry := range list.Items() {
		fields := entry.Compound()
		id := fields.Get("id")
		name := id.Text()
		if id.Exists() && id.Kind() != nbt.KindString {
			name = numberedEnchantments[id.Int()]
		}
		if name != "" {
			found = append(found, Enchantment{enchantmentID(name), int(fields.Get("lvl").Int())})
		}
	}
	return found
}

// enchantmentsByID reads the form from 1.20.5, which is inside a levels tag up to 1.21.4.
func enchantmentsByID(component nbt.Value) []Enchantment {
	levels := component.Compound()
	if nested := levels.Get("levels"); nested.Kind() == nbt.KindCompound {
		levels = nested.Compound()
	}
	var found []Enchantment
	for _, field := range levels {
		found = append(found, Enchantment{enchantmentID(field.Name), int(field.Value.Int())})
	}
	// The game writes a compound's fields in no set order.
	slices.SortFunc(found, func(a, b Enchantment) int { return strings.Compare(a.ID, b.ID) })
	return found
}
