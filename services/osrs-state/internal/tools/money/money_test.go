package money

import (
	"maps"
	"testing"
	"time"

	"github.com/waygate/waygate/services/osrs-state/internal/account"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
	"github.com/waygate/waygate/services/osrs-state/internal/source/prices"
)

var now = time.Date(2026, 6, 20, 12, 0, 0, 0, time.UTC)

func daysAgo(n int) time.Time { return now.AddDate(0, 0, -n) }

var spans = []account.LootSpan{
	{From: daysAgo(90), To: daysAgo(9), Kills: 400},
	{From: daysAgo(9), To: daysAgo(3), Kills: 30},
	{From: daysAgo(3), To: daysAgo(1), Kills: 20},
}

func TestTheLastKillsAreExactTheNearestSpanOrTheAverage(t *testing.T) {
	t.Parallel()
	for asked, want := range map[int64]struct {
		basis basis
		kills int64
	}{50: {exact, 50}, 60: {nearestSpan, 50}, 15: {nearestSpan, 20}, 150: {average, 450}, 5: {average, 450}, 2000: {nearestSpan, 450}} {
		if got := lastKills(spans, asked); got.basis != want.basis || got.Kills != want.kills {
			t.Errorf("the last %d: got %d as %s, want %v", asked, got.Kills, got.basis, want)
		}
	}
}

func TestAPeriodSetsAsideWhatItCannotPlace(t *testing.T) {
	t.Parallel()
	for days, want := range map[int]struct {
		basis           basis
		kills, unplaced int64
	}{100: {exact, 450, 0}, 30: {nearestSpan, 50, 400}, 4: {nearestSpan, 20, 30}, 2: {nearestSpan, 20, 0}, 0: {exact, 0, 0}} {
		if got := killsSince(spans, daysAgo(days)); got.basis != want.basis || got.Kills != want.kills || got.unplaced.Kills != want.unplaced {
			t.Errorf("%d days: got %d and %d unplaced as %s, want %v", days, got.Kills, got.unplaced.Kills, got.basis, want)
		}
	}
}

func TestProfitMatchesTheOldestPurchaseAndPaysTax(t *testing.T) {
	t.Parallel()
	const shark, bow, lobster = 385, 20997, 379
	trade := func(day int, buy bool, id int, quantity, price int64) plugin.Trade {
		return plugin.Trade{Buy: buy, ItemID: id, Quantity: quantity, Price: price, At: daysAgo(day)}
	}
	trades := []plugin.Trade{
		trade(30, true, shark, 100, 800), trade(20, false, shark, 60, 900), trade(10, true, shark, 10, 1000), trade(2, false, shark, 55, 1049),
		trade(2, true, bow, 2, 1_500_000_000), trade(1, false, bow, 1, 1_504_000_000),
		trade(2, true, lobster, 10, 100), trade(1, false, lobster, 10, 150),
	}
	want := map[int]outcome{
		shark:   {Profit: 50*1029 - 42_000, Revenue: 50 * 1049, Tax: 50 * 20, Cost: 40*800 + 10*1000, OtherSalesAfterTax: 5 * 1029},
		bow:     {Profit: -1_000_000, Revenue: 1_504_000_000, Tax: 5_000_000, Cost: 1_500_000_000, UnsoldCost: 1_500_000_000},
		lobster: {Profit: 500, Revenue: 1500, Cost: 1000},
	}
	items := realise(trades, daysAgo(7))
	for _, item := range items {
		if item.outcome != want[item.ID] {
			t.Errorf("item %d: got %+v, want %+v", item.ID, item.outcome, want[item.ID])
		}
	}
	if len(items) != len(want) || trades[0].Quantity != 100 {
		t.Errorf("got %d items, and left the first trade at %d", len(items), trades[0].Quantity)
	}
}

