package combat

import (
	"cmp"
	"maps"
	"slices"
)

// An outfit is a choice of items for some slots. It is a list that shares its tail with other outfits.
type outfit struct {
	attack, strength int
	cost             int64
	item             *Item
	rest             *outfit
}

// A frontier holds the outfits with one set of traits that no other beats in attack, strength and cost at once (the
// Pareto frontier). The best outfit for any weapon is among them, because a rating never falls as a bonus rises.
type frontier struct {
	traits  traits
	outfits []outfit // They are sorted by strength and then attack, highest first.
	bound   totals   // It has the highest attack and the highest strength of any outfit.
}

// A frontierKey holds all that the frontiers depend on, so that weapons with the same key can share them.
type frontierKey struct {
	bonusRule
	relevant  traits
	twoHanded bool
}

// frontierKey returns the fight's key. Leaving out the traits that cannot matter keeps the frontiers few.
func (f *fight) frontierKey() frontierKey {
	relevant := voidArmour | voidHelms[f.class]
	if f.class != Melee {
		relevant |= eliteVoid
	}
	if f.undead {
		relevant |= anySalve
	}
	if f.onTask {
		relevant |= mask | maskImbued
	}
	if f.attackType == Crush {
		relevant |= inquisitorSet
	}
	if f.spell != nil {
		relevant |= tomes[f.spell.Element]
	}
	return frontierKey{f.bonusRule, relevant | armourOfWeapon[f.weapon.kind], f.weapon.TwoHanded}
}

// armourOfWeapon has the pieces that act only with one kind of weapon.
var armourOfWeapon = map[weaponKind]traits{
	dharokAxe: dharokSet, veracFlail: veracSet, macuahuitl: bloodMoonSet,
	obsidianWeapon: obsidianSet | berserkerNecklace, crystalBow: crystalSet,
}

// withoutPartialSets drops the pieces of incomplete sets that have an effect only when complete.
func (t traits) withoutPartialSets() traits {
	const helms = voidMeleeHelm | voidRangerHelm | voidMageHelm
	if !t.hasAll(voidArmour) || !t.hasAny(helms) {
		t &^= voidArmour | eliteVoid | helms
	}
	for _, set := range []traits{eliteVoid, dharokSet, veracSet, bloodMoonSet, obsidianSet} {
		if !t.hasAll(set) {
			t &^= set
		}
	}
	return t
}

// armourSlots lists the slots in the order that frontiers are built. All pieces of sets come first, up to Hands.
var armourSlots = []Slot{Head, Body, Legs, Hands, Neck, Shield, Cape, Feet, Ring, Ammo}

// buildFrontiers combines the offers of every slot but the weapon's, one slot at a time, within a budget.
func buildFrontiers(key frontierKey, offers *offersBySlot, budget int64) []frontier {
	frontiers := []frontier{{outfits: []outfit{{}}}}
	for _, slot := range armourSlots {
		if slot == Shield && key.twoHanded || slot == Ammo && key.firesAmmo {
			continue
		}
		choices := slotChoices(key, offers[slot], true)
		merged := map[traits][]outfit{}
		for _, before := range frontiers {
			for _, choice := range choices {
				t := before.traits | choice.traits
				if slot == Hands {
					t = t.withoutPartialSets()
				}
				merged[t] = appendPairs(merged[t], before.outfits, choice.outfits, budget)
			}
		}
		frontiers = pruneAll(merged)
	}
	return frontiers
}

// appendPairs appends each outfit with each choice added, if the budget allows.
func appendPairs(pairs, outfits, choices []outfit, budget int64) []outfit {
	for i, o := range outfits {
		for _, c := range choices {
			if o.cost+c.cost <= budget {
				pairs = append(pairs, outfit{o.attack + c.attack, o.strength + c.strength, o.cost + c.cost, c.item, &outfits[i]})
			}
		}
	}
	return pairs
}

// slotChoices returns the frontiers of one slot alone.
func slotChoices(key frontierKey, offers []Offer, mayBeEmpty bool) []frontier {
	choices := map[traits][]outfit{}
	if mayBeEmpty {
		choices[0] = []outfit{{}}
	}
	for _, offer := range offers {
		t := key.of(offer.Item)
		if t.traits &= key.relevant; t.attack > 0 || t.strength > 0 || t.traits != 0 || !mayBeEmpty {
			choices[t.traits] = append(choices[t.traits], outfit{t.attack, t.strength, offer.Cost, offer.Item, nil})
		}
	}
	return pruneAll(choices)
}

func pruneAll(byTraits map[traits][]outfit) (frontiers []frontier) {
	for _, t := range slices.Sorted(maps.Keys(byTraits)) {
		outfits := prune(byTraits[t])
		if len(outfits) == 0 {
			continue
		}
		mostAccurate := slices.MaxFunc(outfits, func(a, b outfit) int { return a.attack - b.attack })
		frontiers = append(frontiers, frontier{t, outfits, totals{mostAccurate.attack, outfits[0].strength, t}})
	}
	return frontiers
}

// prune sorts outfits, and drops each that an earlier one equals or beats in strength, attack and cost.
func prune(outfits []outfit) []outfit {
	slices.SortFunc(outfits, func(a, b outfit) int {
		switch {
		case a.strength != b.strength:
			return b.strength - a.strength
		case a.attack != b.attack:
			return b.attack - a.attack
		}
		return cmp.Compare(a.cost, b.cost)
	})
	// cheapest has the least cost at which a kept outfit reaches each attack bonus. Both rise along it.
	type step struct {
		attack int
		cost   int64
	}
	var cheapest []step
	kept := outfits[:0]
	for _, o := range outfits {
		above, same := slices.BinarySearchFunc(cheapest, o.attack, func(s step, attack int) int { return s.attack - attack })
		if above < len(cheapest) && cheapest[above].cost <= o.cost {
			continue
		}
		from := above
		for from > 0 && cheapest[from-1].cost >= o.cost {
			from--
		}
		if same {
			above++
		}
		cheapest = slices.Replace(cheapest, from, above, step{o.attack, o.cost})
		kept = append(kept, o)
	}
	return kept
}
