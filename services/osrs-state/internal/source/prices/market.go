package prices

import (
	"context"
	"time"

	"github.com/waygate/waygate/services/osrs-state/internal/source/fetch"
)

// A Market is one copy of the item list and the prices, for a caller that values many things. Do not modify it.
type Market struct {
	Catalog   *Catalog       // It is nil in the zero Market, which knows only the price of coins.
	Latest    map[int]Latest // The key is the item's id.
	Freshness fetch.Freshness
}

// Market returns the item list and the prices, and fetches those whose copy has expired.
func (c *Client) Market(ctx context.Context) (Market, error) {
	catalog, listed, err := c.Catalog(ctx)
	if err != nil {
		return Market{}, err
	}
	latest, freshness, err := c.Latest(ctx)
	if err != nil {
		return Market{}, err
	}
	freshness.SkippedEntries += listed.SkippedEntries
	return Market{catalog, latest, freshness}, nil
}

// CachedMarket is like Market, but makes no request, which suits background work. It reports false if
// prices were never fetched.
func (c *Client) CachedMarket() (Market, bool) {
	catalog, _, haveCatalog := fetch.Cached(c.source, catalogRequest)
	latest, freshness, havePrices := fetch.Cached(c.source, latestRequest)
	return Market{catalog, latest, freshness}, haveCatalog && havePrices
}

// A TradePrice is what one of an item costs to buy at once, and what selling it at once leaves after tax.
type TradePrice struct {
	Buy, Sell int64
}

// PriceOf returns the price of a listed item, or false if it has not traded lately. If only one side has, that side
// stands in for the other.
func (m Market) PriceOf(id int) (TradePrice, bool) {
	recent := func(price, unixTime *int64) *int64 {
		if unixTime == nil || m.Freshness.FetchedAt.Sub(time.Unix(*unixTime, 0)) > oldPrice {
			return nil
		}
		return price
	}
	last := m.Latest[id]
	high, low, traded := sides(recent(last.High, last.HighTime), recent(last.Low, last.LowTime))
	if !traded || m.Catalog.Item(id) == nil {
		return TradePrice{}, false
	}
	return TradePrice{high, low - Tax(id, low)}, true
}

// PriceOfName is like PriceOf, but takes a name, because the wiki's tables give no ids.
func (m Market) PriceOfName(name string) (TradePrice, bool) {
	if name == "Coins" {
		return TradePrice{1, 1}, true
	}
	if m.Catalog == nil {
		return TradePrice{}, false
	}
	if found := m.Catalog.index.Exact(name); len(found) > 0 {
		return m.PriceOf(found[0].ID)
	}
	return TradePrice{}, false
}
