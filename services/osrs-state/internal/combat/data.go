// Package combat rates a player's ordinary attack on a monster, and finds the gear that rates best. It does no I/O.
//
// The formulas are those that the OSRS Wiki describes and its DPS calculator applies. Every product and quotient is cut
// to a whole number at once, so the order of the steps matters. Probabilities and averages are not rounded.
package combat

import (
	"maps"
	"slices"
	"strings"
)

// A Slot is a place where an item is worn.
type Slot int

// The slots.
const (
	Head Slot = iota
	Cape
	Neck
	Ammo
	Weapon
	Body
	Shield
	Legs
	Hands
	Feet
	Ring
	slotCount
)

var slotNames = []string{"head", "cape", "neck", "ammo", "weapon", "body", "shield", "legs", "hands", "feet", "ring"}

func (s Slot) String() string { return slotNames[s] }

// ParseSlot returns the slot of a lower-case name.
func ParseSlot(name string) (Slot, bool) {
	i := slices.Index(slotNames, name)
	return Slot(i), i >= 0
}

// Gear holds what is worn in each slot. An empty slot is nil.
type Gear [slotCount]*Item

// Bonuses are the figures of an item that affect damage.
type Bonuses struct {
	Attack         [attackTypeCount]int
	Strength       int
	RangedStrength int
	MagicStrength  int // It is in tenths of a percent.
}

// An Item is a piece of equipment. Only one that came from a [Data] has its effects and requirements.
type Item struct {
	ID        int
	Name      string
	Version   string // It is often empty. An example is "Charged".
	Slot      Slot
	Category  string // Only a weapon has one, such as "Whip".
	Speed     int    // It is the ticks between attacks.
	TwoHanded bool
	Bonuses

	// An ornamented, worn or locked item acts as its base item. For any other, these repeat its own id and name.
	baseID   int
	baseName string

	traits      traits
	kind        weaponKind
	requirement *Requirement
}

// IsVariant reports whether the item is an ornamented, worn or locked form of another.
func (i *Item) IsVariant() bool { return i.baseID != i.ID }

// A Monster is one version of a monster, at full health.
type Monster struct {
	ID      int
	Name    string
	Version string
	Size    int

	Hitpoints, DefenceLevel, MagicLevel int
	MagicAttack                         int
	Defence                             Defence
	Attributes                          []string // Examples are "undead" and "dragon".
	SlayerMonster                       bool
	Weakness                            string // It is an element, or empty.
	WeaknessPercent                     int
}

// Defence holds a monster's defence bonuses. Light, Standard and Heavy apply against those three
// kinds of ranged weapon.
type Defence struct {
	Stab, Slash, Crush, Magic int
	Light, Standard, Heavy    int
	FlatArmour                int
}

func (m *Monster) is(attribute string) bool { return slices.Contains(m.Attributes, attribute) }

// Data holds the game's equipment, monsters and spells. Nothing in it may be modified.
type Data struct {
	Items    []*Item // They are ordered by id.
	Monsters []*Monster
	Spells   []*Spell

	byID map[int]*Item
}

// NewData joins the lists, and gives each item its effects and requirements. Aliases maps the id of a variant to
// that of its base item.
func NewData(items []Item, aliases map[int]int, monsters []*Monster, spells []Spell) *Data {
	d := &Data{Monsters: monsters, Spells: linkSpells(spells), byID: make(map[int]*Item, len(items))}
	own := make(map[int]*Item, len(items))
	for _, item := range items {
		item.baseID, item.baseName = item.ID, item.Name
		item.traits, item.kind = traitsOf(&item), kindOf(&item)
		if item.affectsDamage() {
			item.requirement = requirementOf(item.Name)
		}
		own[item.ID], d.byID[item.ID] = &item, &item
	}
	for id, baseID := range aliases {
		if base := own[baseID]; base != nil {
			variant := *base
			variant.ID = id
			if listed := own[id]; listed != nil {
				variant.Name, variant.Version = listed.Name, listed.Version
			}
			d.byID[id] = &variant
		}
	}
	d.Items = slices.SortedFunc(maps.Values(d.byID), func(a, b *Item) int { return a.ID - b.ID })
	return d
}

// Item returns the item with that id, or nil.
func (d *Data) Item(id int) *Item { return d.byID[id] }

// affectsDamage reports whether wearing the item could raise damage.
func (i *Item) affectsDamage() bool {
	return i.traits != 0 || i.Slot == Weapon || i.Slot == Ammo ||
		max(slices.Max(i.Attack[:]), i.Strength, i.RangedStrength, i.MagicStrength) > 0
}

func hasAnyPrefix(name string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}
