package companion

import (
	"context"
	"time"

	"github.com/waygate/waygate/services/osrs-state/internal/source/fetch"
	"github.com/waygate/waygate/services/osrs-state/internal/source/prices"
)

// oldTrade is the age at which a last trade says nothing of what an item costs today.
const oldTrade = 30 * 24 * time.Hour

// A market holds the item list and the latest prices. The zero market knows only the price of coins.
type market struct {
	catalog   *prices.Catalog
	latest    map[int]prices.Latest
	freshness fetch.Freshness
}

func (t tools) market(ctx context.Context) (market, error) {
	catalog, _, err := t.sources.Prices.Catalog(ctx)
	if err != nil {
		return market{}, err
	}
	latest, freshness, err := t.sources.Prices.Latest(ctx)
	if err != nil {
		return market{}, err
	}
	return market{catalog, latest, freshness}, nil
}

// optionalMarket returns the market for an answer that is of use without prices, and credits them or notes their absence.
func (t tools) optionalMarket(ctx context.Context, p *provenance) (m market, freshness *fetch.Freshness) {
	m, err := t.market(ctx)
	if err != nil {
		p.note("Prices are left out: " + err.Error() + ".")
		return m, nil
	}
	p.Credit += ". " + prices.Credit
	return m, &m.freshness
}

// A tradePrice is what one of an item costs to buy at once, and what selling it at once leaves after tax.
type tradePrice struct {
	buy, sell int64
}

// priceOf returns the price of a listed item, or false if it has not traded lately.
func (m market) priceOf(id int) (tradePrice, bool) {
	high, low, traded := m.latest[id].Sides()
	if !traded || m.catalog.Item(id) == nil || m.freshness.FetchedAt.Sub(m.latest[id].LastTrade()) > oldTrade {
		return tradePrice{}, false
	}
	return tradePrice{high, low - prices.Tax(id, low)}, true
}

// priceOfName is priceOf for the wiki's tables, which name items and give no ids.
func (m market) priceOfName(name string) (tradePrice, bool) {
	if name == "Coins" {
		return tradePrice{1, 1}, true
	}
	if m.catalog == nil {
		return tradePrice{}, false
	}
	if item := m.catalog.Named(name); item != nil {
		return m.priceOf(item.ID)
	}
	return tradePrice{}, false
}
