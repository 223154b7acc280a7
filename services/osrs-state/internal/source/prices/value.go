package prices

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/waygate/waygate/internal/lists"
	"github.com/waygate/waygate/services/osrs-state/internal/source/fetch"
)

const (
	topItems = 15
	// oldPrice is the age at which a last trade says little about today.
	oldPrice = 30 * 24 * time.Hour
)

var faceValues = map[int]int64{995: 1, 13204: 1000}

// FaceValue returns the worth of a coin or a platinum token. Money has no price entry and no tax.
func FaceValue(id int) (coins int64, isCash bool) {
	coins, isCash = faceValues[id]
	return coins, isCash
}

// A Stack is some of one item that the player owns.
type Stack struct {
	ID   int
	Name string
	Qty  int64
}

// Valuation is what some stacks are worth at the instant-buy (high) and
// instant-sell (low) price. Totals include Cash and are before tax.
type Valuation struct {
	TotalHigh    int64 `json:"totalHigh"`
	TotalLow     int64 `json:"totalLow"`
	Cash         int64 `json:"cash"` // It counts coins and platinum tokens.
	TaxHigh      int64 `json:"taxHigh"`
	TaxLow       int64 `json:"taxLow"`
	AfterTaxHigh int64 `json:"afterTaxHigh"`
	AfterTaxLow  int64 `json:"afterTaxLow"`

	ValuedItems   int `json:"valuedItems"`
	UnpricedCount int `json:"unpricedCount"`
	// Unpriced has the stacks that count as nothing.
	Unpriced []Stack `json:"-"`
	// UnpricedParts names the parts of valued stacks that count as nothing.
	UnpricedParts []string `json:"unpricedParts,omitempty"`
	// AtCap names the items that last traded at Cap, and so are worth more than they count.
	AtCap []string `json:"atCap,omitempty"`
	// OldPriceCount counts valued stacks that have not traded for 30 days.
	OldPriceCount int `json:"oldPriceCount"`

	TopItems  []ValuedStack   `json:"topItems"`
	Freshness fetch.Freshness `json:"freshness"`
	Credit    string          `json:"credit"`
}

// A ValuedStack is a stack with its worth before tax.
type ValuedStack struct {
	ID        int    `json:"id"`
	Name      string `json:"name,omitempty"`
	Qty       int64  `json:"qty"`
	UnitHigh  int64  `json:"unitHigh"`
	UnitLow   int64  `json:"unitLow"`
	TotalHigh int64  `json:"totalHigh"`
	TotalLow  int64  `json:"totalLow"`
	// PricedAs is the id whose price was used, when it is that of one other item.
	PricedAs int `json:"pricedAs,omitzero"`
	// Parts is what one of the stack was valued by, when that is more than one item.
	Parts []PricedPart `json:"parts,omitempty"`
}

// Value prices stacks.
func (m Market) Value(stacks []Stack) Valuation {
	v := Valuation{TopItems: []ValuedStack{}, Freshness: m.Freshness, Credit: Credit}
	for _, stack := range stacks {
		if stack.Qty > 0 {
			m.add(&v, stack)
		}
	}
	v.UnpricedCount = len(v.Unpriced)
	v.AfterTaxHigh, v.AfterTaxLow = v.TotalHigh-v.TaxHigh, v.TotalLow-v.TaxLow
	slices.SortStableFunc(v.TopItems, func(a, b ValuedStack) int { return cmp.Compare(b.TotalHigh, a.TotalHigh) })
	v.TopItems = v.TopItems[:min(len(v.TopItems), topItems)]
	return v
}

// add counts one stack.
func (m Market) add(v *Valuation, stack Stack) {
	parts := m.partsOf(stack)
	priced, high, low := m.Catalog.PriceParts(parts, m.Latest)
	if !slices.ContainsFunc(priced, func(part PricedPart) bool { return part.UnitHigh != nil }) {
		stack.Name = cmp.Or(stack.Name, m.Catalog.NameOf(stack.ID))
		v.Unpriced = append(v.Unpriced, stack)
		return
	}
	if worth, isCash := FaceValue(stack.ID); isCash {
		v.Cash = addProduct(v.Cash, worth, stack.Qty)
	}
	if m.addParts(v, priced, stack.Qty) {
		v.OldPriceCount++
	}

	valued := ValuedStack{
		ID: stack.ID, Name: stack.Name, Qty: stack.Qty, UnitHigh: high, UnitLow: low,
		TotalHigh: addProduct(0, high, stack.Qty), TotalLow: addProduct(0, low, stack.Qty),
	}
	if len(parts) > 1 || parts[0].Qty > 1 {
		valued.Parts = priced
	} else if parts[0].ID != stack.ID {
		valued.PricedAs = parts[0].ID
	}
	v.ValuedItems++
	v.TotalHigh = addProduct(v.TotalHigh, high, stack.Qty)
	v.TotalLow = addProduct(v.TotalLow, low, stack.Qty)
	v.TopItems = append(v.TopItems, valued)
}

// addParts counts the tax on the parts of qty items, and notes what is doubtful
// about their prices. It reports whether any of the prices is old.
func (m Market) addParts(v *Valuation, parts []PricedPart, qty int64) (old bool) {
	for _, part := range parts {
		if _, isCash := FaceValue(part.ID); isCash {
			continue
		}
		if part.UnitHigh == nil {
			v.UnpricedParts = lists.AppendOnce(v.UnpricedParts, part.Name)
			continue
		}
		v.TaxHigh = addProduct(v.TaxHigh, Tax(part.ID, *part.UnitHigh)*part.Qty, qty)
		v.TaxLow = addProduct(v.TaxLow, Tax(part.ID, *part.UnitLow)*part.Qty, qty)
		if m.Latest[part.ID].AtCap() {
			v.AtCap = lists.AppendOnce(v.AtCap, part.Name)
		}
		old = old || m.isOld(part.ID)
	}
	return old
}

func (m Market) isOld(id int) bool {
	return m.Freshness.FetchedAt.Sub(m.Latest[id].LastTrade()) > oldPrice
}

// partsOf returns what one item of a stack is valued by, which for most is itself.
func (m Market) partsOf(stack Stack) []Part {
	_, priced := m.Latest[stack.ID]
	listed, known := m.Catalog.Item(stack.ID) != nil, untradeables()[stack.ID]
	switch {
	case listed && !m.isOld(stack.ID):
	case known != nil && len(known.Parts) > 0:
		return known.Parts
	case !listed && !priced && known == nil:
		// A noted item has an id of its own, which the service does not know, but the same name.
		if named := m.Catalog.index.Exact(stack.Name); len(named) == 1 {
			return []Part{{named[0].ID, 1}}
		}
	}
	return []Part{{stack.ID, 1}}
}

// addProduct returns sum + price×qty for a positive qty, and stops at the
// largest int64 instead of wrapping around.
func addProduct(sum, price, qty int64) int64 {
	if price > (math.MaxInt64-sum)/qty {
		return math.MaxInt64
	}
	return sum + max(price, 0)*qty
}
