package combat

import (
	"slices"
	"strings"

	"github.com/waygate/waygate/internal/plaintext"
)

// A Spell is a combat spell.
type Spell struct {
	Name    string
	MaxHit  int
	Book    string // It is "standard", "ancient" or "arceuus".
	Element string // It is "air", "water", "earth", "fire" or empty.

	// tier holds the four spells that an elemental spell shares its damage with, such as the Surges.
	tier []*Spell
}

const magicDart = "Magic Dart"

// spellLevels has the Magic level of each spell that gear advice may choose.
var spellLevels = map[string]int{
	"Wind Strike": 1, "Water Strike": 5, "Earth Strike": 9, "Fire Strike": 13,
	"Wind Bolt": 17, "Water Bolt": 23, "Earth Bolt": 29, "Fire Bolt": 35,
	"Wind Blast": 41, "Water Blast": 47, "Earth Blast": 53, "Fire Blast": 59,
	"Wind Wave": 62, "Water Wave": 65, "Earth Wave": 70, "Fire Wave": 75,
	"Wind Surge": 81, "Water Surge": 85, "Earth Surge": 90, "Fire Surge": 95,
	"Smoke Rush": 50, "Shadow Rush": 52, "Blood Rush": 56, "Ice Rush": 58,
	"Smoke Burst": 62, "Shadow Burst": 64, "Blood Burst": 68, "Ice Burst": 70,
	"Smoke Blitz": 74, "Shadow Blitz": 76, "Blood Blitz": 80, "Ice Blitz": 82,
	"Smoke Barrage": 86, "Shadow Barrage": 88, "Blood Barrage": 92, "Ice Barrage": 94,
	"Inferior Demonbane": 44, "Superior Demonbane": 62, "Dark Demonbane": 82,
	"Iban Blast": 50, magicDart: 50,
}

// linkSpells copies the spells, and tells each elemental one its tier.
func linkSpells(spells []Spell) []*Spell {
	var linked []*Spell
	tiers := map[string][]*Spell{}
	for _, spell := range spells {
		linked = append(linked, &spell)
		if _, tier, _ := strings.Cut(spell.Name, " "); spell.Element != "" {
			tiers[tier] = append(tiers[tier], &spell)
		}
	}
	for _, tier := range tiers {
		for _, spell := range tier {
			spell.tier = tier
		}
	}
	return linked
}

// baseHit returns the spell's max hit before any bonus, at a boosted Magic level.
func (s *Spell) baseHit(level int) int {
	if s.Name == magicDart {
		return 10 + level/10
	}
	if s.tier == nil {
		return s.MaxHit
	}
	hit := 0
	for _, other := range s.tier {
		if other.Element == "air" || spellLevels[other.Name] <= level {
			hit = max(hit, other.MaxHit)
		}
	}
	return hit
}

func (s *Spell) isDemonbane() bool { return strings.HasSuffix(s.Name, "Demonbane") }

// CastableSpells returns the spells that progress allows. It does not consider runes.
func (d *Data) CastableSpells(progress Progress) []*Spell {
	return slices.DeleteFunc(slices.Clone(d.Spells), func(s *Spell) bool {
		level, known := spellLevels[s.Name]
		return !known || !progress.reaches("magic", level) ||
			s.Book == "ancient" && !progress.finished("Desert Treasure I") ||
			s.isDemonbane() && !progress.finished("A Kingdom Divided") ||
			s.Name == magicDart && !progress.reaches("slayer", 55)
	})
}

// Autocasts reports whether the weapon, which may be nil, can autocast the spell at the monster.
func Autocasts(weapon *Item, spell *Spell, monster *Monster) bool {
	if !slices.ContainsFunc(Styles(weapon), Style.CastsSpell) {
		return false
	}
	name := weapon.baseName
	castsDart := hasAnyPrefix(name, "Slayer's staff", "Staff of the dead", "Toxic staff of the dead", "Staff of light", "Staff of balance")
	switch {
	case spell.Name == "Iban Blast":
		return strings.HasPrefix(name, "Iban's staff")
	case spell.Name == magicDart:
		return castsDart
	case spell.isDemonbane():
		return monster.is("demon") && (castsDart && !hasAnyPrefix(name, "Staff of light", "Staff of balance") ||
			hasAnyPrefix(name, "Purging staff", "Kodai wand", "Master wand", "Ahrim's staff", "Blue moon spear"))
	case spell.Book == "ancient":
		return plaintext.ContainsAny(name, "ncient sceptre", "sceptre (a)") || hasAnyPrefix(name, "Ancient staff", "Kodai wand", "Master wand",
			"Nightmare staff", "Eldritch nightmare", "Volatile nightmare", "Blue moon spear", "Dragon hunter wand")
	case hasAnyPrefix(name, "Slayer's staff", "Void knight mace"):
		return strings.HasSuffix(spell.Name, " Wave") || strings.HasSuffix(spell.Name, " Surge")
	}
	return spell.Element != ""
}

// poweredHit returns the base hit of a powered staff's own spell, or false if the staff is not known.
func poweredHit(weapon *Item, level int) (hit int, known bool) {
	switch name := weapon.baseName; {
	case strings.HasPrefix(name, "Thammaron's sceptre"):
		hit = level/3 - 8
	case hasAnyPrefix(name, "Accursed sceptre", "Eye of ayak"):
		hit = level/3 - 6
	case strings.HasPrefix(name, "Trident of the seas"):
		hit = level/3 - 5
	case strings.HasPrefix(name, "Trident of the swamp"):
		hit = level/3 - 2
	case weapon.kind == sanguinesti:
		hit = level / 3
	case weapon.kind == shadow:
		hit = level/3 + 1
	case name == "Warped sceptre":
		hit = (8*level + 96) / 37
	default:
		return 0, false
	}
	return max(hit, 1), true
}
