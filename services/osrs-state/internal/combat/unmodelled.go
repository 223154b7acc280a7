package combat

import (
	"slices"
	"strings"
)

// unmodelledItems gives, by the start of an item's name, an effect that ratings leave out.
var unmodelledItems = []struct{ name, effect string }{
	{"Dark bow", "the second arrow"},
	{"Tonalztics of ralos", "its two weaker hits"},
	{"Soulreaper axe", "soul stacks"},
	{"Twinflame staff", "the second hit"},
	{"Tome of water", "its accuracy"},
	{"Chaos gauntlets", "the damage added to Bolt spells"},
	{"Confliction gauntlets", "the second accuracy roll after a miss"},
	{"Brimstone ring", "lowered magic defence"},
	{"Amulet of avarice", "its bonus against revenants"},
	{"Amulet of the damned", "stronger Barrows set effects"},
	{"Seeking ", "their least hit"},
	{"Venator bow", "bounces"},
	{"Eclipse atlatl", "burn damage"},
	{"Blue moon spear", "the set's extra attack"},
	{"Slayer's staff (e)", "the stronger Magic Dart on task"},
	{"Efaritay's aid", "its bonus against vampyres"},
	{"Gadderhammer", "its bonus against shades"},
}

// unmodelledMonsters gives, by name, what ratings leave out about a monster.
var unmodelledMonsters = map[string]string{
	"Tormented Demon":   "its shield and prayers",
	"Vardorvis":         "its Defence, which falls with its health",
	"The Hueycoatl":     "its phases and the limits on hits to its tail",
	"Doom of Mokhaiotl": "its phases",
	"Kalphite Queen":    "its prayers, beyond its defence bonuses",
	"Abyssal Sire":      "its phases",
	"Araxxor":           "its phases",
	"Yama":              "its phases",
	"Nex":               "its phases",
}

// Unmodelled names each effect that is present in a loadout or a monster, and that [Rate] leaves out. Special attacks
// and drained Defence are never rated, and are not listed.
func Unmodelled(l Loadout, monster *Monster) []string {
	var effects []string
	add := func(present bool, name, effect string) {
		if present {
			effects = append(effects, name+": "+effect)
		}
	}
	for _, item := range l.Gear {
		for _, known := range unmodelledItems {
			if item != nil {
				add(strings.HasPrefix(item.baseName, known.name), item.baseName, known.effect)
			}
		}
	}
	if weapon := l.Gear[Weapon]; weapon != nil {
		name, ammo := weapon.baseName, l.Gear[Ammo]
		add(weapon.Category == "Chinchompas", name, "accuracy by distance, and hits on other monsters")
		add(weapon.Category == "Salamander", name, "its own rules for damage")
		add(isRatBane(weapon) && monster.is("rat"), name, "its bonus against rats")
		add(monster.is("golem") && hasAnyPrefix(name, "Barronite mace", "Granite hammer"), name, "its bonus against golems")
		add(lacksAmmoRule(weapon), name, "its ammunition, which is not known")
		if _, known := poweredHit(weapon, 1); l.Style.Type == MagicAttack && !l.Style.CastsSpell() {
			add(!known, name, "its built-in spell, so no damage is counted")
		}
		if weapon.Fires(ammo) {
			add(strings.HasSuffix(ammo.baseName, "bolts (e)") && ammo.traits == 0, ammo.baseName, "the enchantment")
		}
	}
	if spell := l.Spell; spell != nil && l.Style.CastsSpell() {
		add(spell.isDemonbane(), spell.Name, "Mark of Darkness, and that it can be cast only on demons")
		add(hasAnyPrefix(spell.Name, "Claws of Guthix", "Flames of Zamorak", "Saradomin Strike"), spell.Name, "Charge")
		add(strings.HasSuffix(spell.Name, " Burst") || strings.HasSuffix(spell.Name, " Barrage"), spell.Name, "hits on other monsters")
	}
	add(unmodelledMonsters[monster.Name] != "", monster.Name, unmodelledMonsters[monster.Name])
	add(monster.is("vampyre1") || monster.is("vampyre2") || monster.is("vampyre3"), monster.Name,
		"weaker vampyres' resistance to ordinary weapons, and the bonuses of silver and blisterwood")
	add(monster.is("xerician") || slices.Contains(tombsOfAmascut, monster.ID) || slices.Contains(theatreOfBlood, monster.ID), monster.Name,
		"raid scaling, and the rules of its room")
	return effects
}
