package companion

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/waygate/waygate/internal/lists"
	"github.com/waygate/waygate/pkg/spoke"
	"github.com/waygate/waygate/services/osrs-state/internal/account"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
	"github.com/waygate/waygate/services/osrs-state/internal/source/fetch"
	"github.com/waygate/waygate/services/osrs-state/internal/source/lookup"
	"github.com/waygate/waygate/services/osrs-state/internal/source/prices"
	"github.com/waygate/waygate/services/osrs-state/internal/source/wiki"
)

const (
	maxSourceDrops = 40
	maxShops       = 20
	maxRecipes     = 12
)

type sourcesArgs struct {
	Item    string `json:"item"`
	Skill   string `json:"skill"`
	Account string `json:"account"`
}

type sourcesResult struct {
	*itemSources
	BankedXP        *bankedXP        `json:"bankedXp,omitempty"`
	PricesFreshness *fetch.Freshness `json:"pricesFreshness,omitempty"`
	*account.Observed
	provenance
}

type itemSources struct {
	Item string `json:"item"`
	// Price is what one costs at once on the Grand Exchange.
	Price          int64         `json:"price,omitempty"`
	Drops          []dropLine    `json:"drops"` // The likeliest come first.
	DropsOmitted   int           `json:"dropsOmitted,omitempty"`
	Shops          []wiki.Shop   `json:"shops"`
	ShopsOmitted   int           `json:"shopsOmitted,omitempty"`
	Recipes        []ratedRecipe `json:"recipes"`
	RecipesOmitted int           `json:"recipesOmitted,omitempty"`
	Wiki           string        `json:"wiki"`
}

// sourceRows holds what the wiki's three tables say of one item.
type sourceRows struct {
	name    string
	drops   wiki.Rows[wiki.Drop]
	shops   wiki.Rows[wiki.Shop]
	recipes wiki.Rows[wiki.Recipe]
}

func (t tools) itemSources(ctx context.Context, call *spoke.Call, in sourcesArgs) (sourcesResult, error) {
	if err := checkNames(in.Item, in.Skill); err != nil {
		return sourcesResult{}, err
	}
	if (in.Item == "") == (in.Skill == "") {
		return sourcesResult{}, spoke.Errorf(spoke.InvalidArguments, "give either item, for its sources, or skill, for its banked XP")
	}
	if in.Skill != "" {
		return t.bankedXP(ctx, call, in)
	}
	view, err := t.optionalAccount(call, in.Account)
	if err != nil {
		return sourcesResult{}, err
	}
	result := sourcesResult{provenance: newProvenance(fetch.Freshness{}, wiki.Credit)}
	var m prices.Market
	m, result.PricesFreshness = t.optionalMarket(ctx, &result.provenance)
	rows, err := t.findSources(ctx, in.Item, m)
	if err != nil {
		return sourcesResult{}, err
	}
	result.Freshness = fetch.Oldest(rows.drops.Freshness, rows.shops.Freshness, rows.recipes.Freshness)
	result.noteInterpretation(in.Item, rows.name)
	result.noteIncomplete(rows.drops.Incomplete || rows.shops.Incomplete || rows.recipes.Incomplete)
	result.note("Quest rewards, spawns and most minigame rewards are not in these tables. The wiki tool can read the item's page.")
	result.itemSources = listSources(rows, m)

	var bank *crafter
	if view != nil && len(rows.recipes.List) > 0 {
		bank, result.Observed = newCrafter(view, &result.provenance), new(view.Observed(plugin.PartBank, plugin.PartState))
	}
	recipes, omitted := lists.First(rows.recipes.List, maxRecipes)
	result.RecipesOmitted = omitted
	for _, recipe := range recipes {
		result.Recipes = append(result.Recipes, rateRecipe(recipe, m, bank))
	}
	return result, nil
}

// findSources reads the tables under the item's name in the game. If they have nothing, it tries the title of the
// item's page, which settles the spelling and tells an item without sources from a wrong name.
func (t tools) findSources(ctx context.Context, query string, m prices.Market) (sourceRows, error) {
	name, err := gameName(strings.TrimSpace(query), m)
	if err != nil {
		return sourceRows{}, err
	}
	rows, err := t.readSources(ctx, name)
	if err != nil || len(rows.drops.List)+len(rows.shops.List) > 0 {
		return rows, err
	}
	page, _, err := t.page(ctx, name)
	switch {
	case err != nil && len(rows.recipes.List) == 0:
		return rows, err
	case page.Title == "" || page.Title == name || page.Title == wiki.WithoutDoses(name):
		return rows, nil
	}
	return t.readSources(ctx, page.Title)
}

// gameName returns the name of the one item that a query means. If it means none or several, it is the query itself.
func gameName(query string, m prices.Market) (string, error) {
	var names []string
	if m.Catalog != nil {
		for _, item := range m.Catalog.FindUntradeable(query) {
			names = append(names, item.Name)
		}
		if names == nil {
			names = namesOf(m.Catalog.Find(query))
		}
	}
	if len(names) == 1 && names[0] != "" {
		return names[0], nil
	}
	if _, err := strconv.Atoi(query); err == nil {
		return "", spoke.Errorf(spoke.NotFound, "no name is known for the item id %s; give the name", query)
	}
	return query, nil
}

func (t tools) readSources(ctx context.Context, name string) (rows sourceRows, err error) {
	rows.name = name
	if rows.drops, err = t.sources.Wiki.DropsOf(ctx, name); err != nil {
		return rows, err
	}
	if rows.shops, err = t.sources.Wiki.Shops(ctx, name); err != nil {
		return rows, err
	}
	rows.recipes, err = t.sources.Wiki.Recipes(ctx, name)
	return rows, err
}

func listSources(rows sourceRows, m prices.Market) *itemSources {
	list := &itemSources{Item: rows.name, Drops: []dropLine{}, Recipes: []ratedRecipe{}, Wiki: wiki.Link(wiki.WithoutDoses(rows.name))}
	if price, priced := m.PriceOfName(rows.name); priced {
		list.Price = price.Buy
	}
	drops, omitted := lists.First(likeliestFirst(rows.drops.List), maxSourceDrops)
	list.DropsOmitted = omitted
	for _, drop := range drops {
		line := newDropLine(drop)
		line.From, line.Version = drop.From, drop.Version
		list.Drops = append(list.Drops, line)
	}
	list.Shops, list.ShopsOmitted = lists.First(cheapestSellers(rows.shops.List), maxShops)
	return list
}

// cheapestSellers returns the shops by currency and then price. It leaves out those that stock none, which only buy the item.
func cheapestSellers(shops []wiki.Shop) []wiki.Shop {
	shops = slices.DeleteFunc(slices.Clone(shops), func(shop wiki.Shop) bool { return shop.Stock == "0" })
	slices.SortStableFunc(shops, func(a, b wiki.Shop) int {
		unknown := new(int64(1 << 62))
		return cmp.Or(cmp.Compare(lookup.Key(a.Currency), lookup.Key(b.Currency)), cmp.Compare(*cmp.Or(a.Price, unknown), *cmp.Or(b.Price, unknown)))
	})
	return shops
}

// likeliestFirst returns a sorted copy of drops. Those without a rate come last.
func likeliestFirst(drops []wiki.Drop) []wiki.Drop {
	perKill := func(drop wiki.Drop) float64 {
		chance, _ := drop.Chance()
		return chance * float64(drop.Rolls)
	}
	return slices.SortedStableFunc(slices.Values(drops), func(a, b wiki.Drop) int { return cmp.Compare(perKill(b), perKill(a)) })
}
