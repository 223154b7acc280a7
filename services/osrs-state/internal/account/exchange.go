package account

import (
	"cmp"
	"slices"
	"time"

	"github.com/waygate/waygate/internal/times"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
)

// Exchange holds the plugin's last answer about the Grand Exchange, and the purchases from earlier
// answers. The plugin forgets purchases at logout, but they still count against the game's buy
// limits.
type Exchange struct {
	Latest    plugin.Exchange `json:"latest"`
	Purchases []Purchase      `json:"purchases"` // They are oldest first.
}

// Purchase is the highest count that one of the plugin's ledgers gave for an item since one first
// purchase. A ledger is the plugin's list of purchases during one login.
type Purchase struct {
	Ledger int64         `json:"ledger"` // It is the ledger's trackingSince, on the player's clock.
	Since  int64         `json:"since"`  // It is the time of the first purchase, on the player's clock.
	Bought plugin.Bought `json:"bought"`
}

// ExchangeAt returns the offers as last seen, and the buy-limit usage that still
// counts at now. It reports false if the Grand Exchange was never observed.
func (a *Account) ExchangeAt(now time.Time) (plugin.Exchange, bool) {
	if a.Exchange == nil {
		return plugin.Exchange{}, false
	}
	exchange := a.Exchange.Value.Latest
	usage := plugin.BuyUsage{Extra: plugin.Extra(`{"windowSeconds":14400,"isFloor":true}`)}
	if exchange.BuyLimitUsage != nil {
		usage = *exchange.BuyLimitUsage
	}
	usage.Items = a.BoughtAt(now)
	for _, item := range usage.Items {
		usage.TrackingSince = times.Earlier(usage.TrackingSince, item.WindowStartedAt)
	}
	exchange.BuyLimitUsage = &usage
	return exchange, true
}

// BoughtAt returns what counts against buy limits at now, one row per item, the
// first to reset first.
//
// The game's window is fixed and the plugin's ledger slides. When the first
// purchase ages out, the ledger reports the rest under a later start, though
// the game has reset them too. So each ledger counts once in a window.
func (a *Account) BoughtAt(now time.Time) []plugin.Bought {
	if a.Exchange == nil {
		return nil
	}
	type window struct {
		plugin.Bought
		ledgers []int64
	}
	windows := map[int]*window{}
	for _, p := range a.Exchange.Value.Purchases {
		w := windows[p.Bought.ItemID]
		switch {
		case w == nil || !p.Bought.WindowStartedAt.Before(w.WindowResetsAt):
			w = &window{Bought: p.Bought, ledgers: []int64{p.Ledger}}
			w.WindowResetsAt = w.WindowStartedAt.Add(plugin.BuyWindow)
			windows[p.Bought.ItemID] = w
		case !slices.Contains(w.ledgers, p.Ledger):
			w.BoughtInWindow += p.Bought.BoughtInWindow
			w.ledgers = append(w.ledgers, p.Ledger)
		}
	}

	var open []plugin.Bought
	for _, w := range windows {
		if w.WindowResetsAt.After(now) {
			w.WindowResetsInSeconds = seconds(now, w.WindowResetsAt)
			open = append(open, w.Bought)
		}
	}
	slices.SortFunc(open, func(a, b plugin.Bought) int {
		return cmp.Or(a.WindowResetsAt.Compare(b.WindowResetsAt), cmp.Compare(a.ItemID, b.ItemID))
	})
	return open
}

const (
	purchaseMemory = 24 * time.Hour
	maxPurchases   = 1000
)

// ledger splits one answer about the Grand Exchange into its offers and its purchases.
func ledger(o Observation, exchange plugin.Exchange) Exchange {
	exchange.CapturedAt = o.Stamp.At
	if exchange.BuyLimitUsage == nil {
		return Exchange{Latest: exchange}
	}
	usage := *exchange.BuyLimitUsage
	var purchases []Purchase
	for _, item := range usage.Items {
		since := item.WindowStartedAt
		item.WindowStartedAt = o.onHubClock(since)
		item.WindowResetsAt, item.WindowResetsInSeconds = time.Time{}, 0
		purchases = append(purchases, Purchase{Ledger: usage.TrackingSince.UnixMilli(), Since: since.UnixMilli(), Bought: item})
	}
	usage.Items, usage.TrackingSince = nil, o.onHubClock(usage.TrackingSince)
	exchange.BuyLimitUsage = &usage
	return Exchange{Latest: exchange, Purchases: purchases}
}

// fillExchange adds the older version's purchases, without repeats or those more than a day old.
func fillExchange(_ *rows, older, exchange Exchange) Exchange {
	identity := func(a, b Purchase) int {
		return cmp.Or(cmp.Compare(a.Bought.ItemID, b.Bought.ItemID), cmp.Compare(a.Ledger, b.Ledger), cmp.Compare(a.Since, b.Since))
	}
	start := func(a, b Purchase) int { return a.Bought.WindowStartedAt.Compare(b.Bought.WindowStartedAt) }

	all := slices.Concat(older.Purchases, exchange.Purchases)
	slices.SortFunc(all, func(a, b Purchase) int {
		return cmp.Or(identity(a, b), cmp.Compare(b.Bought.BoughtInWindow, a.Bought.BoughtInWindow), start(a, b))
	})
	all = slices.CompactFunc(all, func(a, b Purchase) bool { return identity(a, b) == 0 })
	all = slices.DeleteFunc(all, func(p Purchase) bool {
		return exchange.Latest.CapturedAt.Sub(p.Bought.WindowStartedAt) > purchaseMemory
	})
	slices.SortStableFunc(all, start)
	exchange.Purchases = all[max(0, len(all)-maxPurchases):]
	return exchange
}
