package lookup

import (
	"cmp"
	"strings"
)

// ItemMatcher returns a test of whether query can mean an item of some name, and
// reports whether query holds a known short form.
func ItemMatcher(query string) (means func(name string) bool, short bool) {
	long := ExpandItem(query)
	words := Words(strings.TrimSuffix(long, "s"))
	means = func(name string) bool { return len(words) > 0 && abbreviates(words, Words(name)) }
	return means, Key(long) != Key(query)
}

// ExpandItem spells out what players shorten. Short forms that only cut words off,
// such as "rune scim", need no entry here.
func ExpandItem(query string) string {
	key := Key(query)
	if name := cmp.Or(nicknames[key], nicknames[strings.TrimSuffix(key, "s")]); name != "" {
		return name
	}
	words := Words(query)
	if len(words) > 1 && words[0] == "d" {
		words[0] = "dragon"
	}
	return Expand(words, shortWords)
}

// Expand joins words, after replacing each that has a long form.
func Expand(words []string, longForms map[string]string) string {
	for i, word := range words {
		if long, ok := longForms[word]; ok {
			words[i] = long
		}
	}
	return strings.Join(words, " ")
}

var shortWords = map[string]string{
	"abby":   "abyssal",
	"addy":   "adamant",
	"ammy":   "amulet",
	"baxe":   "battleaxe",
	"cbow":   "crossbow",
	"dh":     "dharoks",
	"hally":  "halberd",
	"legs":   "platelegs",
	"obby":   "obsidian",
	"pots":   "potion",
	"scimmy": "scimitar",
	"xbow":   "crossbow",
	"zammy":  "zamorak",
}

// nicknames gives an item's name by the Key of its nickname.
var nicknames = map[string]string{
	"acb":      "Armadyl crossbow",
	"ags":      "Armadyl godsword",
	"anguish":  "Necklace of anguish",
	"bcp":      "Bandos chestplate",
	"bgs":      "Bandos godsword",
	"blowpipe": "Toxic blowpipe",
	"bofa":     "Bow of faerdhinen",
	"bowfa":    "Bow of faerdhinen",
	"bp":       "Toxic blowpipe",
	"brew":     "Saradomin brew",
	"cball":    "Steel cannonball",
	"claws":    "Dragon claws",
	"dbone":    "Dragon bones",
	"dboots":   "Dragon boots",
	"dcb":      "Dragon crossbow",
	"dclaws":   "Dragon claws",
	"dds":      "Dragon dagger(p++)",
	"dfs":      "Dragonfire shield",
	"dhcb":     "Dragon hunter crossbow",
	"dhl":      "Dragon hunter lance",
	"dpick":    "Dragon pickaxe",
	"dscim":    "Dragon scimitar",
	"dwh":      "Dragon warhammer",
	"ely":      "Elysian spirit shield",
	"fang":     "Osmumten's fang",
	"fury":     "Amulet of fury",
	"gmaul":    "Granite maul",
	"msb":      "Magic shortbow",
	"nat":      "Nature rune",
	"occult":   "Occult necklace",
	"pegs":     "Pegasian boots",
	"ppot":     "Prayer potion",
	"prims":    "Primordial boots",
	"rapier":   "Ghrazi rapier",
	"rcb":      "Rune crossbow",
	"sang":     "Sanguinesti staff (uncharged)",
	"scythe":   "Scythe of vitur (uncharged)",
	"sgs":      "Saradomin godsword",
	"shadow":   "Tumeken's shadow (uncharged)",
	"tassets":  "Bandos tassets",
	"tassy":    "Bandos tassets",
	"tbow":     "Twisted bow",
	"torture":  "Amulet of torture",
	"vw":       "Voidwaker",
	"whip":     "Abyssal whip",
	"zcb":      "Zaryte crossbow",
	"zgs":      "Zamorak godsword",
}
