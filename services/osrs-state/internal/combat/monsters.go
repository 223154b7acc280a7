package combat

import "slices"

// These lists hold monster ids, as the OSRS Wiki's calculator had them in July 2026.
var (
	// No melee attack harms these, except a polearm on Zulrah.
	immuneToMelee = []int{
		494, 2042, 2043, 2044, 7533, 7706, 7708, 12214, 12215, 12219,
	}
	// Of melee attacks, only a salamander's harms these.
	reachedBySalamanders = []int{
		3169, 3170, 3171, 3172, 3173, 3174, 3175, 3176, 3177, 3178, 3179, 3180, 3181, 3182, 3183, 7037,
	}
	// No ranged attack harms these.
	immuneToRanged = []int{
		2137, 2138, 2139, 2140, 2141, 2142, 2463, 2464, 2465, 2466, 2467, 2468, 7540, 7543, 7544, 7545, 7568, 7851,
		7854, 7855, 7882, 7883, 7886, 7887, 7888, 7889,
	}
	// No spell harms these.
	immuneToMagic = []int{
		2137, 2138, 2139, 2140, 2141, 2142, 2463, 2464, 2465, 2466, 2467, 2468, 7851, 7854, 7855, 7882, 7883, 7886,
		7887, 7888, 7889,
	}
	// These resist magic with their Defence level, and not their Magic level.
	magicMeetsDefence = []int{
		7584, 7585, 8369, 8370, 8371, 8372, 8373, 8374, 8917, 8918, 8919, 8920, 9118, 10830, 10831, 10832, 10833,
		10834, 10835, 10847, 10848, 10849, 10850, 10851, 10852, 11709, 11712,
	}
	// These grow with the raid level and the party.
	tombsOfAmascut = []int{
		11719, 11721, 11724, 11725, 11726, 11730, 11732, 11733, 11750, 11751, 11752, 11753, 11754, 11755, 11756,
		11757, 11758, 11761, 11762, 11763, 11764, 11778, 11779, 11780, 11789, 11790, 11791, 11792, 11793, 11794,
		11795, 11796, 11797, 11798, 11799,
	}
	// These grow with the party.
	theatreOfBlood = []int{
		8339, 8340, 8342, 8343, 8344, 8345, 8346, 8347, 8348, 8349, 8350, 8351, 8352, 8353, 8355, 8356, 8357, 8359,
		8360, 8361, 8362, 8363, 8364, 8365, 8366, 8367, 8369, 8370, 8371, 8372, 8373, 8374, 8376, 8381, 8382, 8383,
		8384, 8385, 8387, 8388, 10767, 10768, 10770, 10771, 10772, 10774, 10775, 10776, 10777, 10778, 10779, 10780,
		10781, 10782, 10783, 10784, 10785, 10787, 10788, 10789, 10791, 10792, 10793, 10794, 10795, 10796, 10797,
		10798, 10799, 10800, 10801, 10802, 10804, 10805, 10806, 10808, 10809, 10810, 10812, 10813, 10814, 10815,
		10816, 10817, 10818, 10819, 10820, 10821, 10822, 10823, 10824, 10825, 10826, 10827, 10828, 10829, 10830,
		10831, 10832, 10833, 10834, 10835, 10837, 10841, 10842, 10843, 10844, 10845, 10847, 10848, 10849, 10850,
		10851, 10852, 10854, 10858, 10859, 10860, 10861, 10862, 10864, 10865, 10867, 10868,
	}
)

// defenceRoll returns the monster's roll against an attack type from a category of weapon.
func (m *Monster) defenceRoll(attack AttackType, category string) int {
	level, bonus := m.DefenceLevel, 0
	switch attack {
	case Stab:
		bonus = m.Defence.Stab
	case Slash:
		bonus = m.Defence.Slash
	case Crush:
		bonus = m.Defence.Crush
	case RangedAttack:
		bonus = m.Defence.againstRanged(category)
	default:
		bonus = m.Defence.Magic
		if !slices.Contains(magicMeetsDefence, m.ID) {
			level = m.MagicLevel
		}
	}
	return (level + 9) * (bonus + 64)
}

func (d Defence) againstRanged(category string) int {
	switch category {
	case "Thrown":
		return d.Light
	case "Crossbow", "Chinchompas":
		return d.Heavy
	case "Salamander":
		return (d.Light + d.Standard + d.Heavy) / 3
	}
	return d.Standard
}

// immuneTo reports whether no attack of a class, from a category of weapon, harms the monster.
func (m *Monster) immuneTo(class Class, category string) bool {
	switch class {
	case Ranged:
		return slices.Contains(immuneToRanged, m.ID)
	case Magic:
		return slices.Contains(immuneToMagic, m.ID)
	}
	polearm, salamander := category == "Polearm", category == "Salamander"
	switch {
	case slices.Contains(immuneToMelee, m.ID):
		return m.Name != "Zulrah" || !polearm
	case slices.Contains(reachedBySalamanders, m.ID):
		return !salamander
	}
	return m.is("flying") && !polearm && !salamander
}

// demonbanePercent returns how much of a demonbane effect the monster feels.
func (m *Monster) demonbanePercent() int {
	switch {
	case !m.is("demon"):
		return 0
	case m.Name == "Duke Sucellus":
		return 70
	case m.Name == "Yama":
		return 120
	}
	return 100
}
