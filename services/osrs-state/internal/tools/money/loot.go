package money

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/waygate/waygate/internal/lists"
	"github.com/waygate/waygate/pkg/spoke"
	"github.com/waygate/waygate/services/osrs-state/internal/account"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
	"github.com/waygate/waygate/services/osrs-state/internal/source/lookup"
	"github.com/waygate/waygate/services/osrs-state/internal/source/prices"
)

const (
	// maxDrops is how many drops are listed in all. With several sources, each gets its share.
	maxDrops      = 150
	maxCandidates = 20
)

type lootReport struct {
	// The totals cover the omitted sources too.
	Value         int64        `json:"value"`
	ValueAfterTax int64        `json:"valueAfterTax"`
	Sources       []sourceLoot `json:"sources"`
	Omitted       int          `json:"omitted,omitzero"`
}

type sourceLoot struct {
	Name  string `json:"name"`
	Type  string `json:"type"`
	Basis basis  `json:"basis"`
	worth
	// AveragedOver is how many kills the average is of. The drops are then those of all of them.
	AveragedOver int64 `json:"averagedOver,omitzero"`
	// Unplaced is loot of which an unknown part lies in the period. It is in no total.
	Unplaced     *worth `json:"unplaced,omitzero"`
	Drops        []drop `json:"drops"`
	DropsOmitted int    `json:"dropsOmitted,omitzero"`
}

// worth is what some kills made, at today's instant-sell prices.
type worth struct {
	Kills         int64     `json:"kills"`
	From          time.Time `json:"from,omitzero"`
	To            time.Time `json:"to,omitzero"`
	Value         int64     `json:"value"`
	ValueAfterTax int64     `json:"valueAfterTax"`
	ValuePerKill  int64     `json:"valuePerKill"`
	UnpricedDrops int       `json:"unpricedDrops,omitzero"`
}

type drop struct {
	ID    int    `json:"id"`
	Name  string `json:"name"`
	Qty   int64  `json:"qty"`
	Value *int64 `json:"value,omitzero"` // It is nil if the item has no price.
}

func (t tools) loot(ctx context.Context, r *result, v account.View, in args) error {
	logs, err := chooseSources(v, in.Name)
	if err != nil {
		return err
	}
	market, err := t.prices.Market(ctx)
	if err != nil {
		return err
	}
	r.Observed, r.Loot, r.Freshness, r.Credit = new(v.Observed(plugin.PartLoot)), &lootReport{}, market.Freshness, prices.Credit

	var rows []sourceLoot
	for _, log := range logs {
		chosen := killsSince(log.Spans, in.since(v.Now))
		if in.Kills > 0 {
			chosen = lastKills(log.Spans, in.Kills)
		}
		if chosen.Kills == 0 && chosen.unplaced.Kills == 0 {
			continue
		}
		row := priceSelection(market, chosen, in.Kills)
		row.Name, row.Type = log.Name, log.Type
		rows = append(rows, row)
		r.Loot.Value, r.Loot.ValueAfterTax = r.Loot.Value+row.Value, r.Loot.ValueAfterTax+row.ValueAfterTax
		if log.Capped {
			r.note(log.Name + " has a drop at 2,147,483,647, where RuneLite stops counting, so it made more than is shown.")
		}
	}
	slices.SortStableFunc(rows, func(a, b sourceLoot) int { return cmp.Compare(b.Value, a.Value) })
	r.Loot.Sources, r.Loot.Omitted = lists.First(rows, in.Limit)
	for i := range r.Loot.Sources {
		row := &r.Loot.Sources[i]
		row.Drops, row.DropsOmitted = lists.First(row.Drops, maxDrops/len(r.Loot.Sources))
	}
	r.explainLoot(v, in, rows)
	return nil
}

