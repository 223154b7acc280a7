package combat

import (
	"slices"
	"strings"
	"sync"

	"github.com/waygate/waygate/internal/plaintext"
)

// ammoGroups lists the ammunition that each weapon fires, by item id. The ids are the game's, as the OSRS Wiki's
// calculator had them in July 2026.
var ammoGroups = []struct {
	weapons []int
	extends int // These also fire the ammunition of this weapon, which is listed earlier.
	ammo    []int
}{
	// Karil's crossbow
	{weapons: []int{4734}, ammo: []int{4740}},
	// Training bow
	{weapons: []int{9705}, ammo: []int{9706}},
	// Orange salamander
	{weapons: []int{10146}, ammo: []int{10143}},
	// Red salamander
	{weapons: []int{10147}, ammo: []int{10144}},
	// Black salamander
	{weapons: []int{10148}, ammo: []int{10145}},
	// Swamp lizard
	{weapons: []int{10149}, ammo: []int{10142}},
	// Tecu salamander
	{weapons: []int{28834}, ammo: []int{28837}},
	// Eclipse atlatl
	{weapons: []int{29000}, ammo: []int{28991}},
	// Hunters' crossbow
	{weapons: []int{10156}, ammo: []int{10158, 10159}},
	// Hunters' sunlight crossbow
	{weapons: []int{28869}, ammo: []int{28872, 28878}},
	// Phoenix crossbow and others
	{weapons: []int{767, 837, 9174}, ammo: []int{877, 878, 879, 6061, 6062, 9236}},
	// Blurite crossbow
	{weapons: []int{9176}, extends: 767, ammo: []int{9139, 9237, 9286, 9293, 9300, 9335}},
	// Dorgeshuun crossbow
	{weapons: []int{8880}, extends: 9176, ammo: []int{8882, 9140, 9287, 9294, 9301}},
	// Iron crossbow
	{weapons: []int{9177}, extends: 9176, ammo: []int{880, 9140, 9145, 9238, 9287, 9292, 9294, 9299, 9301, 9306}},
	// Steel crossbow
	{weapons: []int{9179}, extends: 9177, ammo: []int{9141, 9239, 9288, 9295, 9302, 9336}},
	// Mithril crossbow
	{weapons: []int{9181}, extends: 9179, ammo: []int{9142, 9240, 9241, 9289, 9296, 9303, 9337, 9338}},
	// Adamant crossbow
	{weapons: []int{9183}, extends: 9181, ammo: []int{9143, 9242, 9243, 9290, 9297, 9304, 9339, 9340}},
	// Rune crossbow
	{weapons: []int{9185}, extends: 9183, ammo: []int{
		9144, 9244, 9245, 9291, 9298, 9305, 9341, 9342, 11875, 21316,
	}},
	// Armadyl crossbow and others
	{weapons: []int{11785, 21012, 21902, 26374, 33251}, extends: 9185, ammo: []int{
		21905, 21924, 21926, 21928, 21932, 21934, 21936, 21938, 21940, 21942, 21944, 21946, 21948, 21950, 21955,
		21957, 21959, 21961, 21963, 21965, 21967, 21969, 21971, 21973,
	}},
	// Ogre bow
	{weapons: []int{2883}, ammo: []int{2866, 4773, 4778, 4783, 4788, 4793}},
	// Comp ogre bow
	{weapons: []int{4827}, extends: 2883, ammo: []int{4798, 4803}},
	// Longbow and others
	{weapons: []int{839, 841, 11708, 23357}, ammo: []int{
		598, 882, 883, 884, 885, 942, 2532, 2533, 5616, 5617, 5622, 5623, 22227, 22228, 22229, 22230, 33553, 33559,
	}},
	// Oak shortbow and others
	{weapons: []int{843, 845, 4236}, extends: 839, ammo: []int{886, 887, 2534, 2535, 5618, 5624, 33565}},
	// Willow longbow and others
	{weapons: []int{847, 849, 10280}, extends: 843, ammo: []int{888, 889, 2536, 2537, 5619, 5625, 33571}},
	// Maple longbow and others
	{weapons: []int{851, 853}, extends: 847, ammo: []int{890, 891, 2538, 2539, 5620, 5626, 33577}},
	// Yew longbow and others
	{weapons: []int{855, 857, 10282}, extends: 851, ammo: []int{78, 892, 893, 2540, 2541, 5621, 5627, 33583}},
	// Magic longbow and others
	{weapons: []int{859, 861, 6724, 10284, 12788, 28794}, extends: 855, ammo: []int{
		4160, 21326, 21328, 21330, 21332, 21334, 21336, 33589, 33601,
	}},
	// Dark bow and others
	{weapons: []int{11235, 12424, 20997, 27610, 27612, 27853, 29591, 33245}, extends: 859, ammo: []int{11212, 11217, 11222, 11227, 11228, 11229, 33595}},
	// Light ballista and others
	{weapons: []int{19478, 19481}, ammo: []int{
		825, 826, 827, 828, 829, 830, 831, 832, 833, 834, 835, 836, 5642, 5643, 5644, 5645, 5646, 5647, 5648, 5649,
		5650, 5651, 5652, 5653, 19484, 19486, 19488, 19490, 21318, 21320, 21322, 21324,
	}},
}

var ammoByWeapon = sync.OnceValue(func() map[int][]int {
	table := map[int][]int{}
	for _, group := range ammoGroups {
		ammo := slices.Concat(table[group.extends], group.ammo)
		for _, weapon := range group.weapons {
			table[weapon] = ammo
		}
	}
	return table
})

// NeedsAmmo reports whether the item is a weapon that fires what is in the ammunition slot.
func (i *Item) NeedsAmmo() bool { return ammoByWeapon()[i.baseID] != nil }

// Fires reports whether the weapon accepts ammo, which may be nil.
func (i *Item) Fires(ammo *Item) bool {
	return ammo != nil && slices.Contains(ammoByWeapon()[i.baseID], ammo.baseID)
}

var blowpipes = []int{12926, 28688, 31575, 31579, 31583}

// IsBlowpipe reports whether the item is a charged blowpipe, which holds darts.
func (i *Item) IsBlowpipe() bool { return slices.Contains(blowpipes, i.baseID) }

// IsDart reports whether the item is a dart that a blowpipe can hold.
func (i *Item) IsDart() bool { return i.Slot == Weapon && strings.HasSuffix(i.baseName, " dart") }

// Holds reports whether the item is a blowpipe that the game lets hold dart. A wooden one takes only weaker darts.
func (i *Item) Holds(dart *Item) bool {
	if !i.IsBlowpipe() || !dart.IsDart() {
		return false
	}
	switch i.baseName {
	case "Camphor blowpipe":
		return !hasAnyPrefix(dart.baseName, "Adamant", "Rune", "Amethyst", "Dragon")
	case "Ironwood blowpipe":
		return !hasAnyPrefix(dart.baseName, "Rune", "Amethyst", "Dragon")
	case "Rosewood blowpipe":
		return !hasAnyPrefix(dart.baseName, "Amethyst", "Dragon")
	}
	return true
}

// UsedUp reports whether each attack uses up one of the item, as with arrows and darts.
func (i *Item) UsedUp() bool {
	thrown := i.Category == "Thrown" && !plaintext.ContainsAny(i.baseName, "blowpipe", "Tonalztics")
	return i.Slot == Ammo && i.RangedStrength+i.Attack[RangedAttack] > 0 || thrown || i.Category == "Chinchompas"
}
