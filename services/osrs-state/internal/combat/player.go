package combat

import "slices"

// Levels holds a figure for each skill that combat uses: either levels, or boosts to them.
type Levels struct {
	Attack    int `json:"attack,omitzero"`
	Strength  int `json:"strength,omitzero"`
	Defence   int `json:"defence,omitzero"`
	Ranged    int `json:"ranged,omitzero"`
	Magic     int `json:"magic,omitzero"`
	Hitpoints int `json:"hitpoints,omitzero"`
	Prayer    int `json:"prayer,omitzero"`
}

// Skills lists the skills of [Levels], in lower case.
var Skills = []string{"attack", "strength", "defence", "ranged", "magic", "hitpoints", "prayer"}

// Of returns the field for one of [Skills], or nil for any other name.
func (l *Levels) Of(skill string) *int {
	i := slices.Index(Skills, skill)
	if i < 0 {
		return nil
	}
	return []*int{&l.Attack, &l.Strength, &l.Defence, &l.Ranged, &l.Magic, &l.Hitpoints, &l.Prayer}[i]
}

// A Player is all that affects an attack, apart from the loadout and the monster.
type Player struct {
	Levels Levels
	// Boosts are differences from Levels. Negative hitpoints are damage taken.
	Boosts  Levels
	Prayers []Prayer

	OnTask, InWilderness bool
	// KandarinDiary is the hard tier, which makes enchanted bolts act more often.
	KandarinDiary bool
}

// A Prayer is an offensive prayer.
type Prayer struct {
	Name  string
	Class Class
	// Scroll is set if the prayer must be unlocked by reading a scroll, which no source of account data reports.
	Scroll bool

	accuracy, strength int // These are the percent added to the level.
	magicStrength      int // It is in tenths of a percent.
	level, defence     int // These are the Prayer and Defence levels that it needs.
	quest              string
}

// Excludes reports whether two prayers raise the same figure, so that the game allows only one of them.
func (p Prayer) Excludes(other Prayer) bool {
	return p.Class == other.Class && (min(p.accuracy, other.accuracy) > 0 || min(p.strength, other.strength) > 0)
}

// Prayers lists the offensive prayers, the weakest of each class first.
var Prayers = []Prayer{
	{Name: "Burst of Strength", Class: Melee, strength: 5, level: 4},
	{Name: "Clarity of Thought", Class: Melee, accuracy: 5, level: 7},
	{Name: "Superhuman Strength", Class: Melee, strength: 10, level: 13},
	{Name: "Improved Reflexes", Class: Melee, accuracy: 10, level: 16},
	{Name: "Ultimate Strength", Class: Melee, strength: 15, level: 31},
	{Name: "Incredible Reflexes", Class: Melee, accuracy: 15, level: 34},
	{Name: "Chivalry", Class: Melee, accuracy: 15, strength: 18, level: 60, defence: 65, quest: "King's Ransom"},
	{Name: "Piety", Class: Melee, accuracy: 20, strength: 23, level: 70, defence: 70, quest: "King's Ransom"},
	{Name: "Sharp Eye", Class: Ranged, accuracy: 5, strength: 5, level: 8},
	{Name: "Hawk Eye", Class: Ranged, accuracy: 10, strength: 10, level: 26},
	{Name: "Eagle Eye", Class: Ranged, accuracy: 15, strength: 15, level: 44},
	{Name: "Deadeye", Class: Ranged, Scroll: true, accuracy: 18, strength: 18, level: 62},
	{Name: "Rigour", Class: Ranged, Scroll: true, accuracy: 20, strength: 23, level: 74, defence: 70},
	{Name: "Mystic Will", Class: Magic, accuracy: 5, level: 9},
	{Name: "Mystic Lore", Class: Magic, accuracy: 10, magicStrength: 10, level: 27},
	{Name: "Mystic Might", Class: Magic, accuracy: 15, magicStrength: 20, level: 45},
	{Name: "Mystic Vigour", Class: Magic, Scroll: true, accuracy: 18, magicStrength: 30, level: 63},
	{Name: "Augury", Class: Magic, Scroll: true, accuracy: 25, magicStrength: 40, level: 77, defence: 70},
}

