package money

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/waygate/waygate/internal/lists"
	"github.com/waygate/waygate/internal/times"
	"github.com/waygate/waygate/pkg/spoke"
	"github.com/waygate/waygate/services/osrs-state/internal/account"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
	"github.com/waygate/waygate/services/osrs-state/internal/source/prices"
)

type profitReport struct {
	From time.Time `json:"from,omitzero"` // It is the period's start, or the first trade if that is later.
	outcome
	Items   []itemProfit `json:"items"`
	Omitted int          `json:"omitted,omitzero"`
}

// outcome is what some trades came to, in coins.
type outcome struct {
	// Profit is Revenue less Tax and Cost, for the sales whose purchase is known.
	Profit  int64 `json:"profit"`
	Revenue int64 `json:"revenue"`
	Tax     int64 `json:"tax"`
	Cost    int64 `json:"cost"`
	// OtherSalesAfterTax is what was sold without a known purchase, such as loot. It is income, and not profit.
	OtherSalesAfterTax int64 `json:"otherSalesAfterTax,omitzero"`
	// UnsoldCost is what was bought in the period, and not sold since.
	UnsoldCost int64 `json:"unsoldCost,omitzero"`
}

func (o *outcome) add(other outcome) {
	o.Profit, o.Revenue, o.Tax, o.Cost = o.Profit+other.Profit, o.Revenue+other.Revenue, o.Tax+other.Tax, o.Cost+other.Cost
	o.OtherSalesAfterTax, o.UnsoldCost = o.OtherSalesAfterTax+other.OtherSalesAfterTax, o.UnsoldCost+other.UnsoldCost
}

type itemProfit struct {
	ID   int    `json:"id"`
	Name string `json:"name"`
	outcome
	Flipped   int64 `json:"flipped"` // It counts those that were both bought and sold.
	OtherSold int64 `json:"otherSold,omitzero"`
	Unsold    int64 `json:"unsold,omitzero"`
}

func (t tools) profit(ctx context.Context, r *result, v account.View, in args) error {
	if v.Trades == nil || len(v.Trades.Value.Trades) == 0 {
		return spoke.Errorf(spoke.Unavailable, "No trade of %s has been seen. Trades come from RuneLite's Grand Exchange plugin, "+
			"and take up to five minutes to be saved.", v.ID())
	}
	trades, since := v.Trades.Value.Trades, in.since(v.Now)
	r.Observed, r.Profit = new(v.Observed(plugin.PartTrades)), &profitReport{From: trades[0].At}
	r.Profit.From = times.Later(r.Profit.From, since)

	names, wanted := t.prices.Names(ctx), nameMatcher(in.Name)
	var items []itemProfit
	for _, item := range realise(trades, since) {
		item.Name = names.NameOf(item.ID)
		if wanted(item.Name) || in.Name == strconv.Itoa(item.ID) {
			items = append(items, item)
			r.Profit.add(item.outcome)
		}
	}
	// Items are sorted by the size of their profit or loss, because a large loss matters as much as
	// a large gain.
	slices.SortFunc(items, func(a, b itemProfit) int {
		return cmp.Or(cmp.Compare(max(b.Profit, -b.Profit), max(a.Profit, -a.Profit)), cmp.Compare(b.OtherSalesAfterTax, a.OtherSalesAfterTax), cmp.Compare(a.ID, b.ID))
	})
	r.Profit.Items, r.Profit.Omitted = lists.First(items, in.Limit)
	if len(items) == 0 {
		r.note("No recorded trade fits.")
	}
	r.note("Each sale is matched with the oldest unsold purchase of that item. Sales without a recorded purchase are otherSalesAfterTax, and not profit.")
	r.note("RuneLite may miss offers that filled while you were logged out. Its prices are taken to be before tax.")
	return nil
}

// realise matches each item's sales with its earlier purchases, first in, first out. It counts the sales from a time
// on, and matches earlier ones too, so that a purchase is used only once.
func realise(trades []plugin.Trade, since time.Time) []itemProfit {
	byItem := map[int][]plugin.Trade{}
	for _, trade := range trades {
		byItem[trade.ItemID] = append(byItem[trade.ItemID], trade)
	}
	var items []itemProfit
	for id, trades := range byItem {
		item := itemProfit{ID: id}
		var held []plugin.Trade
		for _, trade := range trades {
			if trade.Buy {
				held = append(held, trade)
				continue
			}
			var matched, cost int64
			if held, matched, cost = take(held, trade.Quantity); !trade.At.Before(since) {
				item.addSale(trade, matched, cost)
			}
		}
		for _, lot := range held {
			if !lot.At.Before(since) {
				item.Unsold, item.UnsoldCost = item.Unsold+lot.Quantity, item.UnsoldCost+lot.Quantity*lot.Price
			}
		}
		if item.Flipped+item.OtherSold+item.Unsold > 0 {
			items = append(items, item)
		}
	}
	return items
}

// take removes up to quantity from the oldest purchases, and returns how many it found and what those cost.
func take(held []plugin.Trade, quantity int64) (rest []plugin.Trade, taken, cost int64) {
	for len(held) > 0 && taken < quantity {
		lot := &held[0]
		n := min(lot.Quantity, quantity-taken)
		taken, cost = taken+n, cost+n*(lot.Price+prices.ConversionFee(lot.ItemID, lot.Price, lot.Price))
		if lot.Quantity -= n; lot.Quantity == 0 {
			held = held[1:]
		}
	}
	return held, taken, cost
}

func (p *itemProfit) addSale(sale plugin.Trade, matched, cost int64) {
	tax, rest := prices.Tax(sale.ItemID, sale.Price), sale.Quantity-matched
	p.add(outcome{
		Profit: matched*(sale.Price-tax) - cost, Revenue: matched * sale.Price, Tax: matched * tax, Cost: cost,
		OtherSalesAfterTax: rest * (sale.Price - tax),
	})
	p.Flipped, p.OtherSold = p.Flipped+matched, p.OtherSold+rest
}
