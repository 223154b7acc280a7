package combat

import (
	"slices"
)

// A Search looks for the loadout of one class with the most DPS. Its answers are exact: they equal those of trying
// every combination. It leaves it to the caller to pass only items that the player can wear.
type Search struct {
	Player  Player
	Monster *Monster
	Class   Class
	Owned   []*Item
	Spells  []*Spell // These are the spells that the player can cast.
}

// An Offer is an item that can be had at a cost.
type Offer struct {
	Item *Item
	Cost int64
}

// A Choice is a loadout that a search found. A slot is empty if nothing there would add DPS.
type Choice struct {
	Loadout
	DPS float64
}

// Items returns everything that the loadout uses, with its dart.
func (l Loadout) Items() []*Item {
	return slices.DeleteFunc(append(l.Gear[:], l.Dart), func(item *Item) bool { return item == nil })
}

// Best returns the best loadout of the owned items. Its DPS is 0 if none of them can harm the monster.
func (s Search) Best() Choice {
	w := s.wardrobe(nil, 0)
	return w.best(w.offers[Weapon], Choice{})
}

type offersBySlot [slotCount][]Offer

// A wardrobe holds the items that one search may use, and the frontiers built from them so far.
type wardrobe struct {
	*Search
	offers    offersBySlot
	darts     []Offer
	budget    int64
	frontiers map[frontierKey][]frontier
}

// wardrobe returns a wardrobe of the owned items, which cost nothing, and the offers within the budget.
func (s Search) wardrobe(offers []Offer, budget int64) wardrobe {
	w := wardrobe{Search: &s, budget: budget, frontiers: map[frontierKey][]frontier{}}
	w.offers[Weapon] = []Offer{{}} // Bare hands are always a choice.
	add := func(offer Offer) {
		w.offers[offer.Item.Slot] = append(w.offers[offer.Item.Slot], offer)
		if offer.Item.IsDart() {
			w.darts = append(w.darts, offer)
		}
	}
	for _, item := range s.Owned {
		add(Offer{Item: item})
	}
	for _, offer := range offers {
		if offer.Cost <= budget {
			add(offer)
		}
	}
	return w
}

// best returns the best loadout with one of the weapons, or toBeat if none has more DPS than that.
func (w *wardrobe) best(weapons []Offer, toBeat Choice) Choice {
	for _, weapon := range weapons {
		for _, style := range Styles(weapon.Item) {
			if style.Type.Class() != w.Class || style.Stance == DefensiveAutocast { // That stance rates as Autocast does.
				continue
			}
			for _, armed := range w.arm(weapon, style) {
				toBeat = w.dress(armed, toBeat)
			}
		}
	}
	return toBeat
}

// An armament is a loadout with a weapon and what that fires or casts, but no armour yet.
type armament struct {
	Loadout
	cost int64
}

// arm returns the ways of attacking with a weapon in one style that could be the best.
func (w *wardrobe) arm(weapon Offer, style Style) (ways []armament) {
	plain := armament{Loadout{Style: style}, weapon.Cost}
	plain.Gear[Weapon] = weapon.Item
	switch {
	case style.CastsSpell():
		for _, spell := range w.spellsFor(weapon.Item) {
			plain.Spell = spell
			ways = append(ways, plain)
		}
	case weapon.Item != nil && weapon.Item.IsBlowpipe():
		for _, dart := range w.darts {
			if weapon.Item.Holds(dart.Item) {
				plain.Dart, plain.cost = dart.Item, weapon.Cost+dart.Cost
				ways = append(ways, plain)
			}
		}
	case weapon.Item != nil && weapon.Item.NeedsAmmo():
		fired := slices.DeleteFunc(slices.Clone(w.offers[Ammo]), func(ammo Offer) bool { return !weapon.Item.Fires(ammo.Item) })
		rule := bonusRule{attackType: style.Type, meleeStrength: w.Class == Melee || weapon.Item.kind == atlatl, firesAmmo: true}
		for _, choice := range slotChoices(frontierKey{bonusRule: rule, relevant: rubyBolts | diamondBolts | broadAmmo}, fired, false) {
			for _, ammo := range choice.outfits {
				plain.Gear[Ammo], plain.cost = ammo.item, weapon.Cost+ammo.cost
				ways = append(ways, plain)
			}
		}
	default:
		ways = append(ways, plain)
	}
	return ways
}

// spellsFor returns the spells that a weapon can autocast, without those that differ from another only in hitting less.
func (w *wardrobe) spellsFor(weapon *Item) (spells []*Spell) {
	level := w.Player.Levels.Magic + w.Player.Boosts.Magic
	for _, spell := range w.Spells {
		if !Autocasts(weapon, spell, w.Monster) {
			continue
		}
		alike := slices.IndexFunc(spells, func(s *Spell) bool {
			return s.Book == spell.Book && s.Element == spell.Element && (s.Name == magicDart) == (spell.Name == magicDart)
		})
		if alike < 0 {
			spells = append(spells, spell)
		} else if spell.baseHit(level) > spells[alike].baseHit(level) {
			spells[alike] = spell
		}
	}
	return spells
}

// dress returns the armament with its best armour, or toBeat if that has no more DPS.
func (w *wardrobe) dress(armed armament, toBeat Choice) Choice {
	f := newFight(&w.Player, w.Monster, armed.Loadout)
	if f.immune || armed.cost > w.budget {
		return toBeat
	}
	key := f.frontierKey()
	if w.frontiers[key] == nil {
		w.frontiers[key] = buildFrontiers(key, &w.offers, w.budget)
	}
	held := f.sum(armed.Loadout)
	for _, frontier := range w.frontiers[key] {
		if f.rate(held.plus(frontier.bound)).DPS <= toBeat.DPS {
			continue
		}
		var last *outfit
		for i := range frontier.outfits {
			// Strength falls along the list, so an outfit can be better only if it is more accurate than the last one rated.
			o := &frontier.outfits[i]
			if armed.cost+o.cost > w.budget || last != nil && o.attack <= last.attack {
				continue
			}
			last = o
			if dps := f.rate(held.plus(totals{o.attack, o.strength, frontier.traits})).DPS; dps > toBeat.DPS {
				toBeat = Choice{armed.wearing(o), dps}
			}
		}
	}
	return toBeat
}

func (l Loadout) wearing(o *outfit) Loadout {
	for ; o != nil; o = o.rest {
		if o.item != nil {
			l.Gear[o.item.Slot] = o.item
		}
	}
	return l
}
