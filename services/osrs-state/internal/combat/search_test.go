package combat_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/waygate/waygate/internal/sim/osrsweb"
	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/services/osrs-state/internal/combat"
)

var maxed = combat.Levels{Attack: 99, Strength: 99, Defence: 99, Ranged: 99, Magic: 99, Hitpoints: 99, Prayer: 99}

// kits are items that act together, each with a monster that brings their effect out. Banks of single random items
// would hardly ever hold a whole set.
var kits = []struct{ monster, items string }{
	{"Vorkath", "Void melee helm,Void knight top,Void knight robe,Void knight gloves,Abyssal whip"},
	{"Zulrah", "Void ranger helm,Elite void top,Elite void robe,Void knight top,Void knight gloves,Toxic blowpipe,Rune dart,Dragon dart"},
	{"Kraken", "Void mage helm,Elite void top,Elite void robe,Void knight gloves,Trident of the seas,Tumeken's shadow"},
	{"Giant Mole", "Dharok's helm,Dharok's platebody,Dharok's platelegs,Dharok's greataxe"},
	{"Kalphite Queen", "Verac's helm,Verac's brassard,Verac's plateskirt,Verac's flail,Keris partisan"},
	{"Blue Moon", "Blood moon helm,Blood moon chestplate,Blood moon tassets,Dual macuahuitl,Sulphur blades"},
	{"Hill Giant", "Obsidian helmet,Obsidian platebody,Obsidian platelegs,Berserker necklace,Toktz-xil-ak"},
	{"Cerberus", "Inquisitor's great helm,Inquisitor's hauberk,Inquisitor's plateskirt,Inquisitor's mace,Scythe of vitur,Emberlight"},
	{"General Graardor", "Crystal helm,Crystal body,Crystal legs,Bow of faerdhinen"},
	{"Vorkath", "Salve amulet(ei),Salve amulet (e),Slayer helmet (i),Dragon hunter crossbow,Ruby dragon bolts (e),Diamond bolts (e),Dragon bolts"},
	{"Aberrant spectre", "Salve amulet,Black mask,Slayer helmet (i),Eclipse atlatl,Atlatl dart,Amulet of strength"},
	{"Kurask", "Leaf-bladed battleaxe,Rune crossbow,Broad bolts,Runite bolts,Slayer's staff"},
	{"Abyssal demon", "Virtus mask,Virtus robe top,Ancestral hat,Kodai wand,Purging staff"},
	{"Ice demon", "Tome of fire,Mage's book,Smoke battlestaff,Harmonised nightmare staff"},
	{"Corporeal Beast", "Osmumten's fang,Zaryte crossbow,Ruby bolts (e),Dizana's quiver,Ava's assembler,Twisted bow,Dragon arrow"},
	{"Callisto", "Webweaver bow,Ursine chainmace,Accursed sceptre,Black salamander,Harralander tar"},
}

// rounds returns how many random searches to try: some for each kit, and a third as many in a short run.
func rounds(perKit int) int {
	if testing.Short() {
		perKit /= 3
	}
	return perKit * len(kits)
}

// randomSearch returns a search with no class yet, over most of a kit and some random items.
func randomSearch(t *testing.T, random *rand.Rand, round int) combat.Search {
	data, kit := realData(t), kits[round%len(kits)]
	s := combat.Search{Monster: monster(t, kit.monster, "")}
	if random.IntN(4) == 0 {
		s.Monster = data.Monsters[random.IntN(len(data.Monsters))]
	}
	for name := range strings.SplitSeq(kit.items, ",") {
		if random.IntN(10) > 0 {
			s.Owned = append(s.Owned, must(data.FindItem(name)))
		}
	}
	for len(s.Owned) < 12 {
		if item := data.Items[random.IntN(len(data.Items))]; item.UsableOn(s.Monster) && item.RequirementKnown() && !slices.Contains(s.Owned, item) {
			s.Owned = append(s.Owned, item)
		}
	}
	for _, skill := range combat.Skills {
		*s.Player.Levels.Of(skill) = 30 + random.IntN(70)
	}
	s.Player.Boosts.Hitpoints = -random.IntN(s.Player.Levels.Hitpoints)
	s.Player.Prayers = []combat.Prayer{combat.Prayers[random.IntN(len(combat.Prayers))]}
	s.Player.OnTask, s.Player.InWilderness, s.Player.KandarinDiary = random.IntN(2) == 0, random.IntN(2) == 0, random.IntN(2) == 0
	s.Spells = data.CastableSpells(combat.Progress{Levels: map[string]int{"magic": s.Player.Levels.Magic}})
	return s
}

