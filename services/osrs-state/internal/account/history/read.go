package history

import (
	"slices"
	"strings"
	"time"

	"github.com/waygate/waygate/internal/times"
)

// Change is how one metric moved over a span.
type Change struct {
	Name       string // It has no prefix.
	Start, End int64
}

// Gained returns End minus Start, which is negative for a loss.
func (c Change) Gained() int64 { return c.End - c.Start }

// Between returns the metrics with a prefix that were known by the span's end,
// by name. One that was first seen during the span counts from then: a newly
// readable kill count is not a gain.
func (h *History) Between(prefix string, from, to time.Time) []Change {
	h.mu.RLock()
	defer h.mu.RUnlock()
	var changes []Change
	for metric, s := range h.series {
		if name, ok := strings.CutPrefix(metric, prefix); ok && s.first().at() <= to.UnixMilli() {
			changes = append(changes, Change{Name: name, Start: s.valueAt(from.UnixMilli()), End: s.valueAt(to.UnixMilli())})
		}
	}
	slices.SortFunc(changes, func(a, b Change) int { return strings.Compare(a.Name, b.Name) })
	return changes
}

// Sum returns the total of the metrics with a prefix at each of the times.
func (h *History) Sum(prefix string, times []time.Time) []int64 {
	h.mu.RLock()
	defer h.mu.RUnlock()
	sums := make([]int64, len(times))
	for metric, s := range h.series {
		if strings.HasPrefix(metric, prefix) {
			for i, at := range times {
				sums[i] += s.valueAt(at.UnixMilli())
			}
		}
	}
	return sums
}

// Began returns when the history begins, and whether anything has changed since.
func (h *History) Began() (at time.Time, changed bool) {
	h.mu.RLock()
	defer h.mu.RUnlock()
	for metric, s := range h.series {
		at = times.EarlierKnown(at, time.UnixMilli(s.first().at()).UTC())
		changed = changed || s.size > 1 && metric != BankValue && metric != BankValueWithoutParts
	}
	return at, changed
}

// Span is when a metric was first recorded, and when it last changed.
type Span struct{ First, Last time.Time }

// Span returns the span of a metric, which is zero if the metric was never recorded.
func (h *History) Span(metric string) Span {
	h.mu.RLock()
	defer h.mu.RUnlock()
	if s := h.series[metric]; s != nil {
		return Span{time.UnixMilli(s.first().at()), time.UnixMilli(s.last.at())}
	}
	return Span{}
}
