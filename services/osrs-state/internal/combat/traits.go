package combat

import "strings"

// traits is a set of the worn pieces that have an effect beyond their bonuses. It leaves out the weapon.
type traits uint64

const (
	salve traits = 1 << iota
	salveEnchanted
	salveImbued
	salveEnchantedImbued
	mask // This is a black mask or a slayer helmet.
	maskImbued

	voidMeleeHelm
	voidRangerHelm
	voidMageHelm
	voidTop
	voidRobe
	voidGloves
	eliteTop // An item with this trait also has voidTop.
	eliteRobe

	dharokHelm
	dharokBody
	dharokLegs
	veracHelm
	veracBody
	veracLegs
	bloodMoonHelm
	bloodMoonBody
	bloodMoonLegs
	obsidianHelm
	obsidianBody
	obsidianLegs
	inquisitorHelm
	inquisitorBody
	inquisitorLegs
	crystalHelm
	crystalBody
	crystalLegs

	berserkerNecklace
	fireTome
	waterTome
	earthTome
	virtus
	chargedQuiver
	rubyBolts
	diamondBolts
	broadAmmo
)

const (
	anySalve      = salve | salveEnchanted | salveImbued | salveEnchantedImbued
	voidArmour    = voidTop | voidRobe | voidGloves
	eliteVoid     = eliteTop | eliteRobe
	dharokSet     = dharokHelm | dharokBody | dharokLegs
	veracSet      = veracHelm | veracBody | veracLegs
	bloodMoonSet  = bloodMoonHelm | bloodMoonBody | bloodMoonLegs
	obsidianSet   = obsidianHelm | obsidianBody | obsidianLegs
	inquisitorSet = inquisitorHelm | inquisitorBody | inquisitorLegs
	crystalSet    = crystalHelm | crystalBody | crystalLegs
)

// voidHelms has the void helm of each class.
var voidHelms = [...]traits{Melee: voidMeleeHelm, Ranged: voidRangerHelm, Magic: voidMageHelm}

var tomes = map[string]traits{"fire": fireTome, "water": waterTome, "earth": earthTome}

func (t traits) hasAll(pieces traits) bool { return t&pieces == pieces }
func (t traits) hasAny(pieces traits) bool { return t&pieces != 0 }

// weigh returns weight if t has the piece, and otherwise 0.
func (t traits) weigh(piece traits, weight int) int {
	if t.hasAny(piece) {
		return weight
	}
	return 0
}

var traitsByName = map[string]traits{
	"Salve amulet": salve, "Salve amulet (e)": salveEnchanted, "Salve amulet(i)": salveImbued, "Salve amulet(ei)": salveEnchantedImbued,
	"Black mask": mask, "Slayer helmet": mask, "Black mask (i)": mask | maskImbued, "Slayer helmet (i)": mask | maskImbued,
	"Void melee helm": voidMeleeHelm, "Void ranger helm": voidRangerHelm, "Void mage helm": voidMageHelm,
	"Void knight top": voidTop, "Void knight robe": voidRobe, "Void knight gloves": voidGloves,
	"Elite void top": voidTop | eliteTop, "Elite void robe": voidRobe | eliteRobe,
	"Dharok's helm": dharokHelm, "Dharok's platebody": dharokBody, "Dharok's platelegs": dharokLegs,
	"Verac's helm": veracHelm, "Verac's brassard": veracBody, "Verac's plateskirt": veracLegs,
	"Blood moon helm": bloodMoonHelm, "Blood moon chestplate": bloodMoonBody, "Blood moon tassets": bloodMoonLegs,
	"Obsidian helmet": obsidianHelm, "Obsidian platebody": obsidianBody, "Obsidian platelegs": obsidianLegs,
	"Inquisitor's great helm": inquisitorHelm, "Inquisitor's hauberk": inquisitorBody, "Inquisitor's plateskirt": inquisitorLegs,
	"Crystal helm": crystalHelm, "Crystal body": crystalBody, "Crystal legs": crystalLegs,
	"Berserker necklace": berserkerNecklace,
	"Tome of fire":       fireTome, "Tome of water": waterTome, "Tome of earth": earthTome,
	"Virtus mask": virtus, "Virtus robe top": virtus, "Virtus robe bottom": virtus,
	"Dizana's quiver": chargedQuiver, "Blessed dizana's quiver": chargedQuiver, "Dizana's max cape": chargedQuiver,
	"Ruby bolts (e)": rubyBolts, "Ruby dragon bolts (e)": rubyBolts, "Diamond bolts (e)": diamondBolts, "Diamond dragon bolts (e)": diamondBolts,
	"Broad arrows": broadAmmo, "Seeking broad arrows": broadAmmo, "Broad bolts": broadAmmo, "Amethyst broad bolts": broadAmmo,
}

