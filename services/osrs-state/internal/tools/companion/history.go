package companion

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/waygate/waygate/pkg/spoke"
	"github.com/waygate/waygate/services/osrs-state/internal/source/prices"
	"github.com/waygate/waygate/services/osrs-state/internal/tools/chart"
)

// sourceChange is when the wiki began to get its trades from Jagex, instead of
// from RuneLite's users alone.
var sourceChange = time.Date(2026, time.September, 30, 0, 0, 0, 0, time.UTC)

type historyArgs struct {
	NameOrID string `json:"nameOrId"`
	Lookback string `json:"lookback"`
	Points   int    `json:"points"`
}

type historyResult struct {
	*itemHistory
	choice[candidate]
	provenance
}

type itemHistory struct {
	Item           *prices.Item    `json:"item"`
	Lookback       string          `json:"lookback"`
	Summary        *prices.Summary `json:"summary"`
	PointsReturned int             `json:"pointsReturned"`
	PointsOmitted  int             `json:"pointsOmitted"`
	Series         []prices.Point  `json:"series"`
	Wiki           string          `json:"wiki"`
}

func (t tools) geHistory(ctx context.Context, call *spoke.Call, in historyArgs) (historyResult, error) {
	found, err := t.findItems(ctx, in.NameOrID)
	if err != nil {
		return historyResult{}, err
	}
	result := historyResult{provenance: found.provenance}
	switch {
	case len(found.items) == 0:
		return historyResult{}, spoke.Errorf(spoke.NotFound, "%s is untradeable, and none of its parts has a price history", found.untradeable.Name)
	case len(found.items) > 1:
		result.choice = choose(&result.provenance, candidatesOf(found.items, nil))
		return result, nil
	}
	item, lookback := found.items[0], cmp.Or(in.Lookback, "30d")
	history, freshness, err := t.sources.Prices.History(ctx, item.ID, lookback)
	if err != nil {
		return historyResult{}, err
	}
	omitted := max(len(history.Points)-cmp.Or(in.Points, 48), 0)
	result.Freshness = freshness
	result.itemHistory = &itemHistory{
		Item: item, Lookback: lookback, Summary: history.Summary(), Wiki: item.Wiki(),
		Series: history.Points[omitted:], PointsReturned: len(history.Points) - omitted, PointsOmitted: omitted,
	}
	if result.Summary == nil {
		result.note("No trade in this item was recorded in this period.")
		return result, nil
	}
	if result.Summary.From.Before(sourceChange) && result.Summary.To.After(sourceChange) {
		result.note("The wiki's source of trades changed on 30 September 2026, so volumes before and after may not compare.")
	}
	if slices.ContainsFunc(history.Points, prices.Point.AtCap) {
		result.note(capNote)
	}
	picture, err := priceChart(result.itemHistory, history.Points).PNG()
	call.AttachPNG(picture)
	return result, err
}

func priceChart(h *itemHistory, points []prices.Point) chart.Chart {
	high, low := chart.Series{Name: "Instant buy"}, chart.Series{Name: "Instant sell"}
	volume := chart.Series{Name: "Volume"}
	for _, p := range points {
		if p.AvgHighPrice != nil {
			high.Points = append(high.Points, chart.Point{At: p.At, Value: *p.AvgHighPrice})
		}
		if p.AvgLowPrice != nil {
			low.Points = append(low.Points, chart.Point{At: p.At, Value: *p.AvgLowPrice})
		}
		volume.Points = append(volume.Points, chart.Point{At: p.At, Value: float64(p.Volume())})
	}
	s := h.Summary
	return chart.Chart{
		Title: h.Item.Name,
		Subtitle: fmt.Sprintf("%s to %s coins (%+.1f%%) over %s  ·  %s traded a day",
			chart.Compact(s.FirstPrice), chart.Compact(s.LastPrice), s.ChangePercent, h.Lookback, chart.Compact(float64(s.AverageDailyVolume))),
		Footer: prices.Credit,
		Lines:  []chart.Series{high, low},
		Bars:   volume,
	}
}