// exhaustive rates every combination of the items that fits the budget, and returns the most DPS.
func exhaustive(s combat.Search, offers []combat.Offer, budget int64) (best float64) {
	costs, items := map[*combat.Item]int64{}, slices.Clone(s.Owned)
	for _, offer := range offers {
		costs[offer.Item], items = offer.Cost, append(items, offer.Item)
	}
	rate := func(l combat.Loadout) {
		var cost int64
		for _, item := range l.Items() {
			cost += costs[item]
		}
		if cost <= budget {
			best = max(best, combat.Rate(s.Player, l, s.Monster).DPS)
		}
	}
	var fill func(l combat.Loadout, rest []*combat.Item)
	fill = func(l combat.Loadout, rest []*combat.Item) {
		for i, item := range rest {
			if with := l; l.Gear[item.Slot] == nil && item.Slot != combat.Weapon {
				with.Gear[item.Slot] = item
				fill(with, rest[i+1:])
			}
		}
		rate(l)
	}
	for _, weapon := range append([]*combat.Item{nil}, items...) {
		if weapon != nil && weapon.Slot != combat.Weapon {
			continue
		}
		for _, style := range combat.Styles(weapon) {
			l := combat.Loadout{Style: style}
			l.Gear[combat.Weapon] = weapon
			switch {
			case style.Type.Class() != s.Class:
			case style.CastsSpell():
				for _, l.Spell = range s.Spells {
					if combat.Autocasts(weapon, l.Spell, s.Monster) {
						fill(l, items)
					}
				}
			case weapon != nil && weapon.IsBlowpipe():
				for _, l.Dart = range items {
					if weapon.Holds(l.Dart) {
						fill(l, items)
					}
				}
			default:
				fill(l, items)
			}
		}
	}
	return best
}

func TestBestEqualsAnExhaustiveSearch(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(18, 1))
	for round := range rounds(12) {
		s := randomSearch(t, random, round)
		for _, s.Class = range combat.Classes {
			best := s.Best()
			if want := exhaustive(s, nil, 0); best.DPS != want {
				t.Fatalf("round %d, %s on %s: %v DPS, want %v", round, s.Class, s.Monster.Name, best.DPS, want)
			}
			if best.DPS > 0 && combat.Rate(s.Player, best.Loadout, s.Monster).DPS != best.DPS {
				t.Fatalf("round %d, %s: the loadout does not rate as the search said", round, s.Class)
			}
		}
	}
}

func TestPurchasesEqualAnExhaustiveSearch(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(18, 2))
	for round := range rounds(6) {
		s := randomSearch(t, random, round)
		random.Shuffle(len(s.Owned), func(i, j int) { s.Owned[i], s.Owned[j] = s.Owned[j], s.Owned[i] })
		var offers []combat.Offer
		for _, item := range s.Owned[6:] {
			offers = append(offers, combat.Offer{Item: item, Cost: 1 + random.Int64N(100)})
		}
		s.Owned = s.Owned[:6]
		budget := 20 + random.Int64N(200)
		for _, s.Class = range combat.Classes {
			basket := s.BestWithin(offers, budget)
			if want := exhaustive(s, offers, budget); basket.DPS != want || basket.Cost > budget {
				t.Fatalf("round %d, %s: %v DPS for %d, want %v within %d", round, s.Class, basket.DPS, basket.Cost, want, budget)
			}
			current, upgrades := s.Best().DPS, must(s.Upgrades(t.Context(), offers, budget))
			for _, offer := range offers {
				got := current
				for _, upgrade := range upgrades {
					if slices.Equal(upgrade.Taken, []combat.Offer{offer}) {
						got = upgrade.DPS
					}
				}
				if want := exhaustive(s, []combat.Offer{offer}, budget); got != want {
					t.Fatalf("round %d, %s with %s: %v DPS, want %v", round, s.Class, offer.Item.Name, got, want)
				}
			}
		}
	}
}

// benchSearch returns a search on task against Vorkath, where the most effects apply, with random usable items. It
// also returns an offer of every other usable item that has a price, or is the charged form of one that has.
func benchSearch(b *testing.B, owned int) (s combat.Search, offers []combat.Offer) {
	data := realData(b)
	s = combat.Search{Player: combat.Player{Levels: maxed, OnTask: true}, Monster: monster(b, "Vorkath", ""), Spells: data.CastableSpells(combat.Progress{})}
	prices := map[int]int64{}
	for _, item := range must(osrsweb.RealItems(testenv.Shared(b, "osrs"))) {
		prices[item.ID] = item.High
	}
	usable := slices.DeleteFunc(slices.Clone(data.Items), func(item *combat.Item) bool { return !item.UsableOn(s.Monster) })
	rand.New(rand.NewPCG(18, 3)).Shuffle(len(usable), func(i, j int) { usable[i], usable[j] = usable[j], usable[i] })
	s.Owned = usable[:owned]
	for _, item := range usable[owned:] {
		if i := slices.IndexFunc(data.Versions(item.Name), func(v *combat.Item) bool { return prices[v.ID] > 0 }); i >= 0 {
			offers = append(offers, combat.Offer{Item: item, Cost: prices[data.Versions(item.Name)[i].ID]})
		}
	}
	return s, offers
}

func BenchmarkBestOfAThousandItems(b *testing.B) {
	s, _ := benchSearch(b, 1000)
	for b.Loop() {
		for _, s.Class = range combat.Classes {
			s.FasterWithoutRuby(s.Best(), nil, 0)
		}
	}
}

func BenchmarkPurchases(b *testing.B) {
	for name, owned := range map[string]int{"1000 owned": 1000, "100 owned": 100, "nothing owned": 0} {
		b.Run(name, func(b *testing.B) {
			s, offers := benchSearch(b, owned)
			for b.Loop() {
				for _, s.Class = range combat.Classes {
					s.FasterWithoutRuby(s.Best(), nil, 0)
					s.FasterWithoutRuby(s.BestWithin(offers, math.MaxInt64/2).Choice, offers, math.MaxInt64/2)
					must(s.Upgrades(b.Context(), offers, math.MaxInt64/2))
				}
			}
			b.ReportMetric(float64(len(offers)), "offers")
		})
	}
}
