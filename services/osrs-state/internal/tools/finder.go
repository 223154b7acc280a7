package tools

import (
	"context"

	"github.com/waygate/waygate/services/osrs-state/internal/account"
	"github.com/waygate/waygate/services/osrs-state/internal/source/prices"
)

// Finder is an account.Finder that names the items which RuneLite's files give only by id.
type Finder struct {
	Accounts account.Finder
	Prices   *prices.Client
}

// Find implements account.Finder. It waits a few seconds at most, and only if the item list was never fetched.
func (f Finder) Find(owner, name string) (account.View, error) {
	v, err := f.Accounts.Find(owner, name)
	if err == nil && v.LacksItemNames() {
		v.Account = v.WithItemNames(f.Prices.Names(context.Background()).KnownName)
	}
	return v, err
}
