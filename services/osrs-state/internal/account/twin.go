package account

import (
	"errors"
	"maps"
	"slices"

	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
)

var errTwinsBank = errors.New("it was opened in another game mode; open the bank again")

// IsTwin reports whether two keys are one player in different game modes.
func (k Key) IsTwin(other Key) bool {
	return k.Owner == other.Owner && k.Name == other.Name && k.Mode != other.Mode
}

// WithoutTwins returns a decoded value without what is known to belong to twin, which is the same
// player in another game mode. It returns an error if that is the whole value. The plugin carries
// the bank, purchases and opened log pages across a world hop, and a link that started after the
// hop cannot know that.
func WithoutTwins(value any, twin *Account) (any, error) {
	switch v := value.(type) {
	case plugin.Container:
		if twin.Bank != nil && v.CapturedAtMs != 0 && v.CapturedAtMs == twin.Bank.Value.CapturedAtMs {
			return nil, errTwinsBank
		}
	case plugin.Exchange:
		if twin.Exchange != nil && v.BuyLimitUsage != nil {
			v.BuyLimitUsage = withoutPurchases(*v.BuyLimitUsage, twin.Exchange.Value.Purchases)
			return v, nil
		}
	case plugin.CollectionLog:
		if twin.Log != nil {
			v.Catalog = withoutPages(v.Catalog, twin.Log.Value.Catalog)
			return v, nil
		}
	}
	return value, nil
}

// withoutPurchases removes the purchases that the twin has already recorded.
func withoutPurchases(usage plugin.BuyUsage, theirs []Purchase) *plugin.BuyUsage {
	usage.Items = slices.DeleteFunc(slices.Clone(usage.Items), func(item plugin.Bought) bool {
		return slices.ContainsFunc(theirs, func(p Purchase) bool {
			return p.Bought.ItemID == item.ItemID && p.Since == item.WindowStartedAt.UnixMilli()
		})
	})
	return &usage
}

// withoutPages blanks the log pages that equal the twin's. It compares content, because pages have no times. A
// page with nothing obtained stays, since two characters often have the same one.
func withoutPages(log, theirs catalog) catalog {
	obtained := func(item plugin.LogItem) bool { return rank(item) > missing }
	alike := func(a, b plugin.LogItem) bool { return a.ID == b.ID && rank(a) == rank(b) }
	own := catalog{}
	for tab, pages := range log {
		own[tab] = maps.Clone(pages)
		for name, page := range pages {
			if slices.ContainsFunc(page.Items, obtained) && slices.EqualFunc(page.Items, theirs[tab][name].Items, alike) {
				own[tab][name] = page.Unopened()
			}
		}
	}
	return own
}
