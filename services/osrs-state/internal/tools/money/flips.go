package money

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/waygate/waygate/internal/decimal"
	"github.com/waygate/waygate/internal/lists"
	"github.com/waygate/waygate/pkg/spoke"
	"github.com/waygate/waygate/services/osrs-state/internal/account"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
	"github.com/waygate/waygate/services/osrs-state/internal/source/fetch"
	"github.com/waygate/waygate/services/osrs-state/internal/source/prices"
)

const (
	// maxPriceAge is how old the last trade on either side may be.
	maxPriceAge = 30 * time.Minute
	// minHourlyVolume is how many must have traded on each side in the last hour.
	minHourlyVolume = 10
	// marketShare says that one player can expect to get one in this many of the trades on the side
	// with less volume.
	marketShare = 10
)

type flipReport struct {
	Cash     int64    `json:"cash"`
	Items    []flip   `json:"items"`
	Omitted  int      `json:"omitted,omitzero"`
	Rejected rejected `json:"rejected"`
}

// rejected counts the items that are not offered, by the first reason that applies.
type rejected struct {
	Stale        int `json:"stale"`
	Thin         int `json:"thin"`
	NoMargin     int `json:"noMargin"`
	LimitUnknown int `json:"limitUnknown"`
	LimitReached int `json:"limitReached"`
	TooDear      int `json:"tooDear"`
}

// flip is an offer to buy and then sell one item, within one buy-limit window.
type flip struct {
	ID             int     `json:"id"`
	Name           string  `json:"name"`
	Members        bool    `json:"members"`
	BuyAt          int64   `json:"buyAt"`
	SellAt         int64   `json:"sellAt"`
	Tax            int64   `json:"tax"`
	MarginAfterTax int64   `json:"marginAfterTax"`
	ReturnPercent  float64 `json:"returnPercent"`
	Quantity       int64   `json:"quantity"`
	LimitedBy      string  `json:"limitedBy"` // It is cash, buyLimit or volume.
	Cost           int64   `json:"cost"`
	Profit         int64   `json:"profit"`
	BuyLimit       int64   `json:"buyLimit"`
	HourlyVolume   int64   `json:"hourlyVolume"` // It is that of the side with less volume.
	BuyAgeSeconds  int64   `json:"buyAgeSeconds"`
	SellAgeSeconds int64   `json:"sellAgeSeconds"`
	// LimitResetsAt is set if the account's buy-limit window for the item has begun.
	LimitResetsAt time.Time `json:"limitResetsAt,omitzero"`
}

// flips ranks the flips that fit some cash. The account is nil if the caller has none.
func (t tools) flips(ctx context.Context, r *result, v *account.View, in args) error {
	search := flipSearch{cash: in.Cash, now: t.accounts.Now(), wanted: nameMatcher(in.Name)}
	if v != nil {
		if err := search.useAccount(r, *v); err != nil {
			return err
		}
	}
	market, err := t.prices.Market(ctx)
	if err != nil {
		return err
	}
	hour, averaged, err := t.prices.Averages(ctx, prices.Hour)
	if err != nil {
		return err
	}
	search.volumeAge = time.Duration(averaged.AgeSeconds) * time.Second
	r.Flips, r.Freshness, r.Credit = &flipReport{Cash: search.cash}, fetch.Oldest(market.Freshness, averaged), prices.Credit
	found := search.run(market.Catalog, market.Latest, hour, &r.Flips.Rejected)
	r.Flips.Items, r.Flips.Omitted = lists.First(found, in.Limit)
	if slices.ContainsFunc(r.Flips.Items, func(f flip) bool { return !f.LimitResetsAt.IsZero() }) {
		r.note("An item with limitResetsAt was bought in the last four hours. Not every purchase is recorded, so less of its limit may be left.")
	}
	r.note(fmt.Sprintf("Each flip may use all the cash, so they are alternatives. Prices are the worse of the last trade and the hour's average, "+
		"and the quantity is at most a tenth of four hours' volume. An item is left out unless both sides traded in the last %.0f minutes, "+
		"and at least %d times in the last hour. Prices move, so no profit is certain.", maxPriceAge.Minutes(), minHourlyVolume))
	return nil
}

// flipSearch holds what decides which flips are offered.
type flipSearch struct {
	cash   int64
	bought map[int]int64     // It has what counts against each item's buy limit.
	resets map[int]time.Time // It has the end of each buy-limit window that has begun.
	now    time.Time
	wanted func(name string) bool
	// volumeAge is the age of the hour's averages, which grows while they cannot be renewed.
	volumeAge time.Duration
}

// useAccount takes the buy limits from an account, and the cash unless it was given.
func (s *flipSearch) useAccount(r *result, v account.View) error {
	s.bought, s.resets = boughtOf(v), map[int]time.Time{}
	for _, window := range v.BoughtAt(v.Now) {
		s.resets[window.ItemID] = window.WindowResetsAt.UTC()
	}
	if s.cash != 0 {
		r.Observed = new(v.Observed(plugin.PartExchange))
		return nil
	}
	switch {
	case v.State != nil && v.State.Value.Ironman():
		return spoke.Errorf(spoke.InvalidArguments, "%s is an ironman, and cannot trade on the Grand Exchange. Name another account, or set cash.", v.ID())
	case v.Key.Mode != plugin.Standard:
		return spoke.Errorf(spoke.InvalidArguments, "The prices are the ordinary game's, and %s has an Exchange of its own. Name another account.", v.ID())
	case v.Bank == nil:
		return spoke.Errorf(spoke.Unavailable, "The bank of %s has not been seen, so its cash is unknown. Set cash, or open the bank with an exporter plugin on.", v.ID())
	}
	for _, container := range []*account.Known[plugin.Container]{v.Bank, v.Inventory} {
		if container == nil {
			continue
		}
		for _, item := range container.Value.Items {
			if coins, isCash := prices.FaceValue(item.ID); isCash && item.Owned() {
				s.cash += coins * item.Qty
			}
		}
	}
	if v.State == nil || v.State.Value.AccountType == "" {
		r.note("Whether the account is an ironman is unknown, so it is assumed to trade.")
	}
	r.Observed = new(v.Observed(plugin.PartBank, plugin.PartInventory))
	return nil
}

