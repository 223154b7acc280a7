package combat

import (
	"cmp"
	"context"
	"slices"
)

// An Upgrade is the best loadout once some offers are taken.
type Upgrade struct {
	Choice
	Taken []Offer
	Cost  int64
}

// newUpgrade finds the offers that a choice uses. No offer may be for an owned item.
func newUpgrade(choice Choice, offers []Offer) Upgrade {
	upgrade, used := Upgrade{Choice: choice}, choice.Items()
	for _, offer := range offers {
		if slices.Contains(used, offer.Item) {
			upgrade.Taken = append(upgrade.Taken, offer)
			upgrade.Cost += offer.Cost
		}
	}
	return upgrade
}

// BestWithin returns the best loadout of the owned items and any offers that together fit the budget.
func (s Search) BestWithin(offers []Offer, budget int64) Upgrade {
	market := s.wardrobe(offers, budget)
	best := newUpgrade(market.best(market.offers[Weapon], s.Best()), offers)

	// Each offer is tried for removal, dearest first, and stays only if the DPS falls without it. A
	// bonus too small to change the max hit adds nothing.
	dearestFirst := slices.SortedFunc(slices.Values(best.Taken), func(a, b Offer) int { return cmp.Compare(b.Cost, a.Cost) })
	for _, doubted := range dearestFirst {
		others := slices.DeleteFunc(slices.Clone(best.Taken), func(o Offer) bool { return o == doubted })
		w := s.wardrobe(others, budget)
		if without := w.best([]Offer{w.offerOf(best.Gear[Weapon])}, Choice{}); without.DPS >= best.DPS {
			best = newUpgrade(without, others)
		}
	}
	return best
}

// FasterWithoutRuby returns a loadout without ruby bolts that kills sooner than best, and false if there is none. The
// search compares DPS at full health, and that of ruby bolts falls during the kill.
func (s Search) FasterWithoutRuby(best Choice, offers []Offer, budget int64) (Upgrade, bool) {
	if !slices.ContainsFunc(best.Items(), (*Item).IsRubyBolts) {
		return Upgrade{}, false
	}
	s.Owned = slices.DeleteFunc(slices.Clone(s.Owned), (*Item).IsRubyBolts)
	other := s.BestWithin(slices.DeleteFunc(slices.Clone(offers), func(o Offer) bool { return o.Item.IsRubyBolts() }), budget)
	return other, other.DPS > 0 && SecondsToKill(s.Player, other.Loadout, s.Monster) < SecondsToKill(s.Player, best.Loadout, s.Monster)
}

// offerOf returns the wardrobe's offer of a weapon, or bare hands if it has none.
func (w *wardrobe) offerOf(weapon *Item) Offer {
	return w.offers[Weapon][max(slices.IndexFunc(w.offers[Weapon], func(o Offer) bool { return o.Item == weapon }), 0)]
}

// Upgrades returns each offer within the budget that raises the best DPS when it is the only one taken, in the order
// of the offers. A weapon for which nothing is owned to fire comes with ammunition. It fails only if ctx ends.
func (s Search) Upgrades(ctx context.Context, offers []Offer, budget int64) ([]Upgrade, error) {
	owned, current := s.wardrobe(nil, budget), s.Best()

	// Only an owned weapon that would be the best with every offer free can be the best with one of them.
	free := make([]Offer, len(offers))
	for i, offer := range offers {
		free[i].Item = offer.Item
	}
	everything := s.wardrobe(free, 0)
	contenders := slices.DeleteFunc(slices.Clone(owned.offers[Weapon]), func(weapon Offer) bool {
		return everything.best([]Offer{weapon}, current).DPS <= current.DPS
	})

	market := s.wardrobe(offers, budget)
	var upgrades []Upgrade
	for _, offer := range offers {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		var choice Choice
		switch {
		case offer.Cost > budget:
		case offer.Item.Slot == Weapon:
			choice = owned.withWeapon(offer, &market, contenders, current)
		case !owned.hasAsGoodAs(offer.Item):
			choice = owned.withOnly(offer.Item.Slot, []Offer{offer}).best(contenders, current)
		}
		if choice.DPS > current.DPS {
			upgrades = append(upgrades, newUpgrade(choice, offers))
		}
	}
	return upgrades, nil
}

// withOnly returns a wardrobe that has other offers for one slot.
func (w wardrobe) withOnly(slot Slot, offers []Offer) *wardrobe {
	w.offers[slot], w.frontiers = offers, map[frontierKey][]frontier{}
	return &w
}

// withWeapon returns the best loadout that uses an offered weapon, or toBeat. The frontiers stay valid throughout,
// because they never hold ammunition that is fired.
func (w wardrobe) withWeapon(weapon Offer, market *wardrobe, contenders []Offer, toBeat Choice) Choice {
	switch item := weapon.Item; {
	case item.IsDart():
		w.darts = []Offer{weapon}
		toBeat = w.best(slices.DeleteFunc(slices.Clone(contenders), func(o Offer) bool { return o.Item == nil || !o.Item.IsBlowpipe() }), toBeat)
	case item.IsBlowpipe() && !slices.ContainsFunc(w.darts, func(o Offer) bool { return item.Holds(o.Item) }):
		w.darts = market.darts
	case item.NeedsAmmo() && !slices.ContainsFunc(w.offers[Ammo], func(o Offer) bool { return item.Fires(o.Item) }):
		w.offers[Ammo] = market.offers[Ammo]
	}
	return w.best([]Offer{weapon}, toBeat)
}

// hasAsGoodAs reports whether a piece of armour can be skipped, because an empty slot or an item of the wardrobe does
// all for the class that it does.
func (w *wardrobe) hasAsGoodAs(item *Item) bool {
	if item.Slot == Ammo {
		// Ammunition is of use only to a weapon that fires it, but anything else in its slot is like armour.
		fired := slices.ContainsFunc(w.offers[Weapon], func(o Offer) bool { return o.Item != nil && o.Item.Fires(item) })
		return !fired && max(item.Attack[Stab], item.Attack[Slash], item.Attack[Crush], item.Attack[MagicAttack], item.Strength, item.MagicStrength) <= 0
	}
	asGood := func(o Offer) bool {
		for t := range attackTypeCount {
			if t.Class() == w.Class && o.Item.Attack[t] < item.Attack[t] {
				return false
			}
		}
		return o.Item.traits == item.traits && (w.Class == Magic || o.Item.Strength >= item.Strength) &&
			(w.Class != Ranged || o.Item.RangedStrength >= item.RangedStrength) && (w.Class != Magic || o.Item.MagicStrength >= item.MagicStrength)
	}
	return asGood(Offer{Item: &Item{}}) || slices.ContainsFunc(w.offers[item.Slot], asGood)
}
