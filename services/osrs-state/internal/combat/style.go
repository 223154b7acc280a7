package combat

import "slices"

// A Class is one of the three kinds of combat.
type Class int

// The classes.
const (
	Melee Class = iota
	Ranged
	Magic
)

// Classes lists the three classes.
var Classes = []Class{Melee, Ranged, Magic}

func (c Class) String() string { return []string{"melee", "ranged", "magic"}[c] }

// An AttackType selects the attack bonus that counts, and the defence bonus that it meets.
type AttackType int

// The attack types.
const (
	Stab AttackType = iota
	Slash
	Crush
	RangedAttack
	MagicAttack
	attackTypeCount
)

func (t AttackType) String() string { return []string{"stab", "slash", "crush", "ranged", "magic"}[t] }

// Class returns the class that the attack type belongs to.
func (t AttackType) Class() Class {
	return [...]Class{Stab: Melee, Slash: Melee, Crush: Melee, RangedAttack: Ranged, MagicAttack: Magic}[t]
}

// A Stance trades accuracy, strength, speed and defence against each other.
type Stance string

// The stances. ManualCast is a spell cast by hand, which any weapon allows.
const (
	Accurate          Stance = "Accurate"
	Aggressive        Stance = "Aggressive"
	Controlled        Stance = "Controlled"
	Defensive         Stance = "Defensive"
	Rapid             Stance = "Rapid"
	Longrange         Stance = "Longrange"
	Autocast          Stance = "Autocast"
	DefensiveAutocast Stance = "Defensive Autocast"
	ManualCast        Stance = "Manual Cast"
)

// A Style is one of the ways in which a weapon can attack.
type Style struct {
	Type   AttackType
	Stance Stance
}

// CastsSpell reports whether the style needs a spell. A powered staff's styles do not.
func (s Style) CastsSpell() bool {
	return s.Stance == Autocast || s.Stance == DefensiveAutocast || s.Stance == ManualCast
}

// Styles returns the styles of a weapon, which is nil for bare hands. Do not modify the list.
func Styles(weapon *Item) []Style {
	if weapon == nil || weapon.Category == "" {
		return stylesByCategory["Unarmed"]
	}
	if weapon.Category == "blunt" { // The wiki spells one item's category so.
		return stylesByCategory["Blunt"]
	}
	return slices.Clip(stylesByCategory[weapon.Category])
}

var stylesByCategory = map[string][]Style{
	"2h Sword":      {{Slash, Accurate}, {Slash, Aggressive}, {Crush, Aggressive}, {Slash, Defensive}},
	"Axe":           {{Slash, Accurate}, {Slash, Aggressive}, {Crush, Aggressive}, {Slash, Defensive}},
	"Banner":        {{Stab, Accurate}, {Slash, Aggressive}, {Crush, Controlled}, {Stab, Defensive}},
	"Bladed Staff":  {{Stab, Accurate}, {Slash, Aggressive}, {Crush, Defensive}, {MagicAttack, Autocast}, {MagicAttack, DefensiveAutocast}},
	"Bludgeon":      {{Crush, Aggressive}},
	"Blunt":         {{Crush, Accurate}, {Crush, Aggressive}, {Crush, Defensive}},
	"Bow":           {{RangedAttack, Accurate}, {RangedAttack, Rapid}, {RangedAttack, Longrange}},
	"Bulwark":       {{Crush, Accurate}},
	"Chinchompas":   {{RangedAttack, Accurate}, {RangedAttack, Rapid}, {RangedAttack, Longrange}},
	"Claw":          {{Slash, Accurate}, {Slash, Aggressive}, {Stab, Controlled}, {Slash, Defensive}},
	"Crossbow":      {{RangedAttack, Accurate}, {RangedAttack, Rapid}, {RangedAttack, Longrange}},
	"Flail":         {{Slash, Accurate}, {Slash, Aggressive}, {Slash, Defensive}},
	"Gun":           {{Crush, Aggressive}},
	"Multi-Melee":   {{Stab, Accurate}, {Slash, Aggressive}, {Crush, Aggressive}, {Slash, Defensive}},
	"Partisan":      {{Stab, Accurate}, {Stab, Aggressive}, {Crush, Aggressive}, {Stab, Defensive}},
	"Pickaxe":       {{Stab, Accurate}, {Stab, Aggressive}, {Crush, Aggressive}, {Stab, Defensive}},
	"Polearm":       {{Stab, Controlled}, {Slash, Aggressive}, {Stab, Defensive}},
	"Polestaff":     {{Crush, Accurate}, {Crush, Aggressive}, {Crush, Defensive}},
	"Powered Staff": {{MagicAttack, Accurate}, {MagicAttack, Longrange}},
	"Powered Wand":  {{MagicAttack, Accurate}, {MagicAttack, Longrange}},
	"Salamander":    {{Slash, Aggressive}, {RangedAttack, Rapid}, {MagicAttack, Defensive}},
	"Scythe":        {{Slash, Accurate}, {Slash, Aggressive}, {Crush, Aggressive}, {Slash, Defensive}},
	"Slash Sword":   {{Slash, Accurate}, {Slash, Aggressive}, {Stab, Controlled}, {Slash, Defensive}},
	"Spear":         {{Stab, Controlled}, {Slash, Controlled}, {Crush, Controlled}, {Stab, Defensive}},
	"Spiked":        {{Crush, Accurate}, {Crush, Aggressive}, {Stab, Controlled}, {Crush, Defensive}},
	"Stab Sword":    {{Stab, Accurate}, {Stab, Aggressive}, {Slash, Aggressive}, {Stab, Defensive}},
	"Staff":         {{Crush, Accurate}, {Crush, Aggressive}, {Crush, Defensive}, {MagicAttack, Autocast}, {MagicAttack, DefensiveAutocast}},
	"Thrown":        {{RangedAttack, Accurate}, {RangedAttack, Rapid}, {RangedAttack, Longrange}},
	"Unarmed":       {{Crush, Accurate}, {Crush, Aggressive}, {Crush, Defensive}},
	"Whip":          {{Slash, Accurate}, {Slash, Controlled}, {Slash, Defensive}},
}
