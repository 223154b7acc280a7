package companion

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/waygate/waygate/pkg/spoke"
	"github.com/waygate/waygate/services/osrs-state/internal/account"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
	"github.com/waygate/waygate/services/osrs-state/internal/source/prices"
)

const capNote = "It traded at the cap of 2,147,483,647 coins, so it is probably worth more, and changes hands outside the Grand Exchange."

type priceArgs struct {
	NameOrID string `json:"nameOrId"`
	Account  string `json:"account"`
}

type itemArgs struct {
	Name    string `json:"name"`
	Account string `json:"account"`
}

type priceResult struct {
	*quote
	Untradeable *untradeable `json:"untradeable,omitempty"`
	choice[candidate]
	provenance
}

type quote struct {
	Item     *prices.Item    `json:"item"`
	Latest   *prices.Latest  `json:"latest"`
	Avg5m    *prices.Average `json:"avg5m"`
	Avg1h    *prices.Average `json:"avg1h"`
	Tax      *tax            `json:"tax,omitempty"`
	BuyLimit buyLimit        `json:"buyLimit"`
	Wiki     string          `json:"wiki"`
}

// untradeable is an item that has no price of its own, and what its parts are worth.
type untradeable struct {
	ID    int                 `json:"id"`
	Name  string              `json:"name"`
	High  int64               `json:"high,omitempty"`
	Low   int64               `json:"low,omitempty"`
	Parts []prices.PricedPart `json:"parts"`
}

type candidate struct {
	ID   int    `json:"id"`
	Name string `json:"name"`
	High *int64 `json:"high,omitempty"`
	Low  *int64 `json:"low,omitempty"`
}

type tax struct {
	Exempt         bool  `json:"exempt"`
	AtHigh         int64 `json:"atHigh"`
	AtLow          int64 `json:"atLow"`
	ConversionFee  int64 `json:"conversionFee,omitempty"`
	MarginAfterTax int64 `json:"marginAfterTax"`
}

type buyLimit struct {
	Limit *int64 `json:"limit"`
	*usage
	Note string `json:"note"`
}

type usage struct {
	ObservedBought  int64     `json:"observedBought"`
	RemainingAtBest int64     `json:"remainingAtBest"`
	WindowResetsAt  time.Time `json:"windowResetsAt,omitzero"`
	IsFloor         bool      `json:"isFloor"`
	account.Observed
}

func (t tools) itemInfo(ctx context.Context, call *spoke.Call, in itemArgs) (priceResult, error) {
	return t.gePrice(ctx, call, priceArgs{NameOrID: in.Name, Account: in.Account})
}

// gePrice serves ge_price. It fails only without the item list; any other failure becomes a note.
func (t tools) gePrice(ctx context.Context, call *spoke.Call, in priceArgs) (priceResult, error) {
	found, err := t.findItems(ctx, in.NameOrID)
	if err != nil {
		return priceResult{}, err
	}
	result := priceResult{provenance: found.provenance}
	switch {
	case found.untradeable != nil:
		result.setParts(found, t.latest(ctx, &result.provenance))
		if parts := found.untradeable.Parts; len(found.items) != 1 || len(parts) != 1 || parts[0].Qty != 1 {
			return result, nil
		}
	case len(found.items) > 1:
		result.choice = choose(&result.provenance, candidatesOf(found.items, t.latest(ctx, &result.provenance)))
		return result, nil
	}
	item := found.items[0]
	result.quote = &quote{Item: item, Wiki: item.Wiki()}
	if result.BuyLimit, err = t.buyLimit(call, in.Account, item); err != nil {
		return priceResult{}, err
	}

	var notes5m, notes1h []string
	var averages sync.WaitGroup
	averages.Go(func() { result.Avg5m, notes5m = t.average(ctx, item, prices.FiveMinutes) })
	averages.Go(func() { result.Avg1h, notes1h = t.average(ctx, item, prices.Hour) })
	if latest := t.latest(ctx, &result.provenance); latest != nil {
		result.setLatest(latest[item.ID])
	}
	averages.Wait()
	result.Notes = append(result.Notes, slices.Concat(notes5m, notes1h)...)
	return result, nil
}

