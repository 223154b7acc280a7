package companion

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/waygate/waygate/internal/decimal"
	"github.com/waygate/waygate/internal/lists"
	"github.com/waygate/waygate/services/osrs-state/internal/combat"
	"github.com/waygate/waygate/services/osrs-state/internal/source/fetch"
	"github.com/waygate/waygate/services/osrs-state/internal/source/prices"
)

const (
	// ammoBatch is how many arrows, bolts or darts a purchase of them is for.
	ammoBatch = 1000
	// maxPurchases caps the purchases listed for each style, with room for two in every slot.
	maxPurchases = 22
	// A cost is negligible if it is within a thousandth of the budget, and within maxNegligible coins.
	maxNegligible = 50_000
)

// A purchase is one item, with its ammunition if the account has none, and what it alone would add.
type purchase struct {
	Items             []boughtItem `json:"items"`
	Cost              int64        `json:"cost"`
	DPS               float64      `json:"dps"`
	DPSGain           float64      `json:"dpsGain"`
	DPSGainPerMillion float64      `json:"dpsGainPerMillion"`
}

type boughtItem struct {
	ID   int    `json:"id"`
	Name string `json:"name"`
	Qty  int64  `json:"qty"`
	Cost int64  `json:"cost"`
	Note string `json:"note,omitempty"`
}

// A basket is the best use of the whole budget.
type basket struct {
	Buy     []boughtItem `json:"buy"`
	Cost    int64        `json:"cost"`
	DPSGain float64      `json:"dpsGain"`
	ratedLoadout
	FasterKill *basket `json:"fasterKill,omitempty"` // It is set as in styleAdvice.
}

// wanted returns the usual version of each item that the account could use against the monster, and does not hold.
func (f *fighter) wanted(owned wardrobe) (items []*combat.Item) {
	for _, item := range f.catalog.Items {
		if item == f.catalog.Versions(item.Name)[0] && !item.IsVariant() && owned.held[item.ID] == 0 && f.progress.Lacks(item) == nil && item.UsableOn(f.monster) {
			items = append(items, item)
		}
	}
	return items
}

// isUncharged reports whether an item is the form in which a charged one is traded.
func isUncharged(item *combat.Item) bool {
	return slices.Contains([]string{"Uncharged", "Empty", "Inactive"}, item.Version)
}

// holdsSpent reports whether the account holds an item in a form that must be charged or repaired.
func (f *fighter) holdsSpent(item *combat.Item, owned wardrobe) bool {
	return slices.ContainsFunc(f.catalog.Versions(item.Name), func(v *combat.Item) bool {
		return owned.held[v.ID] > 0 && (v.Depleted() || isUncharged(v))
	})
}

// assembled gives the ids of the parts of the untradeable upgrades that players buy in parts.
var assembled = map[string][]int{
	"Abyssal tentacle": {4151, 12004}, "Avernic defender": {12954, 22477}, "Elidinis' ward (f)": {25985, 12827},
	"Ferocious gloves": {22983}, "Harmonised nightmare staff": {24422, 24511}, "Neitiznot faceguard": {10828, 24268},
}

// listing returns what to buy to have an item, or nil if the Grand Exchange has no price for that.
func (f *fighter) listing(item *combat.Item, owned wardrobe, m prices.Market) []boughtItem {
	if f.holdsSpent(item, owned) {
		return []boughtItem{{ID: item.ID, Name: item.Name, Qty: 1, Note: "Already owned; charge or repair it, which is not priced."}}
	}
	if assembled[item.Name] != nil {
		return partsListing(item, owned, m)
	}
	for _, version := range f.catalog.Versions(item.Name) {
		price, traded := m.PriceOf(version.ID)
		if !traded || version != item && !isUncharged(version) {
			continue
		}
		bought := boughtItem{ID: version.ID, Name: m.Catalog.NameOf(version.ID), Qty: 1}
		if item.UsedUp() {
			bought.Qty = ammoBatch
		}
		if version != item {
			bought.Note = "Its charges are not priced."
		}
		bought.Cost = price.Buy * bought.Qty
		return []boughtItem{bought}
	}
	return nil
}

// partsListing returns the parts of an untradeable item, or nil if one has no price. A part that is held costs nothing.
func partsListing(item *combat.Item, owned wardrobe, m prices.Market) (parts []boughtItem) {
	for _, id := range assembled[item.Name] {
		part := boughtItem{ID: id, Name: m.Catalog.NameOf(id), Qty: 1, Note: "Already owned; part of " + item.Name + "."}
		if owned.held[id] == 0 {
			price, traded := m.PriceOf(id)
			if !traded {
				return nil
			}
			part.Cost, part.Note = price.Buy, "Part of "+item.Name+"."
		}
		parts = append(parts, part)
	}
	return parts
}

