package companion

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/waygate/waygate/internal/decimal"
	"github.com/waygate/waygate/internal/lists"
	"github.com/waygate/waygate/services/osrs-state/internal/combat"
	"github.com/waygate/waygate/services/osrs-state/internal/source/wiki"
)

const (
	// maxToObtain caps the upgrades listed for each style. It is small, because each item costs the
	// wiki up to three queries.
	maxToObtain = 4
	// sourcesTimeout limits the wait for the wiki, so that there is still time to answer when it is
	// slow.
	sourcesTimeout = 12 * time.Second
)

// A toObtain is an upgrade for an ironman, and the ways to get it.
type toObtain struct {
	Name    string   `json:"name"`
	With    string   `json:"with,omitempty"` // It is ammunition that the account lacks too.
	DPS     float64  `json:"dps"`
	DPSGain float64  `json:"dpsGain"`
	Sources []string `json:"sources,omitempty"`
	Wiki    string   `json:"wiki"`
}

// addItemsToObtain adds to each style the upgrades that gain most, one for each slot, and where they come from.
func (t tools) addItemsToObtain(ctx context.Context, f *fighter, owned wardrobe, budget int64, styles []styleAdvice) error {
	var offers []combat.Offer
	for _, item := range f.wanted(owned) {
		// Without a price, only the table of requirements shows that an item can be had in the main game.
		if item.RequirementKnown() {
			offers = append(offers, combat.Offer{Item: item})
		}
	}
	f.note("An ironman cannot buy from players, so the budget applies only in shops. " +
		"toObtain lists the upgrades that gain most, whatever they cost, each rated alone, among items with known requirements.")
	f.Credit += ". " + wiki.Credit
	asking, cancel := context.WithTimeout(ctx, sourcesTimeout)
	defer cancel()
	for i := range styles {
		advice := &styles[i]
		upgrades, err := advice.search.Upgrades(ctx, offers, 0)
		if err != nil {
			return err
		}
		upgrades, _ = lists.First(worthBuying(upgrades, 0), maxToObtain) // With no costs, the most DPS comes first.
		for _, u := range upgrades {
			item := mainItem(u)
			entry := toObtain{Name: item.Name, DPS: decimal.Round(u.DPS, 4), DPSGain: decimal.Round(u.DPS-advice.best.DPS, 4), Wiki: wiki.Link(item.Name)}
			if other := slices.IndexFunc(u.Taken, func(o combat.Offer) bool { return o.Item != item }); other >= 0 {
				entry.With = u.Taken[other].Item.Name
			}
			if f.holdsSpent(item, owned) {
				entry.Sources = []string{"Already owned; charge or repair it"}
			} else if entry.Sources, err = t.briefSources(asking, f.droppedNames(item), budget); err != nil {
				f.note("Some sources are left out, and item_sources can be asked for them: " + err.Error() + ".")
			}
			advice.ToObtain = append(advice.ToObtain, entry)
		}
	}
	return nil
}

// droppedNames returns the names that the wiki's tables may have for an item. A charged one drops uncharged.
func (f *fighter) droppedNames(item *combat.Item) []string {
	names := []string{item.Name}
	if i := slices.IndexFunc(f.catalog.Versions(item.Name), isUncharged); i >= 0 {
		names = append(names, fmt.Sprintf("%s (%s)", item.Name, strings.ToLower(f.catalog.Versions(item.Name)[i].Version)))
	}
	return names
}

// briefSources describes a few ways to get an item. Shops that the budget covers come first, because they take no
// time. Then come the drops or, if there are none, the recipes, and last the other shops.
func (t tools) briefSources(ctx context.Context, names []string, budget int64) ([]string, error) {
	const most = 3
	var ways, otherShops []string
	// The shops and the drops are asked for at once, since all items share one time limit.
	var drops wiki.Rows[wiki.Drop]
	var dropsErr error
	var asking sync.WaitGroup
	asking.Go(func() { drops, dropsErr = t.sources.Wiki.DropsOf(ctx, names[len(names)-1]) })
	shops, err := t.sources.Wiki.Shops(ctx, names[0])
	asking.Wait()
	err = cmp.Or(err, dropsErr)
	for _, shop := range cheapestSellers(shops.List) {
		if shop.Price == nil {
			otherShops = append(otherShops, "Sold by "+shop.Name)
			continue
		}
		switch way := fmt.Sprintf("Sold by %s for %d %s", shop.Name, *shop.Price, shop.Currency); {
		case !strings.EqualFold(shop.Currency, "Coins"):
			otherShops = append(otherShops, way)
		case *shop.Price > budget:
			otherShops = append(otherShops, way+", which is over the budget")
		default:
			ways = append(ways, way)
		}
	}
	for _, drop := range likeliestFirst(drops.List) {
		ways = lists.AppendOnce(ways, fmt.Sprintf("%s: %s", drop.From, drop.Rarity))
	}
	if err == nil && len(drops.List) == 0 {
		var recipes wiki.Rows[wiki.Recipe]
		recipes, err = t.sources.Wiki.Recipes(ctx, names[0])
		for _, recipe := range recipes.List {
			var materials []string
			for _, material := range recipe.Materials {
				materials = append(materials, material.Name)
			}
			ways = append(ways, "Made from "+strings.Join(materials, ", "))
		}
	}
	ways, _ = lists.First(append(ways, otherShops...), most)
	return ways, err
}
