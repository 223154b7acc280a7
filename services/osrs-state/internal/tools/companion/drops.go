package companion

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/waygate/waygate/internal/decimal"
	"github.com/waygate/waygate/internal/lists"
	"github.com/waygate/waygate/pkg/spoke"
	"github.com/waygate/waygate/services/osrs-state/internal/account"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
	"github.com/waygate/waygate/services/osrs-state/internal/source/fetch"
	"github.com/waygate/waygate/services/osrs-state/internal/source/lookup"
	"github.com/waygate/waygate/services/osrs-state/internal/source/prices"
	"github.com/waygate/waygate/services/osrs-state/internal/source/wiki"
)

// maxDropLines keeps the largest tables, those of clue caskets, within a result's size.
const maxDropLines = 200

type dropsArgs struct {
	Monster string `json:"monster"`
	Version string `json:"version"`
	Item    string `json:"item"`
	Kills   *int64 `json:"kills"`
	Account string `json:"account"`
}

type dropsResult struct {
	Monster       string   `json:"monster"`
	Version       string   `json:"version,omitempty"`
	OtherVersions []string `json:"otherVersions,omitempty"`
	// AverageKill is what the drops of a kill sell for at once, after tax. It is missing without prices.
	AverageKill *int64     `json:"averageKill,omitempty"`
	NotValued   []string   `json:"notValued,omitempty"`
	Kills       *int64     `json:"kills,omitempty"`
	Dry         *dryStreak `json:"dry,omitempty"`

	Drops           []dropLine       `json:"drops"` // Those that add most value to a kill come first.
	DropsOmitted    int              `json:"dropsOmitted,omitempty"`
	Wiki            string           `json:"wiki"`
	PricesFreshness *fetch.Freshness `json:"pricesFreshness,omitempty"`
	*account.Observed
	provenance
}

type dropLine struct {
	Item        string `json:"item,omitempty"`
	From        string `json:"from,omitempty"`
	Version     string `json:"version,omitempty"`
	Kind        string `json:"kind,omitempty"` // It is left out for a kill.
	Quantity    string `json:"quantity"`
	Rarity      string `json:"rarity"`
	AltRarity   string `json:"altRarity,omitempty"`
	Approximate bool   `json:"approximate,omitempty"`
	Rolls       int    `json:"rolls,omitempty"` // It is left out for a single roll.
	// OneIn is the average number of kills for one drop, counting all its rolls.
	OneIn        float64 `json:"oneIn,omitempty"`
	ValuePerKill float64 `json:"valuePerKill,omitempty"`
}

func newDropLine(drop wiki.Drop) dropLine {
	line := dropLine{Quantity: drop.Quantity, Rarity: drop.Rarity, AltRarity: drop.AltRarity, Approximate: drop.Approximate}
	if drop.Kind != "combat" {
		line.Kind = drop.Kind
	}
	if drop.Rolls > 1 {
		line.Rolls = drop.Rolls
	}
	if chance, _ := wiki.ChancePerKill([]wiki.Drop{drop}); chance > 0 {
		line.OneIn = decimal.Round(1/chance, 1)
	}
	return line
}

// A dryStreak says how unlucky it is to have had none of an item.
type dryStreak struct {
	Item          string  `json:"item"`
	OneIn         float64 `json:"oneIn"`
	ExpectedDrops float64 `json:"expectedDrops"`
	ChanceOfNone  float64 `json:"chanceOfNone"`
	// Received is how many of the item RuneLite's Loot Tracker has recorded from this monster.
	Received int64 `json:"received,omitempty"`
}