// addPurchases adds to each style the purchases that fit a budget.
func (t tools) addPurchases(ctx context.Context, f *fighter, owned wardrobe, budget int64, styles []styleAdvice) (*fetch.Freshness, error) {
	m, err := t.sources.Prices.Market(ctx)
	if err != nil {
		return nil, err
	}
	var offers []combat.Offer
	listings := map[*combat.Item][]boughtItem{}
	for _, item := range f.wanted(owned) {
		if listings[item] = f.listing(item, owned, m); listings[item] != nil {
			offer := combat.Offer{Item: item}
			for _, bought := range listings[item] {
				offer.Cost += bought.Cost
			}
			offers = append(offers, offer)
		}
	}
	itemsOf := func(upgrade combat.Upgrade) []boughtItem {
		items := []boughtItem{}
		for _, offer := range upgrade.Taken {
			items = append(items, listings[offer.Item]...)
			f.checkRequirement(offer.Item)
			if offer.Item.IsRubyBolts() {
				f.note("The gain of ruby bolts is at full health, and shrinks during the kill.")
			}
		}
		return items
	}
	for i := range styles {
		advice := &styles[i]
		upgrades, err := advice.search.Upgrades(ctx, offers, budget)
		if err != nil {
			return nil, err
		}
		perMillion := func(u combat.Upgrade) float64 { return (u.DPS - advice.best.DPS) / float64(max(u.Cost, 1)) * 1e6 }
		upgrades = worthBuying(upgrades, min(budget/1000, maxNegligible))
		slices.SortStableFunc(upgrades, func(a, b combat.Upgrade) int { return cmp.Compare(perMillion(b), perMillion(a)) })
		upgrades, advice.PurchasesOmitted = shortlist(upgrades)
		for _, u := range upgrades {
			advice.Purchases = append(advice.Purchases, purchase{itemsOf(u), u.Cost, decimal.Round(u.DPS, 4), decimal.Round(u.DPS-advice.best.DPS, 4), decimal.Round(perMillion(u), 6)})
		}
		basketOf := func(u combat.Upgrade) *basket {
			return &basket{Buy: itemsOf(u), Cost: u.Cost, DPSGain: decimal.Round(u.DPS-advice.best.DPS, 4), ratedLoadout: f.describe(u.Loadout)}
		}
		if best := advice.search.BestWithin(offers, budget); best.Taken != nil {
			advice.WithinBudget = basketOf(best)
			if faster, found := advice.search.FasterWithoutRuby(best.Choice, offers, budget); found {
				f.note(fasterKillNote)
				advice.WithinBudget.FasterKill = basketOf(faster)
			}
		} else {
			f.note(fmt.Sprintf("Nothing within the budget improves %s.", advice.Style))
		}
	}
	f.Credit += ". " + prices.Credit
	f.note("Each of purchases is rated alone, so their gains do not add up; withinBudget is the best use of the whole budget for that style. Costs are instant-buy prices.")
	if f.view.State.Value.AccountType == "" {
		f.note("Whether the account is an ironman is unknown, so it is assumed to trade.")
	}
	return &m.Freshness, nil
}

// mainItem returns the item that an upgrade is about. Anything else that it takes is ammunition for that.
func mainItem(u combat.Upgrade) *combat.Item {
	if len(u.Taken) > 1 {
		return u.Gear[combat.Weapon]
	}
	return u.Taken[0].Item
}

// worthBuying drops each upgrade for which another in the same slot gives as much for no more coins. All costs up
// to negligible count as the same, or the ranking would start with leather armour for a few coins.
func worthBuying(upgrades []combat.Upgrade, negligible int64) (kept []combat.Upgrade) {
	slices.SortStableFunc(upgrades, func(a, b combat.Upgrade) int {
		return cmp.Or(cmp.Compare(max(a.Cost, negligible), max(b.Cost, negligible)), cmp.Compare(b.DPS, a.DPS), cmp.Compare(a.Cost, b.Cost))
	})
	most := map[combat.Slot]float64{}
	for _, u := range upgrades {
		if slot := mainItem(u).Slot; u.DPS > most[slot] {
			most[slot], kept = u.DPS, append(kept, u)
		}
	}
	return kept
}

// shortlist cuts a ranked list to maxPurchases, and keeps its order. Cheap trinkets rank highest, so it drops the
// smallest gains first, but never the first of a slot or the one that gains most there.
func shortlist(ranked []combat.Upgrade) (kept []combat.Upgrade, omitted int) {
	first, most := map[combat.Slot]*combat.Item{}, map[combat.Slot]float64{}
	for _, u := range ranked {
		item := mainItem(u)
		first[item.Slot], most[item.Slot] = cmp.Or(first[item.Slot], item), max(most[item.Slot], u.DPS)
	}
	spare := slices.DeleteFunc(slices.Clone(ranked), func(u combat.Upgrade) bool {
		item := mainItem(u)
		return first[item.Slot] == item || most[item.Slot] == u.DPS
	})
	slices.SortStableFunc(spare, func(a, b combat.Upgrade) int { return cmp.Compare(a.DPS, b.DPS) })
	dropped, _ := lists.First(spare, max(len(ranked)-maxPurchases, 0))
	return slices.DeleteFunc(ranked, func(u combat.Upgrade) bool {
		return slices.ContainsFunc(dropped, func(d combat.Upgrade) bool { return mainItem(d) == mainItem(u) })
	}), len(dropped)
}

// strongestBasket returns the style that reaches the most DPS with a budget, whether or not it buys anything.
func strongestBasket(styles []styleAdvice) string {
	reach := func(s styleAdvice) float64 {
		if s.WithinBudget != nil {
			return s.WithinBudget.DPS
		}
		return s.best.DPS
	}
	return slices.MaxFunc(styles, func(a, b styleAdvice) int { return cmp.Compare(reach(a), reach(b)) }).Style
}
