package prices_test

import (
	"encoding/json"
	"math"
	"math/big"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/waygate/waygate/internal/sim/osrsweb"
	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/services/osrs-state/internal/source/prices"
	"github.com/waygate/waygate/services/osrs-state/internal/source/sourcetest"
)

func value(t *testing.T, w *sourcetest.World, stacks ...prices.Stack) prices.Valuation {
	t.Helper()
	m, err := w.Prices.Market(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return m.Value(stacks)
}

func TestTax(t *testing.T) {
	for price, want := range map[int64]int64{49: 0, 50: 1, 99: 1, 249_999_999: 4_999_999, 250_000_000: 5_000_000, 12e9: 5_000_000} {
		if got := prices.Tax(4151, price); got != want {
			t.Errorf("Tax at %d = %d, want %d", price, got, want)
		}
	}
}

func TestAnOldSideOfAPriceIsNotUsed(t *testing.T) {
	m, err := sourcetest.New(t).Prices.Market(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	now, old := m.Freshness.FetchedAt.Unix(), m.Freshness.FetchedAt.AddDate(0, -2, 0).Unix()
	for times, want := range map[[2]int64]prices.TradePrice{{now, now}: {Buy: 100, Sell: 4900}, {old, now}: {Buy: 5000, Sell: 4900}, {old, old}: {}} {
		m.Latest = map[int]prices.Latest{4151: {High: new(int64(100)), HighTime: &times[0], Low: new(int64(5000)), LowTime: &times[1]}}
		if got, _ := m.PriceOf(4151); got != want {
			t.Errorf("traded at %v: got %+v, want %+v", times, got, want)
		}
	}
}

func TestValue(t *testing.T) {
	got := value(t, sourcetest.New(t),
		prices.Stack{ID: 995, Name: "Coins", Qty: 2_000_000_000},
		prices.Stack{ID: 13204, Name: "Platinum token", Qty: 3_000_000},
		prices.Stack{ID: 20014, Name: "3rd age pickaxe", Qty: 1},
		prices.Stack{ID: 4152, Name: "Abyssal whip", Qty: 2}, // noted
		prices.Stack{ID: 379, Name: "Lobster", Qty: 100},     // untaxed
		prices.Stack{ID: 1925, Qty: 10},                      // one side only
		prices.Stack{ID: 2660, Qty: 1},                       // unlisted, last traded long ago
		prices.Stack{ID: 1919, Name: "Beer glass", Qty: 1},
		prices.Stack{ID: 6570, Name: "Fire cape", Qty: 1},
		prices.Stack{ID: 20998, Name: "Twisted bow"},
	)
	want := prices.Valuation{
		TotalHigh: 17_003_065_030, TotalLow: 16_003_024_030, Cash: 5_000_000_000,
		TaxHigh: 5_061_000, TaxLow: 5_060_200, AfterTaxHigh: 16_998_004_030, AfterTaxLow: 15_997_963_830,
		ValuedItems: 7, UnpricedCount: 2, OldPriceCount: 1, Credit: prices.Credit,
		Unpriced: []prices.Stack{{ID: 1919, Name: "Beer glass", Qty: 1}, {ID: 6570, Name: "Fire cape", Qty: 1}},
	}
	if diff := cmp.Diff(want, got, cmpopts.IgnoreFields(got, "TopItems", "Freshness")); diff != "" {
		t.Error(diff)
	}
	whips := prices.ValuedStack{ID: 4152, Name: "Abyssal whip", Qty: 2, UnitHigh: 1_500_000, UnitLow: 1_480_000, TotalHigh: 3_000_000, TotalLow: 2_960_000, PricedAs: 4151}
	if got.TopItems[0].ID != 20014 || !cmp.Equal(got.TopItems[3], whips) {
		t.Errorf("top items: %+v", got.TopItems)
	}
}

func TestUntradeablesAreValuedByTheirParts(t *testing.T) {
	w := sourcetest.New(t)
	w.Sim.SetItems([]osrsweb.Item{
		{ID: 22486, Name: "Scythe of vitur (uncharged)", High: 1_500_000_000, Low: 1_400_000_000},
		{ID: 6737, Name: "Berserker ring", High: 4_000_000, Low: 3_900_000},
		{ID: 4718, Name: "Dharok's greataxe", High: 900_000, Low: 880_000},
		{ID: 6585, Name: "Amulet of fury", High: 2_000_000, Low: 1_900_000},
		{ID: 12526, Name: "Fury ornament kit", High: 1_000_000, Low: 900_000},
		{ID: 23956, Name: "Crystal armour seed", High: 5_000_000, Low: 4_000_000},
		{ID: 12640, Name: "Amylase crystal", High: 100, Low: 50},
		{ID: 1704, Name: "Amulet of glory", High: 10_000, Low: 9_000},
		{ID: 4151, Name: "Abyssal whip", High: 1_500_000, Low: 1_480_000},
		{ID: 12004, Name: "Kraken tentacle"},
		{ID: 8921, Name: "Black mask", High: 700_000, Low: 600_000},
		{ID: 8901, Name: "Black mask (10)", High: 800_000, Low: 750_000},
	})
	for name, c := range map[string]struct {
		id       int
		low, tax int64
		partial  bool
	}{
		"Scythe of vitur":       {22325, 1_400_000_000, 5_000_000, false},
		"Berserker ring (i)":    {11773, 3_900_000, 78_000, false},
		"Dharok's greataxe 100": {4886, 880_000, 17_600, false},
		"Amulet of fury (or)":   {12436, 2_800_000, 56_000, false},
		"Crystal body":          {23975, 12_000_000, 240_000, false},
		"Graceful hood":         {11851, 28 * 10 * 50, 28 * 10, false}, // worn; through marks of grace
		"Amulet of glory(1)":    {1707, 9_000, 180, false},             // noted
		"Fire cape (l)":         {24223, 475_000, 0, true},
		"Black mask (10)":       {8901, 750_000, 15_000, false}, // has parts, but trades itself
		"Abyssal whip":          {20405, 0, 0, false},           // a minigame's copy
	} {
		got := value(t, w, prices.Stack{ID: c.id, Name: name, Qty: 2})
		if got.TotalLow != 2*c.low || got.TaxLow != 2*c.tax || got.Cash != 0 || (len(got.UnpricedParts) > 0) != c.partial {
			t.Errorf("two of %s: %+v", name, got)
		}
	}
}

func TestValueDoesNotWrapAround(t *testing.T) {
	stack := prices.Stack{ID: 20014, Qty: math.MaxInt32}
	if got := value(t, sourcetest.New(t), stack, stack); got.TotalHigh != math.MaxInt64 || got.AfterTaxHigh <= 0 {
		t.Errorf("got %+v", got)
	}
}

func TestValuationWorksOfflineAfterARestart(t *testing.T) {
	w := sourcetest.New(t)
	sharks := []prices.Stack{{ID: 385, Qty: 3}}
	if _, ok := w.Prices.CachedMarket(); ok {
		t.Error("valued without any prices")
	}
	value(t, w)
	w.Advance(72 * time.Hour)
	w.Restart(t)
	if m, ok := w.Prices.CachedMarket(); !ok || m.Value(sharks).TotalHigh != 3000 || len(w.Sim.Requests()) != 2 {
		t.Errorf("cached: %+v after %v", m, w.Sim.Requests())
	}
	w.Sim.Fail(osrsweb.Prices, osrsweb.Disconnect)
	if got := value(t, w, sharks...); got.TotalHigh != 3000 || got.Freshness.AgeSeconds != 72*3600 || got.Freshness.Problem == "" {
		t.Errorf("offline: %+v", got)
	}
}

func readShared(t *testing.T, name string, into any) {
	t.Helper()
	data, err := os.ReadFile(testenv.Shared(t, name))
	if err == nil {
		err = json.Unmarshal(data, into)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// The expected totals come from the game's own table of noted ids, which the
// product does not have, and are summed in big integers.
func TestARealBankOf1400Items(t *testing.T) {
	w := sourcetest.Recorded(t)
	items, err := osrsweb.RealItems(testenv.Shared(t, "osrs"))
	if err != nil {
		t.Fatal(err)
	}
	// These few have both a price and parts. TestUntradeablesAreValuedByTheirParts covers that.
	items = slices.DeleteFunc(items, func(item osrsweb.Item) bool { return prices.HasParts(item.ID) })
	var variants struct{ Noted, Placeholder map[int]int }
	var exempt []struct{ ID int }
	readShared(t, "osrs/items/id-variants.json", &variants)
	readShared(t, "osrs/items/ge-tax-exempt.json", &exempt)
	notedOf, placeholderOf := inverse(variants.Noted), inverse(variants.Placeholder)

	bank := []prices.Stack{{ID: 995, Qty: math.MaxInt32}, {ID: 13204, Qty: 5_000_000}}
	cash := int64(math.MaxInt32 + 5_000_000_000)
	high, low, tax := big.NewInt(cash), big.NewInt(cash), new(big.Int)
	add := func(sum *big.Int, price, qty int64) {
		sum.Add(sum, new(big.Int).Mul(big.NewInt(price), big.NewInt(qty)))
	}
	valued, unpriced, noted := 2, 0, 0
	random := rand.New(rand.NewPCG(1, 400))
	for slot, i := range random.Perm(len(items))[:1398] {
		item := items[i]
		stack := prices.Stack{ID: item.ID, Name: item.Name, Qty: 1 + random.Int64N(5000)}
		if id, ok := placeholderOf[item.ID]; ok && slot%10 == 0 {
			bank = append(bank, prices.Stack{ID: id, Name: item.Name})
			continue
		}
		if id, ok := notedOf[item.ID]; ok && slot%3 == 0 && item.Name != "" {
			stack.ID = id
			noted++
		}
		bank = append(bank, stack)
		if item.High == 0 && item.Low == 0 {
			unpriced++
			continue
		}
		if item.High == 0 || item.Low == 0 {
			item.High, item.Low = item.High+item.Low, item.High+item.Low
		}
		valued++
		add(high, item.High, stack.Qty)
		add(low, item.Low, stack.Qty)
		if !slices.Contains(exempt, struct{ ID int }{item.ID}) {
			add(tax, min(item.High*2/100, 5_000_000), stack.Qty)
		}
	}

	got := value(t, w, bank...)
	want := []int64{high.Int64(), low.Int64(), tax.Int64(), int64(valued), int64(unpriced), 15}
	if diff := cmp.Diff(want, []int64{got.TotalHigh, got.TotalLow, got.TaxHigh, int64(got.ValuedItems), int64(got.UnpricedCount), int64(len(got.TopItems))}); diff != "" {
		t.Error(diff)
	}
	if len(bank) != 1400 || noted < 200 || unpriced == 0 || len(w.Sim.Requests()) != 2 {
		t.Errorf("%d stacks, %d noted, %d unpriced, %d requests", len(bank), noted, unpriced, len(w.Sim.Requests()))
	}
}

func inverse(variants map[int]int) map[int]int {
	byBase := map[int]int{}
	for variant, base := range variants {
		byBase[base] = max(byBase[base], variant)
	}
	return byBase
}
