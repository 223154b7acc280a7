package prices

import (
	"context"
	"time"

	"github.com/waygate/waygate/services/osrs-state/internal/source/fetch"
)

// namesTimeout is how long an answer waits for the first copy of the item list.
const namesTimeout = 5 * time.Second

// Names returns a function that names an item by its id, noted or not. Names do not change, so any copy of the item
// list will do. Without one, the function knows only the untradeable items, and returns "" for the rest.
func (c *Client) Names(ctx context.Context) func(id int) string {
	catalog, _, ok := fetch.Cached(c.source, catalogRequest)
	if !ok {
		ctx, cancel := context.WithTimeout(ctx, namesTimeout)
		defer cancel()
		catalog, _, _ = c.Catalog(ctx) // A failure leaves it nil.
	}
	return func(id int) string {
		if id = Unnoted(id); catalog != nil && catalog.Item(id) != nil {
			return catalog.Item(id).Name
		}
		if item := untradeables()[id]; item != nil {
			return item.Name
		}
		return ""
	}
}