func traitsOf(item *Item) traits {
	t := traitsByName[item.Name]
	if item.Version == "Empty" || t == chargedQuiver && strings.HasPrefix(item.Version, "Uncharged") {
		return 0
	}
	return t
}

// IsRubyBolts reports whether the item is enchanted ruby bolts, which deal less as the monster weakens.
func (i *Item) IsRubyBolts() bool { return i.traits.hasAny(rubyBolts) }

// A weaponKind names the weapons that share an effect.
type weaponKind int

const (
	plainWeapon weaponKind = iota
	arclight
	silverlight
	burningClaws
	obsidianWeapon
	dragonLance
	keris
	wildernessWeapon // This is a charged chainmace, bow or sceptre of the revenants.
	leafBladed
	colossalBlade
	fang
	scythe
	twoHits
	macuahuitl
	veracFlail
	dharokAxe
	crystalBow
	twistedBow
	dragonCrossbow
	scorchingBow
	atlatl
	zaryteCrossbow
	sanguinesti
	shadow
	smokeStaff
	dragonWand
	purgingStaff
	harmonisedStaff
)

// weaponKinds gives the starts of the names of each kind of weapon.
var weaponKinds = map[weaponKind][]string{
	arclight:         {"Arclight", "Emberlight"},
	silverlight:      {"Silverlight", "Darklight"},
	burningClaws:     {"Burning claws"},
	obsidianWeapon:   {"Tzhaar-ket-", "Toktz-xil-ak", "Toktz-xil-ek", "Toktz-mej-tal"},
	dragonLance:      {"Dragon hunter lance"},
	keris:            {"Keris"},
	wildernessWeapon: {"Viggora's chainmace", "Ursine chainmace", "Craw's bow", "Webweaver bow", "Thammaron's sceptre", "Accursed sceptre"},
	leafBladed:       {"Leaf-bladed"},
	colossalBlade:    {"Colossal blade"},
	fang:             {"Osmumten's fang"},
	scythe:           {"Scythe of vitur"},
	twoHits:          {"Torag's hammers", "Sulphur blades", "Glacial temotli"},
	macuahuitl:       {"Dual macuahuitl"},
	veracFlail:       {"Verac's flail"},
	dharokAxe:        {"Dharok's greataxe"},
	crystalBow:       {"Bow of faerdhinen"},
	twistedBow:       {"Twisted bow"},
	dragonCrossbow:   {"Dragon hunter crossbow"},
	scorchingBow:     {"Scorching bow"},
	atlatl:           {"Eclipse atlatl"},
	zaryteCrossbow:   {"Zaryte crossbow"},
	sanguinesti:      {"Sanguinesti staff"},
	shadow:           {"Tumeken's shadow"},
	smokeStaff:       {"Smoke battlestaff", "Mystic smoke staff", "Twinflame staff"},
	dragonWand:       {"Dragon hunter wand"},
	purgingStaff:     {"Purging staff"},
	harmonisedStaff:  {"Harmonised nightmare staff"},
}

func kindOf(item *Item) weaponKind {
	if item.Slot != Weapon {
		return plainWeapon
	}
	if item.Name == "Crystal bow" { // The Gauntlet's bows start with the same words.
		return crystalBow
	}
	for kind, names := range weaponKinds {
		if hasAnyPrefix(item.Name, names...) && (kind != wildernessWeapon || item.Version == "Charged") {
			return kind
		}
	}
	return plainWeapon
}