func (t tools) drops(ctx context.Context, call *spoke.Call, in dropsArgs) (dropsResult, error) {
	if err := checkNames(in.Monster, in.Version, in.Item); err != nil {
		return dropsResult{}, err
	}
	view, err := t.optionalAccount(call, in.Account)
	if err != nil {
		return dropsResult{}, err
	}
	rows, err := t.dropTable(ctx, in.Monster)
	if err != nil {
		return dropsResult{}, err
	}
	page := rows.List[0].From
	result := dropsResult{Monster: page, Kills: in.Kills, Wiki: wiki.Link(page), provenance: newProvenance(rows.Freshness, wiki.Credit)}
	result.noteInterpretation(in.Monster, page)
	result.noteIncomplete(rows.Incomplete)
	table, err := result.chooseVersion(rows.List, in.Version)
	if err != nil {
		return dropsResult{}, err
	}
	if view != nil && in.Kills == nil {
		if kills, known := view.KillCount(cmp.Or(countedAs[page], page)); known {
			result.Kills, result.Observed = &kills, new(view.Observed(plugin.PartKills))
		}
	}
	var m prices.Market
	m, result.PricesFreshness = t.optionalMarket(ctx, &result.provenance)
	result.value(table, m)
	if in.Item != "" {
		if err := result.narrow(table, in.Item); err != nil {
			return dropsResult{}, err
		}
	}
	if result.Dry != nil && result.Observed != nil {
		result.Dry.Received = received(view, page, result.Dry.Item, t.sources.Prices.Names(ctx))
	}
	result.Drops, result.DropsOmitted = lists.First(result.Drops, maxDropLines)
	return result, nil
}

// received returns how many of an item an account's recorded loot has from a monster.
func received(view *account.View, monster, item string, names *prices.Catalog) (count int64) {
	if view.Loot == nil {
		return 0
	}
	boss := plugin.BossKey(cmp.Or(countedAs[monster], monster))
	for _, total := range view.Loot.Value.Sources {
		if plugin.BossKey(total.Name) != boss {
			continue
		}
		for _, drop := range total.Drops {
			if strings.EqualFold(names.KnownName(drop.ID()), item) {
				count += drop.Count()
			}
		}
	}
	return count
}

// countedAs gives the name of the kill count for each page that has another name.
var countedAs = map[string]string{
	"Chest (Barrows)": "Barrows Chests", "Ancient chest": "Chambers of Xeric",
	"Monumental chest": "Theatre of Blood", "Chest (Tombs of Amascut)": "Tombs of Amascut",
}

// dropTable returns the drops of the page that a name means. There is at least one.
func (t tools) dropTable(ctx context.Context, name string) (wiki.Rows[wiki.Drop], error) {
	name = strings.TrimSpace(name)
	for page, count := range countedAs {
		if lookup.Key(name) == lookup.Key(count) || lookup.Key(name+" chests") == lookup.Key(count) {
			name = page
		}
	}
	name = cmp.Or(lookup.MonsterNickname(name), name)
	rows, err := t.sources.Wiki.DropsFrom(ctx, name)
	if err != nil || len(rows.List) > 0 {
		return rows, err
	}
	// The name is resolved through its page, because the wiki's redirects cover most plurals and
	// nicknames, and table queries do not follow them.
	page, _, err := t.page(ctx, name)
	if err != nil {
		return rows, err
	}
	if rows, err = t.sources.Wiki.DropsFrom(ctx, page.Title); err == nil && len(rows.List) == 0 {
		err = spoke.Errorf(spoke.NotFound, "the wiki's page %q has no drop table; the wiki tool can read it, and item_sources finds what drops an item", page.Title)
	}
	return rows, err
}

// versionOf returns the table that a line is in. A page can hold a monster's drops and those of picking its pocket.
func versionOf(drop wiki.Drop, hasKills bool) string {
	if hasKills && drop.Kind != "combat" && drop.Kind != "" {
		return strings.TrimSpace(drop.Version + " " + drop.Kind)
	}
	return drop.Version
}