// boughtOf returns how many of each item the account has bought or is buying in its present window. RuneLite's files
// give no count with a window, so the trades and offers stand in where they show more.
func boughtOf(v account.View) map[int]int64 {
	bought := map[int]int64{}
	if v.Trades != nil {
		for _, trade := range v.Trades.Value.Trades {
			if trade.Buy && v.Now.Sub(trade.At) < plugin.BuyWindow {
				bought[trade.ItemID] += trade.Quantity
			}
		}
	}
	// An offer that filled while the player was logged out is in no trade. It counts if its item's window is open.
	exchange, _ := v.ExchangeAt(v.Now)
	filled, pending := map[int]int64{}, map[int]int64{}
	for _, offer := range exchange.Offers {
		if offer.State == "BUYING" {
			bought[offer.ItemID] += offer.QuantityFilled
			pending[offer.ItemID] += offer.TotalQuantity - offer.QuantityFilled
		}
		if offer.Buying {
			filled[offer.ItemID] += offer.QuantityFilled
		}
	}
	for _, window := range v.BoughtAt(v.Now) {
		bought[window.ItemID] = max(bought[window.ItemID], window.BoughtInWindow, filled[window.ItemID])
	}
	for id, quantity := range pending {
		bought[id] += quantity
	}
	return bought
}

// run returns the flips, the most profitable first, and counts the other items in out.
func (s flipSearch) run(catalog *prices.Catalog, latest map[int]prices.Latest, hour map[int]prices.Average, out *rejected) (flips []flip) {
	for id, last := range latest {
		if item := catalog.Item(id); item != nil && s.wanted(item.Name) {
			if f, reason := s.rate(item, last, hour[id], out); reason != nil {
				*reason++
			} else {
				flips = append(flips, f)
			}
		}
	}
	slices.SortFunc(flips, func(a, b flip) int { return cmp.Or(cmp.Compare(b.Profit, a.Profit), cmp.Compare(a.ID, b.ID)) })
	return flips
}

// rate returns an item's flip, or the counter in out of the reason why it has none.
func (s flipSearch) rate(item *prices.Item, last prices.Latest, hour prices.Average, out *rejected) (flip, *int) {
	if last.Low == nil || last.High == nil || last.LowTime == nil || last.HighTime == nil {
		return flip{}, &out.Stale
	}
	f := flip{
		ID: item.ID, Name: item.Name, Members: item.Members, BuyLimit: item.Limit, HourlyVolume: min(hour.HighPriceVolume, hour.LowPriceVolume),
		BuyAgeSeconds: max(0, s.now.Unix()-*last.LowTime), SellAgeSeconds: max(0, s.now.Unix()-*last.HighTime), LimitResetsAt: s.resets[item.ID],
	}
	switch {
	case float64(max(f.BuyAgeSeconds, f.SellAgeSeconds)) > maxPriceAge.Seconds() || s.volumeAge > maxPriceAge:
		return flip{}, &out.Stale
	case f.HourlyVolume < minHourlyVolume || hour.AvgLowPrice == nil || hour.AvgHighPrice == nil:
		return flip{}, &out.Thin
	}

	// One odd trade can make a margin that nobody will get again, so the hour's average must bear it out.
	f.BuyAt, f.SellAt = max(*last.Low, int64(math.Round(*hour.AvgLowPrice)), 1), min(*last.High, int64(math.Round(*hour.AvgHighPrice)))
	f.Tax = prices.Tax(item.ID, f.SellAt)
	outlay := f.BuyAt + prices.ConversionFee(item.ID, f.SellAt, f.BuyAt)
	f.MarginAfterTax = f.SellAt - f.Tax - outlay
	allowed, affordable := item.Limit-s.bought[item.ID], s.cash/outlay
	switch {
	case f.MarginAfterTax <= 0:
		return flip{}, &out.NoMargin
	case item.Limit == 0:
		return flip{}, &out.LimitUnknown
	case allowed <= 0:
		return flip{}, &out.LimitReached
	case affordable == 0:
		return flip{}, &out.TooDear
	}

	f.Quantity = min(allowed, affordable, f.HourlyVolume*int64(plugin.BuyWindow/time.Hour)/marketShare)
	switch f.Quantity {
	case allowed:
		f.LimitedBy = "buyLimit"
	case affordable:
		f.LimitedBy = "cash"
	default:
		f.LimitedBy = "volume"
	}
	f.Cost, f.Profit = f.Quantity*outlay, f.Quantity*f.MarginAfterTax
	f.ReturnPercent = decimal.Round(100*float64(f.MarginAfterTax)/float64(outlay), 1)
	return f, nil
}
