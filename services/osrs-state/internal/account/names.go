package account

import (
	"slices"

	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
)

// LacksItemNames reports whether the bank, an offer or a purchase has an item that is known only by its id, as those
// in RuneLite's profile file are.
func (a *Account) LacksItemNames() bool {
	if a.Bank != nil && slices.ContainsFunc(a.Bank.Value.Items, func(i plugin.Item) bool { return i.Name == "" }) {
		return true
	}
	return a.Exchange != nil &&
		(slices.ContainsFunc(a.Exchange.Value.Latest.Offers, func(o plugin.Offer) bool { return o.Item == "" }) ||
			slices.ContainsFunc(a.Exchange.Value.Purchases, func(p Purchase) bool { return p.Bought.Item == "" }))
}

// WithItemNames returns a copy of the account in which nameOf has named the items that had no name.
func (a *Account) WithItemNames(nameOf func(id int) string) *Account {
	name := func(name *string, id int) {
		if *name == "" {
			*name = nameOf(id)
		}
	}
	named := *a
	if a.Bank != nil {
		named.Bank = new(*a.Bank)
		items := slices.Clone(a.Bank.Value.Items)
		for i := range items {
			name(&items[i].Name, items[i].ID)
		}
		named.Bank.Value.Items = items
	}
	if a.Exchange != nil {
		named.Exchange = new(*a.Exchange)
		offers, purchases := slices.Clone(a.Exchange.Value.Latest.Offers), slices.Clone(a.Exchange.Value.Purchases)
		for i := range offers {
			name(&offers[i].Item, offers[i].ItemID)
		}
		for i := range purchases {
			name(&purchases[i].Bought.Item, purchases[i].Bought.ItemID)
		}
		named.Exchange.Value.Latest.Offers, named.Exchange.Value.Purchases = offers, purchases
	}
	return &named
}