// chooseVersion returns the lines of one version of the monster. A kill's line that names no version is in them all.
func (r *dropsResult) chooseVersion(lines []wiki.Drop, wanted string) ([]wiki.Drop, error) {
	hasKills := slices.ContainsFunc(lines, func(line wiki.Drop) bool { return line.Kind == "combat" })
	var versions []string
	size, notKills := map[string]int{}, map[string]bool{}
	for _, line := range lines {
		version := versionOf(line, hasKills)
		if size[version]++; size[version] == 1 {
			versions = append(versions, version)
		}
		notKills[version] = version != line.Version
	}
	// The usual version comes first, or else the longest table. Lines without a version may be only what all share.
	rank := func(version string) int {
		if notKills[version] {
			return math.MaxInt
		}
		return lookup.VersionRank(r.Monster, cmp.Or(version, "unnamed"))
	}
	slices.SortStableFunc(versions, func(a, b string) int { return cmp.Or(cmp.Compare(rank(a), rank(b)), size[b]-size[a]) })
	r.Version = versions[0]
	if wanted != "" {
		i, err := lookup.FindVersion(r.Monster, versions, wanted)
		if err != nil {
			return nil, err
		}
		r.Version = versions[i]
	}
	r.OtherVersions = slices.DeleteFunc(versions, func(version string) bool { return version == r.Version || version == "" })
	return slices.DeleteFunc(slices.Clone(lines), func(line wiki.Drop) bool {
		version := versionOf(line, hasKills)
		return version != r.Version && (version != "" || notKills[r.Version])
	}), nil
}

// value lists the lines with what each adds to an average kill.
func (r *dropsResult) value(table []wiki.Drop, m prices.Market) {
	total := 0.0
	for _, drop := range table {
		line := newDropLine(drop)
		line.Item = drop.Item
		chance, rated := drop.Chance()
		if price, priced := m.PriceOfName(drop.Item); rated && priced {
			value := chance * float64(drop.Rolls) * ((drop.Low + drop.High) / 2) * float64(price.Sell)
			total, line.ValuePerKill = total+value, decimal.Round(value, 1)
		} else if m.Catalog != nil && len(r.NotValued) < maxDropLines {
			r.NotValued = lists.AppendOnce(r.NotValued, drop.Item)
		}
		r.Drops = append(r.Drops, line)
	}
	slices.SortStableFunc(r.Drops, func(a, b dropLine) int { return cmp.Compare(b.ValuePerKill, a.ValuePerKill) })
	if m.Catalog != nil {
		r.AverageKill = new(int64(min(math.Round(total), 1e18)))
		r.note("averageKill is at instant-sell prices after tax, and counts rare drops at their share. It leaves out notValued, which have no price or no rate.")
	}
}

// narrow keeps the lines of one item, and works out the chance of having had none of it.
func (r *dropsResult) narrow(table []wiki.Drop, query string) error {
	var names lookup.Index[string]
	for _, drop := range table {
		names.Add(drop.Item, drop.Item)
	}
	found := names.Find(query)
	if len(found) == 0 {
		found = names.Find(lookup.ExpandItem(query))
	}
	if len(found) == 0 {
		return spoke.Errorf(spoke.NotFound, "%s drops nothing that matches %q%s", r.Monster, query, didYouMean(names.Similar(query)))
	}
	r.Drops = slices.DeleteFunc(r.Drops, func(line dropLine) bool { return !slices.Contains(found, line.Item) })
	chance, _ := wiki.ChancePerKill(slices.DeleteFunc(slices.Clone(table), func(drop wiki.Drop) bool { return drop.Item != found[0] }))
	switch {
	case len(found) > 1:
		r.note(fmt.Sprintf("%q fits several drops. Name one for the chance of having had none.", query))
	case chance == 0:
		r.note("The wiki gives no rate for " + found[0] + ", so the chance of having had none is unknown.")
	case r.Kills == nil:
		r.note("No kill count is known for this monster. Give kills for the chance of having had none.")
	default:
		kills := float64(*r.Kills)
		r.Dry = &dryStreak{Item: found[0], OneIn: decimal.Round(1/chance, 1), ExpectedDrops: decimal.Round(kills*chance, 3), ChanceOfNone: math.Pow(1-chance, kills)}
		r.note("chanceOfNone takes each kill as independent. It ignores drops that are certain at some count, and any that the account has had.")
	}
	return nil
}

// noteIncomplete says so if one of the wiki's tables had more rows than were read.
func (s *provenance) noteIncomplete(incomplete bool) {
	if incomplete {
		s.note("The wiki has more rows than Waygate asks for, so some are missing.")
	}
}