// BestPrayers returns the strongest prayers of a class that progress allows.
func BestPrayers(class Class, progress Progress) []Prayer {
	var accuracy, strength *Prayer
	for _, p := range Prayers {
		if p.Class != class || !progress.reaches("prayer", p.level) || !progress.reaches("defence", p.defence) || !progress.finished(p.quest) {
			continue
		}
		if p.accuracy > 0 {
			accuracy = &p
		}
		if p.strength > 0 {
			strength = &p
		}
	}
	var best []Prayer
	if strength != nil && strength != accuracy {
		best = append(best, *strength)
	}
	if accuracy != nil {
		best = append(best, *accuracy)
	}
	return best
}

// combinedPrayer returns the strongest figures among the player's prayers of a class. They do not add up, because the
// game allows only one prayer for each figure.
func (p *Player) combinedPrayer(class Class) (sum Prayer) {
	for _, prayer := range p.Prayers {
		if prayer.Class == class {
			sum.accuracy = max(sum.accuracy, prayer.accuracy)
			sum.strength = max(sum.strength, prayer.strength)
			sum.magicStrength = max(sum.magicStrength, prayer.magicStrength)
		}
	}
	return sum
}

// A Potion boosts some skills by a flat amount and a percentage of the level.
type Potion struct {
	Name string
	// Items are the names, without doses, of the items that give this boost anywhere. A raid's potion has none.
	Items []string

	skills        []string
	flat, percent int
}

var (
	meleeSkills = []string{"attack", "strength", "defence"}
	raidSkills  = []string{"attack", "strength", "defence", "ranged", "magic"}
)

// Potions lists the boosts that can be named.
var Potions = []Potion{
	{"Super combat", []string{"Super combat potion", "Divine super combat potion"}, meleeSkills, 5, 15},
	{"Super attack", []string{"Super attack", "Divine super attack potion"}, []string{"attack"}, 5, 15},
	{"Super strength", []string{"Super strength", "Divine super strength potion"}, []string{"strength"}, 5, 15},
	{"Attack potion", []string{"Attack potion", "Combat potion"}, []string{"attack"}, 3, 10},
	{"Strength potion", []string{"Strength potion", "Combat potion"}, []string{"strength"}, 3, 10},
	{"Ranging potion", []string{"Ranging potion", "Divine ranging potion", "Bastion potion", "Divine bastion potion"}, []string{"ranged"}, 4, 10},
	{"Saturated heart", []string{"Saturated heart"}, []string{"magic"}, 4, 10},
	{"Imbued heart", []string{"Imbued heart"}, []string{"magic"}, 1, 10},
	{"Magic potion", []string{"Magic potion", "Divine magic potion", "Battlemage potion", "Divine battlemage potion"}, []string{"magic"}, 4, 0},
	{"Super ranging", nil, []string{"ranged"}, 5, 15},
	{"Super magic", nil, []string{"magic"}, 5, 15},
	{"Overload", nil, raidSkills, 5, 13},
	{"Overload (+)", nil, raidSkills, 6, 16},
	{"Smelling salts", nil, raidSkills, 11, 16},
}

// Drink raises the player's boosts to the potion's, and reports whether any rose. Boosts do not add up.
func (p *Player) Drink(potion Potion) (rose bool) {
	for _, skill := range potion.skills {
		if boost := potion.flat + *p.Levels.Of(skill)*potion.percent/100; boost > *p.Boosts.Of(skill) {
			*p.Boosts.Of(skill), rose = boost, true
		}
	}
	return rose
}

// Helps reports whether the potion boosts a skill that the class attacks with.
func (p Potion) Helps(class Class) bool {
	if class == Melee {
		return slices.Contains(p.skills, "attack") || slices.Contains(p.skills, "strength")
	}
	return slices.Contains(p.skills, class.String())
}