func TestAFlipNeedsAFreshLiquidMarginAfterTax(t *testing.T) {
	t.Parallel()
	type quote struct {
		search flipSearch
		item   prices.Item
		last   prices.Latest
		hour   prices.Average
	}
	for name, test := range map[string]struct {
		edit     func(*quote)
		rejected rejected
		profit   int64
	}{
		"limited by the buy limit": {edit: func(*quote) {}, profit: 100 * 78},
		"limited by cash":          {edit: func(q *quote) { q.search.cash = 7999 }, profit: 7 * 78},
		"limited by volume":        {edit: func(q *quote) { q.hour.LowPriceVolume = 50 }, profit: 20 * 78},
		"partly bought":            {edit: func(q *quote) { q.search.bought[1] = 90 }, profit: 10 * 78},
		"one odd sale":             {edit: func(q *quote) { *q.last.High = 5000 }, profit: 100 * 78},
		"an old price":             {edit: func(q *quote) { *q.last.LowTime -= 3600 }, rejected: rejected{Stale: 1}},
		"old volumes":              {edit: func(q *quote) { q.search.volumeAge = time.Hour }, rejected: rejected{Stale: 1}},
		"few trades":               {edit: func(q *quote) { q.hour.HighPriceVolume = 3 }, rejected: rejected{Thin: 1}},
		"eaten by tax":             {edit: func(q *quote) { *q.last.High = 1015 }, rejected: rejected{NoMargin: 1}},
		"no known limit":           {edit: func(q *quote) { q.item.Limit = 0 }, rejected: rejected{LimitUnknown: 1}},
		"bought out":               {edit: func(q *quote) { q.search.bought[1] = 100 }, rejected: rejected{LimitReached: 1}},
		"too dear":                 {edit: func(q *quote) { q.search.cash = 999 }, rejected: rejected{TooDear: 1}},
	} {
		q := quote{
			flipSearch{cash: 1e6, now: now, bought: map[int]int64{}}, prices.Item{ID: 1, Limit: 100},
			prices.Latest{High: new(int64(1100)), Low: new(int64(1000)), HighTime: new(now.Unix()), LowTime: new(now.Unix())},
			prices.Average{AvgHighPrice: new(1100.0), AvgLowPrice: new(1000.0), HighPriceVolume: 900, LowPriceVolume: 900},
		}
		test.edit(&q)
		var out rejected
		f, reason := q.search.rate(&q.item, q.last, q.hour, &out)
		if reason != nil {
			*reason++
		}
		if out != test.rejected || f.Profit != test.profit {
			t.Errorf("%s: got a profit of %d, and %+v", name, f.Profit, out)
		}
	}
}

func TestPurchasesCountOnceAgainstTheBuyLimit(t *testing.T) {
	t.Parallel()
	const recorded, unrecorded, old, open = 1, 2, 3, 4
	exchange := plugin.Exchange{BuyLimitUsage: &plugin.BuyUsage{}}
	for id, state := range map[int]string{recorded: "BOUGHT", unrecorded: "BOUGHT", old: "BOUGHT", open: "BUYING"} {
		exchange.Offers = append(exchange.Offers, plugin.Offer{ItemID: id, State: state, Buying: true, TotalQuantity: 50, QuantityFilled: 30})
	}
	for id, count := range map[int]int64{recorded: 0, unrecorded: 0, open: 70} {
		exchange.BuyLimitUsage.Items = append(exchange.BuyLimitUsage.Items, plugin.Bought{ItemID: id, BoughtInWindow: count, WindowStartedAt: now.Add(-time.Hour)})
	}
	trades := plugin.Trades{Trades: []plugin.Trade{{Buy: true, ItemID: old, Quantity: 30, At: daysAgo(1)}, {Buy: true, ItemID: recorded, Quantity: 30, At: now}}}
	a := &account.Account{}
	for part, value := range map[plugin.Part]any{plugin.PartExchange: exchange, plugin.PartTrades: trades} {
		a = account.Merge(a, account.Observation{Part: part, Stamp: account.Stamp{At: now}, Value: value}, now)
	}
	if got, want := boughtOf(account.View{Account: a, Now: now}), map[int]int64{recorded: 30, unrecorded: 30, open: 90}; !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAnAlertWatchesARecentTradeOnItsOwnSide(t *testing.T) {
	t.Parallel()
	last := prices.Latest{High: new(int64(110)), Low: new(int64(90)), HighTime: new(now.Unix()), LowTime: new(now.Unix())}
	for alert, want := range map[account.Alert]bool{
		{Below: 111, SetAt: now}: true, {Below: 110, SetAt: now}: false, {Above: 89, SetAt: now}: true, {Above: 100, SetAt: now}: false,
		{Below: 111, SetAt: daysAgo(-1)}: false,
	} {
		if _, got := check(alert, last); got != want {
			t.Errorf("%+v: got %t", alert, got)
		}
	}
}
