package money

import (
	"math"
	"slices"
	"time"

	"github.com/waygate/waygate/services/osrs-state/internal/account"
)

// basis says how well a selection of loot fits what was asked for.
type basis string

const (
	// exact means just the kills that were asked for.
	exact basis = "exact"
	// nearestSpan means the recorded kills that come closest to those.
	nearestSpan basis = "nearest_span"
	// average means the average of all recorded kills, times the number that was asked for.
	average basis = "average"
)

// selection is the part of one source's loot that answers a question.
type selection struct {
	account.LootSpan
	basis basis
	// unplaced has kills of which only some lie in the period, and nothing tells which.
	unplaced account.LootSpan
}

// lastKills selects the latest spans that together come closest to n kills. If those are under half or over twice as
// many, the average of all kills says more, and it selects all.
func lastKills(spans []account.LootSpan, n int64) selection {
	start, closest := 0, int64(math.MaxInt64)
	var kills int64
	for i, span := range slices.Backward(spans) {
		kills += span.Kills
		if gap := max(kills-n, n-kills); gap < closest {
			start, closest = i, gap
		}
	}
	chosen := account.SumSpans(spans[start:])
	switch {
	case chosen.Kills == n:
		return selection{LootSpan: chosen, basis: exact}
	case kills < n || 2*chosen.Kills >= n && chosen.Kills <= 2*n:
		return selection{LootSpan: chosen, basis: nearestSpan}
	default:
		return selection{LootSpan: account.SumSpans(spans), basis: average}
	}
}

// killsSince selects the spans that end after a time. One that lies mostly before that time is set aside.
func killsSince(spans []account.LootSpan, since time.Time) selection {
	var within, unplaced []account.LootSpan
	fit := exact
	for _, span := range spans {
		switch {
		case span.To.Before(since):
		case !span.From.Before(since):
			within = append(within, span)
		case since.Sub(span.From) > span.To.Sub(since):
			unplaced, fit = append(unplaced, span), nearestSpan
		default:
			within, fit = append(within, span), nearestSpan
		}
	}
	return selection{account.SumSpans(within), fit, account.SumSpans(unplaced)}
}