// chooseSources returns the logs that a name means, or all of them for no name.
func chooseSources(v account.View, name string) ([]account.LootLog, error) {
	logs := v.LootLogs()
	if len(logs) == 0 {
		return nil, spoke.Errorf(spoke.Unavailable, "No loot of %s has been seen. It comes from RuneLite's Loot Tracker plugin, "+
			"with \"Remember loot\" on, and takes up to five minutes to be saved.", v.ID())
	}
	if name == "" {
		return logs, nil
	}
	var index lookup.Index[*account.LootLog]
	for i := range logs {
		index.Add(logs[i].Name, &logs[i])
	}
	var found []account.LootLog
	for _, log := range index.Find(name) {
		found = append(found, *log)
	}
	if len(found) > 0 {
		return found, nil
	}
	slices.SortFunc(logs, func(a, b account.LootLog) int { return cmp.Compare(len(b.Spans), len(a.Spans)) })
	var names []string
	for _, log := range logs[:min(len(logs), maxCandidates)] {
		names = append(names, log.Name)
	}
	return nil, spoke.Errorf(spoke.NotFound, "RuneLite has recorded no loot from %q. Its sources include: %s.", name, strings.Join(names, ", "))
}

// priceSelection values a selection. An average is scaled to the number of kills that was asked for.
func priceSelection(market prices.Market, chosen selection, asked int64) sourceLoot {
	row := sourceLoot{Basis: chosen.basis}
	row.worth, row.Drops = priceSpan(market, chosen.LootSpan)
	if chosen.unplaced.Kills > 0 {
		unplaced, _ := priceSpan(market, chosen.unplaced)
		row.Unplaced = &unplaced
	}
	if chosen.basis == average {
		scale := func(coins int64) int64 {
			return int64(math.Round(float64(coins) * float64(asked) / float64(chosen.Kills)))
		}
		row.AveragedOver, row.Kills, row.Value, row.ValueAfterTax = chosen.Kills, asked, scale(row.Value), scale(row.ValueAfterTax)
	}
	return row
}

// priceSpan values a span, and returns its drops, the most valuable first. A noted item counts as the item.
func priceSpan(market prices.Market, span account.LootSpan) (worth, []drop) {
	counts := map[int]int64{}
	for _, q := range span.Drops {
		counts[prices.Unnoted(q.ID())] += q.Count()
	}
	w := worth{Kills: span.Kills, From: span.From, To: span.To}
	drops := make([]drop, 0, len(counts))
	for id, count := range counts {
		d := drop{ID: id, Name: market.Catalog.NameOf(id), Qty: count}
		if valued := market.Value([]prices.Stack{{ID: id, Qty: count}}); valued.ValuedItems > 0 {
			d.Value, w.Value, w.ValueAfterTax = &valued.TotalLow, w.Value+valued.TotalLow, w.ValueAfterTax+valued.AfterTaxLow
		} else {
			w.UnpricedDrops++
		}
		drops = append(drops, d)
	}
	if w.Kills > 0 {
		w.ValuePerKill = w.Value / w.Kills
	}
	value := func(d drop) int64 { return *cmp.Or(d.Value, new(int64)) }
	slices.SortFunc(drops, func(a, b drop) int { return cmp.Or(cmp.Compare(value(b), value(a)), cmp.Compare(a.ID, b.ID)) })
	return w, drops
}

// explainLoot says in words how the figures differ from what was asked for.
func (r *result) explainLoot(v account.View, in args, rows []sourceLoot) {
	for _, row := range r.Loot.Sources {
		switch {
		case row.Basis == average:
			r.note(fmt.Sprintf("This is an estimate for %s: the average of all %d recorded kills, times %d. RuneLite keeps running totals, "+
				"and no recorded span is near that many kills. The drops are those of all %[2]d.", row.Name, row.AveragedOver, row.Kills))
		case row.Basis == nearestSpan && in.Kills > 0:
			r.note(fmt.Sprintf("This is the last %d kills of %s, the recorded span nearest to %d.", row.Kills, row.Name, in.Kills))
		}
	}
	if in.Days > 0 && slices.ContainsFunc(rows, func(row sourceLoot) bool { return row.Basis == nearestSpan }) {
		r.note("RuneLite keeps running totals, so a source marked nearest_span counts the recorded spans that lie mostly in the period. " +
			"Loot under unplaced may have come before the period, at times that are unknown, and is in no total.")
	}
	if len(rows) == 0 {
		r.note("No kill was recorded in this period.")
	}
	r.note("Values are at today's instant-sell prices, without the cost of supplies. Kills without loot, and kills outside RuneLite, are not counted.")
	if v.Key.Mode != plugin.Standard {
		r.note("The prices are the ordinary game's, and not this mode's.")
	}
}
