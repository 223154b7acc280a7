package world

import (
	"cmp"
	"strings"
)

// renamedBlockEntities maps the ids of 1.10 and earlier, in lower case, to the current ones.
// "spawner" is listed too, because people know that block entity by its block's id.
var renamedBlockEntities = map[string]string{
	"airportal":    "end_portal",
	"cauldron":     "brewing_stand",
	"control":      "command_block",
	"dldetector":   "daylight_detector",
	"enchanttable": "enchanting_table",
	"enderchest":   "ender_chest",
	"endgateway":   "end_gateway",
	"flowerpot":    "flower_pot",
	"mobspawner":   "mob_spawner",
	"music":        "noteblock",
	"recordplayer": "jukebox",
	"spawner":      "mob_spawner",
	"structure":    "structure_block",
	"trap":         "dispenser",
}

// Namespaced returns an id in lower case and with a namespace.
func Namespaced(id string) string {
	id = strings.ToLower(strings.TrimSpace(id))
	if strings.Contains(id, ":") {
		return id
	}
	return "minecraft:" + id
}

// ShortName returns an id without its namespace.
func ShortName(id string) string { return id[strings.Index(id, ":")+1:] }

// CurrentID returns the current, namespaced form of an id. renamed maps the game's former ids to
// its current ones, both without their namespace.
func CurrentID(id string, renamed map[string]string) string {
	id = Namespaced(id)
	if current, ok := renamed[strings.TrimPrefix(id, "minecraft:")]; ok {
		return "minecraft:" + current
	}
	return id
}

// BlockEntityID returns the current id of a block entity, given any of its ids.
func BlockEntityID(id string) string {
	// An id that ends in lower-case "cauldron" is not renamed. Only 1.8's "Cauldron" means the brewing
	// stand; the real cauldron stores no data.
	if strings.HasSuffix(id, "cauldron") {
		return Namespaced(id)
	}
	return CurrentID(id, renamedBlockEntities)
}

// renamedEntities maps former ids of entities, as foldedID gives them, to the current ones.
var renamedEntities = map[string]string{
	"entityhorse": "horse", "villagergolem": "iron_golem", "snowman": "snow_golem", "ozelot": "ocelot", "mushroomcow": "mooshroom",
	"pigzombie": "zombified_piglin", "zombiepigman": "zombified_piglin", "lavaslime": "magma_cube", "witherboss": "wither",
	"endercrystal": "end_crystal", "xporb": "experience_orb", "primedtnt": "tnt", "fallingsand": "falling_block",
	"minecartrideable": "minecart", "minecartchest": "chest_minecart", "minecarthopper": "hopper_minecart",
	"minecartfurnace": "furnace_minecart", "minecarttnt": "tnt_minecart",
}

// EntityKey returns a text that is the same for all the ids that a kind of entity has had, such
// as ItemFrame and minecraft:item_frame.
func EntityKey(id string) string {
	id = foldedID(id)
	return foldedID(cmp.Or(renamedEntities[id], id))
}

func foldedID(id string) string {
	return strings.ReplaceAll(strings.TrimPrefix(strings.ToLower(id), "minecraft:"), "_", "")
}

// MatchID reports whether an id fits a pattern, in which * stands for any text.
func MatchID(pattern, id string) bool {
	first, rest, hasStar := strings.Cut(pattern, "*")
	if !hasStar {
		return id == pattern
	}
	id, fits := strings.CutPrefix(id, first)
	for fits {
		part, after, hasStar := strings.Cut(rest, "*")
		if !hasStar {
			return strings.HasSuffix(id, part)
		}
		_, id, fits = strings.Cut(id, part)
		rest = after
	}
	return false
}

// HasWord reports whether an id holds any of the words, which are separated by spaces. A word
// must be whole, so "door" is in oak_door and not in oak_trapdoor.
func HasWord(id, words string) bool {
	name := "_" + ShortName(id) + "_"
	for word := range strings.FieldsSeq(words) {
		if strings.Contains(name, "_"+word+"_") {
			return true
		}
	}
	return false
}