func candidatesOf(items []*prices.Item, latest map[int]prices.Latest) []candidate {
	candidates := make([]candidate, len(items))
	for i, item := range items {
		candidates[i] = candidate{item.ID, item.Name, latest[item.ID].High, latest[item.ID].Low}
	}
	return candidates
}

// latest returns the last trades and dates the result by them. Without prices, it adds a note and returns nil.
func (t tools) latest(ctx context.Context, result *provenance) map[int]prices.Latest {
	latest, freshness, err := t.sources.Prices.Latest(ctx)
	if err != nil {
		result.note(fmt.Sprintf("The latest prices are missing: %v.", err))
		return nil
	}
	result.Freshness = freshness
	return latest
}

func (r *priceResult) setParts(found itemMatch, latest map[int]prices.Latest) {
	u := &untradeable{ID: found.untradeable.ID, Name: found.untradeable.Name}
	u.Parts, u.High, u.Low = found.catalog.PriceParts(found.untradeable.Parts, latest)
	for _, part := range u.Parts {
		if part.UnitHigh == nil && latest != nil {
			r.note(part.Name + " has no price, and counts as nothing.")
		}
	}
	r.Untradeable = u
}

func (r *priceResult) setLatest(latest prices.Latest) {
	high, low, traded := latest.Sides()
	switch {
	case !traded && r.Freshness.SkippedEntries > 0:
		r.note("No trade in this item has been recorded, or its entry in the price list could not be read.")
		return
	case !traded:
		r.note("No trade in this item has been recorded.")
		return
	case latest.AtCap():
		r.note(capNote)
	}
	id := r.Item.ID
	r.Latest = &latest
	r.Tax = &tax{Exempt: prices.TaxExempt(id), AtHigh: prices.Tax(id, high), AtLow: prices.Tax(id, low)}
	if r.Tax.ConversionFee = prices.ConversionFee(id, high, low); r.Tax.ConversionFee > 0 {
		r.note("A bought bond is untradeable. Making it tradeable again costs a tenth of its guide price; conversionFee estimates that, and the margin counts it.")
	}
	r.Tax.MarginAfterTax = high - low - r.Tax.AtHigh - r.Tax.ConversionFee
	if last := latest.LastTrade(); r.Freshness.FetchedAt.Sub(last) > 24*time.Hour {
		r.note("It last traded on " + last.Format(time.DateOnly) + ", so an offer at this price may not fill.")
	}
}

func (t tools) average(ctx context.Context, item *prices.Item, interval prices.Interval) (average *prices.Average, notes []string) {
	averages, freshness, err := t.sources.Prices.Averages(ctx, interval)
	switch {
	case err != nil:
		notes = []string{fmt.Sprintf("avg%s is missing: %v.", interval, err)}
	case freshness.Stale:
		notes = []string{fmt.Sprintf("avg%s is as of %s.", interval, freshness.FetchedAt.Format(time.RFC3339))}
	}
	if found, traded := averages[item.ID]; traded {
		average = &found
	}
	return average, notes
}

// buyLimit returns an item's buy limit, and how much of it the account has used if that is known.
func (t tools) buyLimit(call *spoke.Call, accountName string, item *prices.Item) (buyLimit, error) {
	if item.Limit == 0 {
		return buyLimit{Note: "The wiki lists no buy limit for this item."}, nil
	}
	limit := buyLimit{Limit: &item.Limit, Note: "The limit lasts four hours from the first purchase."}
	if account.InPublic(call.Principal()) {
		return limit, nil
	}
	view, err := t.account(call, accountName)
	if err != nil && accountName != "" {
		return limit, err
	}
	if err != nil || view.Exchange == nil {
		limit.Note += " How much of it is used is unknown until Waygate has seen the account in game."
		return limit, nil //nolint:nilerr // prices do not need an account
	}
	limit.Note += " Only purchases that RuneLite watched are counted, so less may remain."
	limit.usage = &usage{IsFloor: true, Observed: view.Observed(plugin.PartExchange)}
	for _, bought := range view.BoughtAt(view.Now) {
		if bought.ItemID == item.ID {
			limit.ObservedBought, limit.WindowResetsAt = bought.BoughtInWindow, bought.WindowResetsAt
		}
	}
	limit.RemainingAtBest = max(item.Limit-limit.ObservedBought, 0)
	return limit, nil
}
