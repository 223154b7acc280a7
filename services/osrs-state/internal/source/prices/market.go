package prices

import (
	"context"

	"github.com/waygate/waygate/services/osrs-state/internal/source/fetch"
)

// A Market is one copy of the item list and the prices, for a caller that values many things.
type Market struct{ m market }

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
	return Market{market{catalog, latest, freshness}}, nil
}

// Value prices stacks.
func (m Market) Value(stacks []Stack) Valuation { return m.m.value(stacks) }

// NameOf returns the name of any item, or "Item 123" if it is unknown.
func (m Market) NameOf(id int) string { return m.m.catalog.NameOf(id) }

// Catalog returns the item list.
func (m Market) Catalog() *Catalog { return m.m.catalog }

// Latest returns the last trades by item id. Do not modify the map.
func (m Market) Latest() map[int]Latest { return m.m.latest }

// Freshness returns the age of the prices.
func (m Market) Freshness() fetch.Freshness { return m.m.freshness }
